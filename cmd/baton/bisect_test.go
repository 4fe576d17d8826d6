//go:build unix

package main

import (
	"strings"
	"testing"
)

// incident has T3 break what no check covers.
const incident = `- [ ] Add one
- [ ] Add two
- [ ] Tidy the rates
  - note: Round the euro's rate to a whole number
- [ ] Add four
- [ ] Add five
-- rates --
euro 1.08
-- .baton/team.yaml --
checks: ["test -s rates"]
`

const symptom = "grep -q 1.08 rates"

func stageIncident(t *testing.T) *project {
	p := parallel(t, incident)
	p.Script(func(r request) reply {
		if r.Task() == "T3" {
			return r.Steps(shell("echo euro 1 > rates"), done, done)
		}
		return r.Steps(write(r.Task()+".txt", r.Title()+"\n"), done, done)
	})
	p.Run(0)
	p.Sh("git commit -qam done; git checkout -qb up HEAD~6; echo x > upstream; git add upstream; git commit -qm upstream; git checkout -q main")
	return p
}

func TestAnIncidentIsTracedInACloneAndUndone(t *testing.T) {
	skipIfShort(t)
	p := stageIncident(t)
	p.Sh("git rebase -q up")
	clone := p.cloned()
	const untouched = "git status --porcelain; git rev-parse HEAD; git worktree list; git for-each-ref; ls .git/baton/tasks.md/journal* 2>&1 || true"
	before := clone.Sh(untouched)
	told := clone.Baton("why", "--check", symptom)
	p.Holds(told, " passes ", " fails ", "T3 Tidy the rates", "human (tester) added T3", "Round the euro's rate", "unbroken",
		"not among its checks, which passed: `test -s rates`", "reviewer-1 approved T3")
	p.Equal(clone.Sh(untouched), before)

	lines := strings.Split(strings.TrimSpace(told), "\n")
	p.Sh(lines[len(lines)-1] + "; " + symptom)
	p.Holds(p.Baton("verify"), "ok: ")
	p.Equal(len(p.Events("lost")), 0)
}

func TestTheCulpritIsFoundInASquashAndInAMerge(t *testing.T) {
	skipIfShort(t)
	p := stageIncident(t)
	p.Write("repro.sh", symptom+"\n")
	for _, rewrite := range []string{"git merge -q --no-edit main", "git merge -q --squash main; git commit -qm 'All of it'"} {
		p.Sh("git checkout -qB trunk up; " + rewrite)
		p.Equal(decode[struct{ Task string }](p, "why", "--check", "sh repro.sh")[0].Task, "T3")
		p.Holds(p.Baton("why", "rates:1")+p.Baton("why", "T4.txt:1"), "T3 Tidy", "T4 Add four")
	}
}

func TestACommandThatNoTaskBroke(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a")+makes("b"))
	p.Run(0)
	p.Sh("echo mine > mine; git add mine; git commit -qm 'My own'; git commit -q --allow-empty -m later")
	p.Holds(p.Baton("why", "--check", "test ! -e mine"), "My own", "a user's commit", "!baton undo")
	p.Holds(p.Baton("why", "--check", "test -e a && test ! -e b"), "T2 Make b") // it passed on one commit only
	p.Holds(p.Exits(4, "why", "--check", "echo no; false"), "never passed", "- no")
	p.Holds(p.Exits(4, "why", "--check", "true"), "passes on HEAD")
	p.Holds(p.Exits(4, "why", "--check", "test -e mine && exit 1; test -e b && exit 125; true"), "one of these commits", "My own", "Make b")
	p.Exits(2, "why")
	p.Exits(2, "why", "T1", "--check", "true")

	p.Sh(`mkdir "$HOME/count"; mkdir .baton; echo "allow: {write: [$HOME/count]}" > .baton/team.yaml`)
	everyOtherTime := "cd " + p.Home + "/count; rm flag || { touch flag; false; }"
	p.Holds(p.Exits(4, "why", "--check", everyOtherTime), "is flaky", "!baton undo")
}
