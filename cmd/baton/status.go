package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"baton/cmd/baton/internal/board"
	"baton/cmd/baton/internal/story"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/scheduler"
	"baton/teammate/status"
)

func showStatus(c *call) error {
	st, err := board.Status(c.ctx, c.service)
	if err != nil {
		return err
	}
	if c.Bool("watch") && c.live() {
		release := c.catchSignals() // the board has to give the terminal back
		defer release()
		return c.showBoard()
	}
	if err := c.print(st, func() { c.printStatusToFit(st) }); err != nil {
		return err
	}
	if !c.Bool("watch") {
		return nil
	}
	b, err := c.service.Ledger.Board()
	if err != nil {
		return err
	}
	return c.follow(c.service.Ledger, b.Seq, story.Notable)
}

// showBoard shows the board, and then runs the task that the user has chosen there, if any.
func (c *call) showBoard() error {
	notes := &board.Notes{}
	toRun, err := board.Browse(c.ctx, c.service, c.actor, notes)
	notes.Flush()
	if err != nil || toRun == "" {
		return err
	}
	o, err := c.options()
	if err != nil {
		return err
	}
	o.Watch = false // that flag was the board's
	o.Only = []string{toRun}
	return c.launch(o, true)
}

const titleWidth = 60

func (c *call) printStatus(st status.Status, l layout) {
	team := "not running"
	if st.Running {
		team = "running"
	}
	c.printf("%s: %s. The team is %s.", c.service.Ledger.Name, board.Counts(st), team)
	if st.Problem != "" {
		c.printf("Problem: %s", st.Problem)
	}
	if st.Paused != "" {
		c.printf("Paused: %s", schema.Line(st.Paused, 600))
	}
	c.printNeeds(st.Needs[:min(len(st.Needs), l.needs)], l)
	c.printMore(len(st.Needs)-l.needs, "baton status --watch")
	c.printLanded(st, l)
	c.printActive(st, l)
	c.printKept(st, l)
	c.printf("%sMembers: %s", l.gap(), membersInBrief(st.Members))
	if l.tight {
		c.printf("Tokens: %d. Cost: %s. For more: baton status | cat", st.Tokens.Total, st.Usage.Total.Cost())
		return
	}
	c.printUse(st)
	c.printf("State: %s", st.StateDir)
}

func (c *call) printKept(st status.Status, l layout) {
	if len(st.Kept) > 0 {
		c.printf("%sWork kept, not landed:", l.gap())
	}
	for _, k := range st.Kept[:min(len(st.Kept), l.kept)] {
		c.printf("  %s (%s): git show %.12s", k.ID, k.State, k.Commit)
	}
	c.printMore(len(st.Kept)-l.kept, "baton status --json")
}

func (c *call) printUse(st status.Status) {
	if tokens := st.Tokens; tokens.Total > 0 {
		c.printf("Tokens: %d, of which %d%% went to coordination", tokens.Total, 100*tokens.Coordination/tokens.Total)
		c.printf("  by role: %s", largest(tokens.ByRole, func(role string) any { return tokens.ByRole[role] }))
		c.printf("  by task: %s", largest(tokens.ByTask, func(id string) any { return tokens.ByTask[id] }))
	}
	if st.Tokens.Total > 0 || st.Usage.Total.Known() {
		c.printCost(st)
	}
}

func (c *call) printMore(n int, command string) {
	if n > 0 {
		c.printf("  and %d more: %s", n, command)
	}
}

func (c *call) printLanded(st status.Status, l layout) {
	if len(st.Landed) == 0 {
		return
	}
	c.printf("%sLanded:", l.gap())
	shown := st.Landed[:min(len(st.Landed), l.landed)]
	for _, t := range shown {
		facts := []string{t.Grade, "", ago(t.Since) + " ago"}
		if used := st.Usage.ByTask[t.ID]; used.Known() {
			facts[1] = used.Cost()
		}
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		c.printf("  %s %-7.7s %s (%s)", t.ID, cmp.Or(t.Commit, "-"), schema.Line(t.Title, titleWidth), strings.Join(facts, ", "))
	}
	c.printMore(st.Counts[schema.Completed]-len(shown), "baton list")
}

func (c *call) printActive(st status.Status, l layout) {
	if len(st.Active) > 0 {
		c.printf("%sGoing on:", l.gap())
	}
	for _, t := range st.Active[:min(len(st.Active), l.active)] {
		doing := board.InWords(t.State) + " for " + ago(t.Since)
		if t.Owner != "" {
			doing += ", with " + t.Owner
		}
		if slices.ContainsFunc(st.Members, func(m scheduler.Presence) bool { return m.Task == t.ID && m.State == teammate.Asking }) {
			doing += ", waiting for the model"
		}
		for _, check := range st.Checking {
			if check.Task == t.ID {
				doing += fmt.Sprintf(", checking `%s` for %s", schema.Line(check.Command, 40), ago(check.Since))
			}
		}
		c.printf("  %s %s (%s)", t.ID, schema.Line(t.Title, titleWidth), doing)
	}
	c.printMore(len(st.Active)-l.active, "baton status --watch")
}

// ago returns the time since then, in its two largest units.
func ago(then time.Time) string {
	const day = 24 * time.Hour
	switch d := max(time.Since(then), 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh %dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
	}
}

// membersInBrief lists the members, grouped by activity.
func membersInBrief(members []scheduler.Presence) string {
	const mostNamed = 4
	names := map[string][]string{}
	for _, m := range members {
		m.Task = "" // each task's line names its owner
		doing := board.Doing(m)
		names[doing] = append(names[doing], m.Name)
	}
	var parts []string
	for _, doing := range slices.Sorted(maps.Keys(names)) {
		who := strings.Join(names[doing], ", ")
		if n := len(names[doing]); n > mostNamed {
			who = fmt.Sprint(n)
		}
		parts = append(parts, who+" "+doing)
	}
	return strings.Join(parts, "; ")
}

func (c *call) printCost(st status.Status) {
	c.printf("Cost: %s", st.Usage.Total)
	if st.Usage.Total.Unpriced > 0 {
		c.printf("  %d turns had no price; see prices in team.yaml", st.Usage.Total.Unpriced)
	}
	if st.Usage.Run.Known() {
		c.printf("  latest run: %s", st.Usage.Run.Cost())
	}
	dollars := map[string]float64{}
	for id, used := range st.Usage.ByTask {
		if used.Dollars > 0 {
			dollars[id] = used.Dollars
		}
	}
	if len(dollars) > 0 {
		c.printf("  by task: %s", largest(dollars, func(id string) any { return st.Usage.ByTask[id].Cost() }))
	}
}

func (c *call) printNeeds(needs []status.Need, l layout) {
	if len(needs) > 0 {
		c.printf("%sNeeds you:", l.gap())
	}
	for _, n := range needs {
		c.printf("  %s (%s) %s", n.ID, n.State, schema.Line(n.Title, 80))
		c.printf("      %s", schema.Line(n.Why, l.reason))
		c.printf("      $ %s", c.withFileFlag(n.Command))
	}
}

// withFileFlag returns a suggested command, with the --file of this call.
func (c *call) withFileFlag(command string) string {
	if file := c.String("file"); file != "" && strings.HasPrefix(command, "baton ") {
		return command + " --file '" + strings.ReplaceAll(file, "'", `'\''`) + "'"
	}
	return command
}

// largest lists the names with the largest counts, each followed by shown(name).
func largest[N cmp.Ordered](counts map[string]N, shown func(name string) any) string {
	const most = 10
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var parts []string
	for _, name := range names[:min(len(names), most)] {
		parts = append(parts, fmt.Sprint(name, " ", shown(name)))
	}
	if len(names) > most {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}
