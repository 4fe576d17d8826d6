//go:build unix

package main

// This file tests what a newcomer meets who brings a plan, and sits beside the team.

import (
	"strings"
	"testing"
)

func TestAStatusWithoutTheBoardAsksTheTerminalForItsSize(t *testing.T) {
	tier(t, "terminal", "tmux")
	p := parallel(t, strings.Repeat("- [ ] Asks\n  - state: blocked\n", 5))
	p.baton("add", "Another")
	s := p.terminal(80, "stty rows 16; baton status")
	s.shows("ended with 0")
	p.holds(s.tmux("capture-pane", "-p"), "baton answer T3", "and 2 more", "For more", "!baton answer T4")
}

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
