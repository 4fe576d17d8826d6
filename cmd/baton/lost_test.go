//go:build unix

package main

import (
	"testing"

	"baton/schema"
)

// makes is a task that needs no model, and makes a file.
func makes(file string) string {
	return "- [ ] Make " + file + "\n  - exec: `echo the text of " + file + " > " + file + "`\n  - check: `test -s " + file + "`\n  - review: checks\n"
}

func (p *project) addAfter(id, file string) {
	p.baton("add", file, "--exec", "touch "+file, "--check", "true", "--review", "checks", "--after", id)
}

func TestWorkThatIsGoneHoldsWhatComesAfterIt(t *testing.T) {
	lengthy(t)
	for how, command := range map[string]string{
		"as after a reset":   "git reset -q --hard HEAD~1",
		"reverted by commit": "git revert --no-edit HEAD",
	} {
		t.Run(how, func(t *testing.T) {
			p := parallel(t, makes("a"))
			p.run(0)
			p.sh(command)
			p.holds(p.baton("verify"), "lost: T1", how, "!ok:")
			p.holds(p.baton("status"), "Needs you", "T1", how, "baton reopen T1")
			p.addAfter("T1", "b")
			p.holds(p.run(4), "waits for T1, whose work is gone")
			p.holds(p.read("tasks.md"), "its work is gone from main", "waits for T1")
			p.holds(p.baton("why", "T1"), how)
			p.equal(p.sh("git ls-tree --name-only main"), "tasks.md")

			p.baton("reopen", "T1", "--reason", "it is needed")
			p.run(0)
			p.equal(p.sh("git ls-tree --name-only main"), "a\nb\ntasks.md")
			p.holds(p.baton("verify"), "ok:")
		})
	}
}

func TestALossIsAcceptedOrMended(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a")+makes("b")+"  - after: T1\n")
	p.run(0)
	p.baton("add", "c", "--exec", "touch c", "--check", "true", "--review", "human", "--after", "T2")
	p.run(4)
	p.holds(p.exits(3, "accept", "T1"), "nothing to accept")

	p.sh("git revert --no-edit HEAD~1")
	p.baton("approve", "T3", "--as", "human", "--evidence", "fine")
	p.equal(p.task("T3").State, schema.Review) // though T1 lies two steps under it
	p.sh("git revert --no-edit HEAD")
	p.run(0)
	p.equal(len(p.events("found")), 1)

	p.sh("git rm -q a b; git commit -qm 'Neither is needed'")
	p.exits(3, "accept", "T1", "--as", "ada")
	p.baton("accept", "T1")
	p.edit("  - baton: "+p.status().Needs[0].Why+"\n", "")
	p.addAfter("T2", "d")
	p.run(0)
	p.equal(len(p.events("accept")), 2)
	p.holds(p.baton("verify")+p.read("tasks.md"), "ok:", "!gone")
}

func TestAnUndoIsNoLoss(t *testing.T) {
	lengthy(t)
	p := parallel(t, "- [ ] Make a\n  - exec: `echo a > a`\n  - check: `true`\n  - review: checks\n")
	p.run(0)
	p.baton("undo", "T1", "--reason", "not yet")
	p.run(0)
	p.equal(len(p.events("lost")), 0)
}

func TestACloneLeavesRevertedWorkOpen(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a")+makes("b")+"-- .baton/team.yaml --\ncommit: {subject: 'feat: change {id}'}\n")
	p.run(0)
	p.sh("git revert --no-edit HEAD~1; git clone -q . ../clone")
	p.dir += "/../clone"
	p.equal(p.task("T1").State, schema.Pending)
	p.equal(p.task("T2").State, schema.Completed)

	p.sh("cp ../repo/tasks.md .") // in which it is ticked
	p.holds(p.baton("status"), "T1 (completed)", "reverted by commit")
}

func TestABranchThatStandsStillCostsNoGit(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	p.run(0)
	p.sh("git commit -q --allow-empty -m mine; git pack-refs --all; baton list")
	p.equal(p.sh(`GIT_TRACE="$HOME/calls" baton list > /dev/null; cat "$HOME/calls" 2> /dev/null || true`), "")
}

func TestWorkLandsOnARenamedBranch(t *testing.T) {
	lengthy(t)
	for name, c := range map[string]struct {
		rename string
		flags  []string
	}{
		"by itself": {rename: "git branch -m main trunk"},
		"with into": {rename: "git checkout -qb trunk; git branch -qD main", flags: []string{"--into", "trunk"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, "- [ ] Make a\n  - exec: `echo a > a`\n  - check: `true`\n  - review: human\n")
			p.run(4)
			p.sh(c.rename)
			p.baton("approve", "T1", "--as", "human", "--evidence", "fine")
			p.run(0, c.flags...)
			p.equal(p.sh("git show trunk:a; git branch --format='%(refname:short)'"), "a\ntrunk")
		})
	}
}
