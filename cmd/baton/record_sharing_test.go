//go:build unix

package main

import (
	"strings"
	"testing"
)

const fetchRecords = "git fetch -q origin 'refs/baton/*:refs/baton/*'"

// at returns the project as seen from another directory beside it.
func (p *project) at(dir string) *project {
	other := *p
	other.Dir += "/../" + dir
	return &other
}

// cloned returns a new clone, with the records.
func (p *project) cloned() *project {
	p.Sh("git clone -q --no-local . ../clone; cd ../clone; " + fetchRecords)
	return p.at("clone")
}

func (p *project) addMaking(file string) {
	p.Baton("add", "Make "+file, "--exec", "echo the text of "+file+" > "+file, "--check", "true", "--review", "checks")
}

func TestRefsDoNotGrowWithEndedTasks(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	p.Run(0)
	refs := p.Sh("git for-each-ref --format='%(refname)'")
	p.addMaking("b")
	p.addMaking("c")
	p.Run(0)
	p.Equal(p.Sh("git for-each-ref --format='%(refname)' | grep -v /kept"), p.Sh("echo '"+refs+"' | grep -v /kept"))

	p.Sh("git reset -q --soft HEAD~3; git commit -qm squashed; git reflog expire --expire=now --all; git gc -q --prune=now")
	p.Holds(p.Baton("verify"), "ok: ", "3 landed")
	p.Holds(p.cloned().Sh("baton verify; baton why b:1"), "ok: ", "T2 Make b")
}

func TestPinsOfTheFirstFormatAreGathered(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	p.Run(0)
	others := p.Sh(`chain=$(git for-each-ref --format='%(refname)' refs/baton/pins)
for c in $(git log -1 --format=%P $chain | cut -d' ' -f2-); do git update-ref refs/baton/pins/$c $c; done
git update-ref -d $chain; rm .git/baton-clone-place
c=$(git commit-tree -m "another record's" HEAD^{tree}); git update-ref refs/baton/pins/$c $c; echo $c`)
	p.Run(0)
	p.Equal(p.Sh("git for-each-ref refs/baton | wc -l"), "3")
	p.Holds(p.Sh("git for-each-ref refs/baton/pins"), others)
	p.Holds(p.cloned().Baton("verify"), "ok: ", "1 landed")
}

func TestOnlyCommitsThatTheRecordNamesArePushed(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	stray := p.Sh(`c=$(git commit-tree -m secret HEAD^{tree}); git update-ref refs/baton-local/pins/$c $c; echo $c`)
	p.Run(0)
	p.Sh("git gc -q --prune=now; git cat-file -e " + stray)
	p.Equal(p.Sh("git for-each-ref refs/baton-local/pins"), "")
	p.Holds(p.cloned().Sh("git rev-list --all"), "!"+stray)
}

func TestShowReadsFetchedRecords(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	p.Run(0)
	clone := p.cloned()
	p.Holds(clone.Baton("show", "T1", "--diff"), "+the text of a")
	p.Holds(clone.Baton("show", "T1", "--brief"), "Make a")
	p.Holds(clone.Baton("show", "T1"), "approved:")
	p.Holds(clone.Baton("report", "-o", "-"), "Make a")
	clone.Sh("git revert --no-edit HEAD")
	p.Holds(clone.Baton("why", "T1"), "Lost:", "reverted by commit")
	p.Holds(clone.Baton("verify"), "lost: T1")
}

func TestTheRecordOfALinkedWorktreeIsFound(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	p.Sh("git worktree add -q -b feat ../wt")
	p.at("wt").Run(0)
	p.Sh("git merge -q feat")
	for _, where := range []*project{p, p.cloned()} {
		p.Holds(where.Sh("baton why a:1; baton verify; baton show T1 --diff"), "T1 Make a", "ok: ", "1 landed", "+the text of a")
	}
}

func TestACopyPushesItsOwnRecord(t *testing.T) {
	skipIfShort(t)
	const push = "git push -q ../remote 'refs/baton/*:refs/baton/*'"
	p := parallel(t, makes("a"))
	p.Run(0)
	p.Sh("git init -q --bare ../remote; " + push + "; cp -R . ../copy")
	p.addMaking("b")
	p.Run(0)
	p.Sh(push)
	second := p.at("copy")
	second.addMaking("c")
	second.Run(0)
	second.Sh(push + "; git fetch -q ../remote '+refs/baton/*:refs/baton/*'")
	p.Holds(second.Baton("verify"), "ok: ", "4 landed")
	p.Holds(second.Baton("why", p.Sh("git rev-parse HEAD")), "T2 Make b")
	p.Equal(len(strings.Split(p.Sh("git -C ../remote for-each-ref refs/baton/records"), "\n")), 2)
}

func TestTheJournalFollowsAMovedFile(t *testing.T) {
	skipIfShort(t)
	for name, flags := range map[string][]string{"docs/tasks.md": nil, "docs/plan.md": {"--file", "docs/plan.md"}} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, makes("a"))
			p.Run(0)
			p.Sh("git commit -qam done; mkdir docs; git mv tasks.md " + name + "; git commit -qm moved")
			file := " " + strings.Join(flags, " ")
			look := "baton why T1" + file + "; baton why a:1; baton show T1 --diff" + file + "; baton verify" + file
			want := []string{"baton landed T1", "+the text of a", "1 landed", "!imported"}
			p.Holds(p.cloned().Sh(look), want...) // whose record has the old name
			p.Sh("baton run" + file)
			p.Holds(p.Sh(look), want...)
			p.Equal(p.Sh("git for-each-ref refs/baton/records | wc -l"), "1")
		})
	}
}

func TestDeletedPinsAreRebuiltFromWhatLanded(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	p.Baton("add", "Draft", "--exec", "echo un$(echo landed) > b", "--review", "human")
	p.Run(4)
	p.Sh("git for-each-ref --format='delete %(refname)' refs/baton/pins refs/baton-local/kept | git update-ref --stdin")
	p.Run(4)
	p.Sh("git gc -q --prune=now")
	p.Holds(p.pushed(), "!+unlanded")
	p.Holds(p.Baton("verify")+p.cloned().Baton("verify"), "ok: ", "1 landed")
}
