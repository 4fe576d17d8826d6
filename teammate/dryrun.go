package teammate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/agent"
)

// Outline is what a run would do.
type Outline struct {
	Branch   string        `json:"branch"`
	Team     []string      `json:"team"`
	Order    string        `json:"order"`
	Commands []string      `json:"commands"` // those that are not one task's
	Steps    []OutlineStep `json:"steps"`
}

// OutlineStep is one task of an [Outline].
type OutlineStep struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Round    int      `json:"round"` // tasks of one round can run side by side; 0 if it cannot run
	Role     string   `json:"role"`
	Review   []string `json:"review"`
	Commands []string `json:"commands"`
	Waits    string   `json:"waits,omitempty"`
}

// DryRun says what [Seat.Run] would do, and does none of it.
func (s *Seat) DryRun(o Options) (Outline, error) {
	if !disk.Exists(s.Ledger.Path) {
		o.Goal, o.Flow = "", "" // they would create the file
	}
	l, view, err := s.newLauncher(o)
	if err != nil {
		return Outline{}, err
	}
	out := Outline{Order: cmp.Or(o.Order, view.OrderRead()), Commands: l.teamCommands()}
	out.Branch, _, _ = s.target(o.Into, false)
	team := l.roster
	for _, m := range l.thinkers(view.Board) {
		if !slices.Contains(l.names(), m.Name) {
			team = append(team, m)
		}
	}
	for _, m := range team {
		brain := cmp.Or(agent.Find(m.Agent).Command, l.modelFor(l.lib, m).Name, "an installed model")
		out.Team = append(out.Team, fmt.Sprintf("%s (%s, %s)", m.Name, m.Role, brain))
	}
	// Play the run out on a copy of the board, as if every task went well.
	b := view.Clone()
	step := func(t *schema.Task, round int) {
		commands := slices.Clone(t.Checks)
		if t.Exec != "" {
			commands = slices.Insert(commands, 0, t.Exec)
		}
		waits := ""
		if round == 0 {
			waits = cmp.Or(t.Reason, b.Waits(t), "is claimed by "+t.Taken)
		}
		out.Steps = append(out.Steps, OutlineStep{t.ID, t.Title, round, b.RoleOf(t), b.Approvers(t), commands, waits})
	}
	for round := 1; ; round++ {
		now := slices.DeleteFunc(slices.Clone(b.Tasks), func(t *schema.Task) bool { return t.State != schema.InProgress && t.State != schema.Review })
		for _, t := range b.Startable() {
			if b.Ready(t) { // one of this round may have taken its files
				b.Apply(schema.Event{Kind: schema.Claim, Task: t.ID, Actor: schema.Baton, To: schema.InProgress})
				now = append(now, t)
			}
		}
		if len(now) == 0 {
			break
		}
		for _, t := range now {
			step(t, round)
			b.Apply(schema.Event{Kind: schema.Land, Task: t.ID, To: schema.Completed})
		}
	}
	for _, t := range b.Tasks {
		if open(b, t) {
			step(t, 0)
		}
	}
	return out, nil
}

// teamCommands lists every command of the settings, each after what it is.
func (l *launcher) teamCommands() []string {
	all := []string{}
	add := func(what string, commands ...string) {
		for _, c := range commands {
			if c != "" {
				all = append(all, what+": "+c)
			}
		}
	}
	add("setup", l.team.Setup)
	add("pre-commit hook", l.hookPath())
	for _, c := range l.team.Checks {
		add(strings.TrimSuffix("check at "+c.At, " at "), c.Run)
	}
	for _, rule := range l.lib.Rules {
		add("rule "+rule.Name, rule.Checks...)
	}
	for _, name := range slices.Sorted(maps.Keys(l.lib.Skills)) {
		add("skill "+name, l.lib.Skills[name].Checks...)
	}
	for _, name := range slices.Sorted(maps.Keys(l.team.MCP)) {
		add("mcp "+name, l.team.MCP[name])
	}
	add("notify", l.team.Notify)
	add("on_approved", l.team.OnApproved)
	return all
}
