//go:build unix

package main

import (
	"strings"
	"testing"
)

func TestVersionsAreInTheRecordAsDeltas(t *testing.T) {
	p := parallel(t, strings.ReplaceAll(bulleted(200, "Rework the handling of one more case in the payments module"), "[ ]", "[x]")+"- [ ] Last\n  - exec: ´echo 1 > a´\n  - check: ´true´\n")
	p.Baton("send", "human", "x", "--as", "bob")
	stale := p.Read("tasks.md")
	p.Edit("T7 Rework", "T7 Redo")
	p.Run(0)
	p.Holds(p.Sh("git ls-tree -r --name-only $(git for-each-ref --format='%(refname)' refs/baton/records)"), ".delta")
	p.Sh("rm -r " + state)
	p.Write("tasks.md", strings.Replace(stale, "T8 Rework", "T8 Undo", 1))
	p.Baton("send", "human", "x", "--as", "bob")
	p.Holds(p.Read("tasks.md"), "T8 Undo", "[x] T201 Last")
	p.Baton("verify")
}
