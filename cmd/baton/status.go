package main

// This file holds the command status.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton/cmd/baton/internal/board"
	"baton/cmd/baton/internal/story"
	"baton/schema"
	"baton/teammate"
)

func status(c *call) error {
	st, err := c.seat.Status()
	if err != nil {
		return err
	}
	if c.Bool("watch") && c.live() {
		release := c.catchSignals() // the board has to give the terminal back
		defer release()
		return board.Show(c.ctx, c.seat, nil)
	}
	if err := c.either(st, func() { c.printStatus(st) }); err != nil {
		return err
	}
	if !c.Bool("watch") {
		return nil
	}
	b, err := c.seat.Ledger.Board()
	if err != nil {
		return err
	}
	return c.follow(c.seat.Ledger, b.Seq, story.Notable)
}

func (c *call) printStatus(st teammate.Status) {
	team := "not running"
	if st.Running {
		team = "running"
	}
	c.say("%s: %s. The team is %s.", c.seat.Ledger.Name, board.Counts(st), team)
	if st.Problem != "" {
		c.say("Problem: %s", st.Problem)
	}
	c.printNeeds(st.Needs)
	c.say("\nMembers:")
	for _, m := range st.Members {
		c.say("  %-12s %s", m.Name, board.Doing(m))
	}
	if len(st.Kept) > 0 {
		c.say("\nWork kept, not landed:")
	}
	for _, k := range st.Kept {
		c.say("  %s (%s): git show %.12s", k.ID, k.State, k.Commit)
	}
	if tokens := st.Tokens; tokens.Total > 0 {
		c.say("\nTokens: %d, of which %d%% went to coordination", tokens.Total, 100*tokens.Coordination/tokens.Total)
		c.say("  by role: %s", largest(tokens.ByRole, func(role string) any { return tokens.ByRole[role] }))
		c.say("  by task: %s", largest(tokens.ByTask, func(id string) any { return tokens.ByTask[id] }))
	}
	if st.Tokens.Total > 0 || st.Usage.Total.Known() {
		c.printCost(st)
	}
	c.say("\nState: %s", st.StateDir)
}

func (c *call) printCost(st teammate.Status) {
	c.say("Cost: %s", st.Usage.Total)
	if st.Usage.Total.Unpriced > 0 {
		c.say("  %d turns had no price; see prices in team.yaml", st.Usage.Total.Unpriced)
	}
	if st.Usage.Run.Known() {
		c.say("  latest run: %s", st.Usage.Run.Cost())
	}
	dollars := map[string]float64{}
	for id, used := range st.Usage.ByTask {
		if used.Dollars > 0 {
			dollars[id] = used.Dollars
		}
	}
	if len(dollars) > 0 {
		c.say("  by task: %s", largest(dollars, func(id string) any { return st.Usage.ByTask[id].Cost() }))
	}
}

func (c *call) printNeeds(needs []teammate.Need) {
	if len(needs) > 0 {
		c.say("\nNeeds you:")
	}
	for _, n := range needs {
		c.say("  %s (%s) %s", n.ID, n.State, schema.Line(n.Title, 80))
		c.say("      %s", schema.Line(n.Why, 600))
	}
}

// largest lists the names with the largest counts, each with what is shown of it.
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
