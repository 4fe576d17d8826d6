package supervisor

// This file has a running team take up changes to team.yaml. Each teammate reads
// the file again between jobs; the launcher sees to who the teammates are.

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"baton/teammate"
	"baton/teammate/config"
)

// reread takes up a changed team.yaml. No chores may be under way.
func (l *launcher) reread() {
	fresh, err := l.service.Reload()
	if err != nil && err.Error() != l.broken {
		l.broken = err.Error()
		l.options.say("The team goes on with its old settings: %v", err)
	}
	if fresh == l.service {
		return
	}
	l.broken = ""
	if !bytes.Equal(fresh.Team.Source(), l.service.Team.Source()) {
		l.options.say("Took up the changes to team.yaml.")
	}
	fresh.Ledger.WarnIf(fresh.SaveRunSettings())
	if late := needRestart(l.service.Team.Team, fresh.Team.Team); len(late) > 0 {
		l.options.say("The change to %s needs a restart: baton stop, and then baton run.", strings.Join(late, ", "))
	}
	fresh.Team.Model = l.options.model().WithDefaults(fresh.Team.Model)
	l.service = fresh
	l.reconciler.service = fresh
	l.pool.service = fresh
	l.roster = newRoster(fresh, fresh.Team.Library(), l.options)
	l.pool.review(l.roster)
}

// needRestart names the settings that have changed, of those that a run reads only when it starts.
func needRestart(old, now *config.Team) (names []string) {
	unplaced := func(t *config.Team) (triggers []config.Trigger) {
		for _, trigger := range t.Triggers {
			trigger.Line = 0
			triggers = append(triggers, trigger)
		}
		return triggers
	}
	note := func(name string, changed bool) {
		if changed {
			names = append(names, name)
		}
	}
	note("into", old.Into != now.Into)
	note("triggers", !reflect.DeepEqual(unplaced(old), unplaced(now)))
	note("listen", old.Listen != now.Listen)
	note("limits.run.time", old.Limits.Run.Time != now.Limits.Run.Time)
	return names
}

// review marks the teammates whose orders a new roster changes. Each finishes its job first.
func (s *pool) review(roster Roster) {
	for name, h := range s.processes {
		now := roster.recruit(name, h.Role)
		for _, m := range roster.Listed {
			if m.Name == name {
				now = m
			}
		}
		struckOff := h.needed.IsZero() && !roster.Lists(name)
		orders := roster.orders(now)
		orders.Line = h.orders.Line
		h.outdated = struckOff || !reflect.DeepEqual(orders, h.orders)
	}
}

// replaceOutdated lets outdated teammates go once they are idle. The next muster hires those that are still wanted.
func (s *pool) replaceOutdated() {
	for name, h := range s.processes {
		switch {
		case !h.outdated:
		case !h.running():
			delete(s.processes, name)
		case !h.dismissed && slices.Contains([]teammate.Activity{teammate.Idle, teammate.Down}, s.service.Members.Heartbeat(name).State):
			h.dismiss()
		}
	}
}

// model returns what the run's flags say of the model.
func (o Options) model() config.Model { return config.Model{Name: o.Model, Actions: o.Actions} }
