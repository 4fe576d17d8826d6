//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestAStatusWithoutTheBoardAsksTheTerminalForItsSize(t *testing.T) {
	tier(t, "terminal", "tmux")
	p := parallel(t, strings.Repeat("- [ ] Asks\n  - state: blocked\n", 5))
	p.Baton("add", "Another")
	s := p.terminal(80, "stty rows 16; baton status")
	s.shows("ended with 0")
	p.Holds(s.tmux("capture-pane", "-p"), "baton answer T3", "and 2 more", "For more", "!baton answer T4")
}

func TestAReopenedTaskShowsNothingOfItsOldWork(t *testing.T) {
	p := parallel(t, one)
	p.Script(diligent)
	p.Run(0)
	p.Holds(p.Baton("show", "T1"), "summary:")
	p.Baton("reopen", "T1", "--reason", "again")
	p.Holds(p.Exits(2, "show", "T1", "--diff"), "T1 has no change to show")
	p.Holds(p.Baton("show", "T1"), "!summary:")
}

func TestAPlanUnderAnotherNameIsPointedTo(t *testing.T) {
	p := parallel(t, one)
	p.Sh("mkdir plans; mv tasks.md plans/a.md")
	p.Holds(p.Baton("take", "T1", "--file", "plans/a.md"), `$ baton submit T1 --summary "…" --file 'plans/a.md'`, "$ baton run T1 --file")
	p.Holds(p.Exits(2, "status"), "baton has worked from plans/a.md", "BATON_FILE", "!baton init")
}
