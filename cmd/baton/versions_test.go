//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestVersionsTravelInTheRecordAsDeltas(t *testing.T) {
	p := parallel(t, strings.ReplaceAll(bulleted(200, chore), "[ ]", "[x]")+"- [ ] Last\n  - exec: ´echo 1 > a´\n  - check: ´true´\n")
	p.baton("send", "human", "x", "--as", "bob")
	stale := p.read("tasks.md")
	p.edit("T7 Rework", "T7 Redo")
	p.run(0)
	p.holds(p.sh("git ls-tree -r --name-only $(git for-each-ref --format='%(refname)' refs/baton/records)"), ".delta")
	p.sh("rm -r " + state)
	p.write("tasks.md", strings.Replace(stale, "T8 Rework", "T8 Undo", 1))
	p.baton("send", "human", "x", "--as", "bob")
	p.holds(p.read("tasks.md"), "T8 Undo", "[x] T201 Last")
	p.baton("verify")
}
