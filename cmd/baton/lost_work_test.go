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
	p.Baton("add", file, "--exec", "touch "+file, "--check", "true", "--review", "checks", "--after", id)
}

func TestWorkThatIsGoneHoldsWhatComesAfterIt(t *testing.T) {
	skipIfShort(t)
	for how, command := range map[string]string{
		"as after a reset":   "git reset -q --hard HEAD~1",
		"reverted by commit": "git revert --no-edit HEAD",
	} {
		t.Run(how, func(t *testing.T) {
			p := parallel(t, makes("a"))
			p.Run(0)
			p.Sh(command)
			p.Holds(p.Baton("verify"), "lost: T1", how, "!ok:")
			p.Holds(p.Baton("status"), "Needs you", "T1", how, "baton reopen T1")
			p.addAfter("T1", "b")
			p.Holds(p.Run(4), "waits for T1, whose work is gone")
			p.Holds(p.Read("tasks.md"), "its work is gone from main", "waits for T1")
			p.Holds(p.Baton("why", "T1"), how)
			p.Equal(p.Sh("git ls-tree --name-only main"), "tasks.md")

			p.Baton("reopen", "T1", "--reason", "it is needed")
			p.Run(0)
			p.Equal(p.Sh("git ls-tree --name-only main"), "a\nb\ntasks.md")
			p.Holds(p.Baton("verify"), "ok:")
		})
	}
}

func TestALossIsAcceptedOrFixed(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a")+makes("b")+"  - after: T1\n")
	p.Run(0)
	p.Baton("add", "c", "--exec", "touch c", "--check", "true", "--review", "human", "--after", "T2")
	p.Run(4)
	p.refused("wrong_state", "accept", "T1")

	p.Sh("git revert --no-edit HEAD~1")
	p.Baton("approve", "T3", "--as", "human", "--evidence", "fine")
	p.Equal(p.Task("T3").State, schema.Review) // though T1 lies two steps under it
	p.Sh("git revert --no-edit HEAD")
	p.Run(0)
	p.Equal(len(p.Events("found")), 1)

	p.Sh("git rm -q a b; git commit -qm 'Neither is needed'")
	p.refused("person_only", "accept", "T1", "--as", "ada")
	p.Baton("accept", "T1")
	p.Edit("  - baton: "+p.Status().Needs[0].Why+"\n", "")
	p.addAfter("T2", "d")
	p.Run(0)
	p.Equal(len(p.Events("accept")), 2)
	p.Holds(p.Baton("verify")+p.Read("tasks.md"), "ok:", "!gone")
}

func TestAnUndoIsNoLoss(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, "- [ ] Make a\n  - exec: `echo a > a`\n  - check: `true`\n  - review: checks\n")
	p.Run(0)
	p.Baton("undo", "T1", "--reason", "not yet")
	p.Run(0)
	p.Equal(len(p.Events("lost")), 0)
}

func TestACloneLeavesRevertedWorkOpen(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a")+makes("b")+"-- .baton/team.yaml --\ncommit: {subject: 'feat: change {id}'}\n")
	p.Run(0)
	p.Sh("git revert --no-edit HEAD~1; git clone -q . ../clone")
	p.Dir += "/../clone"
	p.Equal(p.Task("T1").State, schema.Pending)
	p.Equal(p.Task("T2").State, schema.Completed)

	p.Sh("cp ../repo/tasks.md .") // in which it is ticked
	p.Holds(p.Baton("status"), "T1 (completed)", "reverted by commit")
}

func TestABranchThatStandsStillCostsNoGit(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	p.Run(0)
	p.Sh("git commit -q --allow-empty -m mine; git pack-refs --all; baton list")
	p.Equal(p.Sh(`GIT_TRACE="$HOME/calls" baton list > /dev/null; cat "$HOME/calls" 2> /dev/null || true`), "")
}

func TestWorkLandsOnARenamedBranch(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct {
		rename string
		flags  []string
	}{
		"by itself": {rename: "git branch -m main trunk"},
		"with into": {rename: "git checkout -qb trunk; git branch -qD main", flags: []string{"--into", "trunk"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, "- [ ] Make a\n  - exec: `echo a > a`\n  - check: `true`\n  - review: human\n")
			p.Run(4)
			p.Sh(c.rename)
			p.Baton("approve", "T1", "--as", "human", "--evidence", "fine")
			p.Run(0, c.flags...)
			p.Equal(p.Sh("git show trunk:a; git branch --format='%(refname:short)'"), "a\ntrunk")
		})
	}
}
