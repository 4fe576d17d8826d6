package supervisor

// This file applies changes to team.yaml to a running team. Each teammate reads
// the file again between jobs; the runner decides who the teammates are.

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"baton/teammate"
	"baton/teammate/config"
)

// reload applies a changed team.yaml. The reconciler must not be busy.
func (r *runner) reload() {
	fresh, err := r.service.Reload()
	if err != nil && err.Error() != r.settingsError {
		r.settingsError = err.Error()
		r.options.say("The team goes on with its old settings: %v", err)
	}
	if fresh == r.service {
		return
	}
	r.settingsError = ""
	if !bytes.Equal(fresh.Team.Source(), r.service.Team.Source()) {
		r.options.say("Took up the changes to team.yaml.")
	}
	fresh.Ledger.WarnIf(fresh.SaveRunSettings())
	if late := needRestart(r.service.Team.Team, fresh.Team.Team); len(late) > 0 {
		r.options.say("The change to %s needs a restart: baton stop, and then baton run.", strings.Join(late, ", "))
	}
	fresh.Team.Model = r.options.model().WithDefaults(fresh.Team.Model)
	r.service = fresh
	r.pool.service = fresh
	r.roster = newRoster(fresh, fresh.Team.Library(), r.options)
	r.pool.markOutdated(r.roster)
}

// needRestart names the settings that have changed, of those that a run reads only when it starts.
func needRestart(old, now *config.Team) (names []string) {
	withoutLines := func(t *config.Team) (triggers []config.Trigger) {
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
	note("triggers", !reflect.DeepEqual(withoutLines(old), withoutLines(now)))
	note("listen", old.Listen != now.Listen)
	note("limits.run.time", old.Limits.Run.Time != now.Limits.Run.Time)
	return names
}

// markOutdated marks the teammates whose settings a new roster changes. Each finishes its job first.
func (p *pool) markOutdated(roster Roster) {
	for name, proc := range p.processes {
		now := roster.unlisted(name, proc.Role)
		for _, m := range roster.Listed {
			if m.Name == name {
				now = m
			}
		}
		removed := proc.needed.IsZero() && !roster.Lists(name)
		launch := roster.launchConfig(now)
		launch.Line = proc.launch.Line
		proc.outdated = removed || !reflect.DeepEqual(launch, proc.launch)
	}
}

// replaceOutdated stops outdated teammates once they are idle. [pool.scale] then adds those that are still needed.
func (p *pool) replaceOutdated() {
	for name, proc := range p.processes {
		switch {
		case !proc.outdated:
		case !proc.running():
			delete(p.processes, name)
		case !proc.stopping && slices.Contains([]teammate.Activity{teammate.Idle, teammate.Down}, p.service.Members.Heartbeat(name).State):
			proc.stop()
		}
	}
}
