package check

import (
	"testing"
	"time"
)

func TestWhichChecksBearCompany(t *testing.T) {
	start := time.Now()
	between := func(machine string, from, to time.Duration) span {
		return span{Machine: machine, Began: start.Add(from * time.Second), Ended: start.Add(to * time.Second)}
	}
	first := between("", 0, 100)
	for name, c := range map[string]struct {
		second       span
		clash, bears bool
	}{
		"abreast":                 {second: between("", 2, 103), bears: true},
		"abreast, but it clashes": {second: between("", 2, 103), clash: true},
		"one after the other":     {second: between("", 100, 200)},
		"half in common":          {second: between("", 50, 150)},
		"a short one inside":      {second: between("", 90, 100)},
		"on another machine":      {second: between("attic", 0, 100)},
	} {
		m := &memo{dir: t.TempDir()}
		m.notePass("make test", first)
		m.notePass("make test", c.second)
		if c.clash {
			m.noteClash("make test")
		}
		if m.bearsCompany("make test") != c.bears || m.bearsCompany("make lint") {
			t.Errorf("%s: want %v, and only for that check", name, c.bears)
		}
	}
}
