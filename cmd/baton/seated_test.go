//go:build unix

package main

// This file tests what a newcomer meets who brings a plan, and sits beside the team.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"baton/ledger"
	"baton/schema"
	"baton/teammate"
)

func TestAStatusFitsItsTerminal(t *testing.T) {
	p := parallel(t, one)
	c := &call{Context: cli.NewContext(cli.NewApp(), nil, nil), seat: &teammate.Seat{Ledger: &ledger.Ledger{Name: "tasks.md"}}}
	st := teammate.Status{Counts: map[schema.State]int{schema.Completed: 6}}
	st.Tokens.Total = 900
	st.Landed = grown(st.Landed, 6)
	st.Active = grown(st.Active, 4)
	for i := range 3 {
		id := fmt.Sprint("T", i+1)
		st.Needs = append(st.Needs, teammate.Need{ID: id, Why: strings.Repeat("宽", 60), Command: "baton answer " + id})
	}

	p.holds(c.statusWithin(st, 80, 60), "\n\nLanded:", "by role", "State:", "and 1 more: baton list")
	small := c.statusWithin(st, 80, 22)
	p.holds(small, "answer T1", "answer T2", "answer T3", "Landed:", "Going on:", "Tokens: 900", "!by role")
	p.equal(strings.Count(small, "\n"), 22-3) // each reason takes two rows
	p.holds(c.statusWithin(st, 80, 5), "answer T1", "and 2 more: baton status --watch")
}

func TestAStatusWithoutTheBoardAsksTheTerminalForItsSize(t *testing.T) {
	tier(t, "terminal", "tmux")
	p := parallel(t, strings.Repeat("- [ ] Asks\n  - state: blocked\n", 5))
	p.baton("add", "Another")
	s := p.terminal(80, "stty rows 16; baton status")
	s.shows("ended with 0")
	p.holds(s.tmux("capture-pane", "-p"), "baton answer T3", "and 2 more", "For more", "!baton answer T4")
}

// grown returns a list with n more zero values.
func grown[T any](list []T, n int) []T { return append(list, make([]T, n)...) }

func TestAReopenedTaskShowsNothingOfItsOldWork(t *testing.T) {
	p := parallel(t, one)
	p.script(diligent)
	p.run(0)
	p.holds(p.baton("show", "T1"), "summary:")
	p.baton("reopen", "T1", "--reason", "again")
	p.holds(p.exits(2, "show", "T1", "--diff"), "T1 has no change to show")
	p.holds(p.baton("show", "T1"), "!summary:")
}

func TestAPlanUnderAnotherNameIsPointedTo(t *testing.T) {
	p := parallel(t, one)
	p.sh("mkdir plans; mv tasks.md plans/a.md")
	p.holds(p.baton("take", "T1", "--file", "plans/a.md"), `$ baton submit T1 --summary "…" --file 'plans/a.md'`, "$ baton run T1 --file")
	p.holds(p.exits(2, "status"), "baton has worked from plans/a.md", "BATON_FILE", "!baton init")
}
