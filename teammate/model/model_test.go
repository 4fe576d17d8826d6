package model

import (
	"testing"

	"baton/teammate/config"
)

func TestAClientMatchesOnlyTheSettingsThatItWasOpenedWith(t *testing.T) {
	url := serve(t).URL
	settings := func() config.Model {
		return config.Model{Name: "m", Hosts: []config.Host{{URL: url}}, Think: new(true)}
	}
	c, err := Open(t.Context(), settings(), limits(3), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c.Think = nil // as when a server refuses the setting
	for name, tc := range map[string]struct {
		change func(*config.Model, *config.Limits)
		want   bool
	}{
		"nothing":            {func(*config.Model, *config.Limits) {}, true},
		"an unrelated limit": {func(_ *config.Model, l *config.Limits) { l.Task.Turns++ }, true},
		"retries":            {func(_ *config.Model, l *config.Limits) { l.Model.Retries++ }, false},
		"silence":            {func(_ *config.Model, l *config.Limits) { l.Model.Silence++ }, false},
		"the model":          {func(m *config.Model, _ *config.Limits) { m.Name = "other" }, false},
		"the context":        {func(m *config.Model, _ *config.Limits) { m.Context = 9000 }, false},
		"a host's slots":     {func(m *config.Model, _ *config.Limits) { m.Hosts[0].Slots = 2 }, false},
		"think":              {func(m *config.Model, _ *config.Limits) { m.Think = new(false) }, false},
	} {
		m, l := settings(), limits(3)
		tc.change(&m, &l)
		if got := c.Matches(m, l); got != tc.want {
			t.Errorf("after a change of %s, Matches is %v", name, got)
		}
	}
}
