package config

import "testing"

func TestAPriceServesOllamasDefaultTag(t *testing.T) {
	dollar := Dollars(1)
	for _, c := range []struct {
		priced, used string
		want         bool
	}{
		{"toy", "toy:latest", true},
		{"toy:latest", "toy", true},
		{"toy", "toy:70b", false},
	} {
		team := &Team{Prices: Prices{Models: map[string]Price{c.priced: {Input: &dollar, Output: &dollar}}}}
		if got := team.HasPrice(c.used); got != c.want {
			t.Errorf("with a price for %s, HasPrice(%s) = %v", c.priced, c.used, got)
		}
	}
}
