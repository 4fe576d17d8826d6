//go:build unix

package main

import (
	"strings"
	"testing"
)

const fetchRecords = "git fetch -q origin 'refs/baton/*:refs/baton/*'"

// at returns the project as seen from another folder beside it.
func (p *project) at(folder string) *project {
	other := *p
	other.dir += "/../" + folder
	return &other
}

// cloned returns a new clone, with the records.
func (p *project) cloned() *project {
	p.sh("git clone -q --no-local . ../clone; cd ../clone; " + fetchRecords)
	return p.at("clone")
}

func (p *project) addMaking(file string) {
	p.baton("add", "Make "+file, "--exec", "echo the text of "+file+" > "+file, "--check", "true", "--review", "checks")
}

func TestRefsDoNotGrowWithEndedTasks(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	p.run(0)
	refs := p.sh("git for-each-ref --format='%(refname)'")
	p.addMaking("b")
	p.addMaking("c")
	p.run(0)
	p.equal(p.sh("git for-each-ref --format='%(refname)' | grep -v /kept"), p.sh("echo '"+refs+"' | grep -v /kept"))

	p.sh("git reset -q --soft HEAD~3; git commit -qm squashed; git reflog expire --expire=now --all; git gc -q --prune=now")
	p.holds(p.baton("verify"), "ok: ", "3 landed")
	p.holds(p.cloned().sh("baton verify; baton why b:1"), "ok: ", "T2 Make b")
}

func TestPinsOfTheFirstFormatAreGathered(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	p.run(0)
	others := p.sh(`chain=$(git for-each-ref --format='%(refname)' refs/baton/pins)
for c in $(git log -1 --format=%P $chain | cut -d' ' -f2-); do git update-ref refs/baton/pins/$c $c; done
git update-ref -d $chain; rm .git/baton-clone-place
c=$(git commit-tree -m "another record's" HEAD^{tree}); git update-ref refs/baton/pins/$c $c; echo $c`)
	p.run(0)
	p.equal(p.sh("git for-each-ref refs/baton | wc -l"), "3")
	p.holds(p.sh("git for-each-ref refs/baton/pins"), others)
	p.holds(p.cloned().baton("verify"), "ok: ", "1 landed")
}

func TestOnlyCommitsThatTheRecordNamesTravel(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	stray := p.sh(`c=$(git commit-tree -m secret HEAD^{tree}); git update-ref refs/baton-local/pins/$c $c; echo $c`)
	p.run(0)
	p.sh("git gc -q --prune=now; git cat-file -e " + stray)
	p.equal(p.sh("git for-each-ref refs/baton-local/pins"), "")
	p.holds(p.cloned().sh("git rev-list --all"), "!"+stray)
}

func TestShowReadsFetchedRecords(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	p.run(0)
	clone := p.cloned()
	p.holds(clone.baton("show", "T1", "--diff"), "+the text of a")
	p.holds(clone.baton("show", "T1", "--brief"), "Make a")
	p.holds(clone.baton("show", "T1"), "approved:")
	p.holds(clone.baton("report", "-o", "-"), "Make a")
	clone.sh("git revert --no-edit HEAD")
	p.holds(clone.baton("why", "T1"), "Lost:", "reverted by commit")
	p.holds(clone.baton("verify"), "lost: T1")
}

func TestTheRecordOfALinkedWorktreeIsFound(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	p.sh("git worktree add -q -b feat ../wt")
	p.at("wt").run(0)
	p.sh("git merge -q feat")
	for _, where := range []*project{p, p.cloned()} {
		p.holds(where.sh("baton why a:1; baton verify; baton show T1 --diff"), "T1 Make a", "ok: ", "1 landed", "+the text of a")
	}
}

func TestACopyPushesItsOwnRecord(t *testing.T) {
	lengthy(t)
	const push = "git push -q ../remote 'refs/baton/*:refs/baton/*'"
	p := parallel(t, makes("a"))
	p.run(0)
	p.sh("git init -q --bare ../remote; " + push + "; cp -R . ../copy")
	p.addMaking("b")
	p.run(0)
	p.sh(push)
	second := p.at("copy")
	second.addMaking("c")
	second.run(0)
	second.sh(push + "; git fetch -q ../remote '+refs/baton/*:refs/baton/*'")
	p.holds(second.baton("verify"), "ok: ", "4 landed")
	p.holds(second.baton("why", p.sh("git rev-parse HEAD")), "T2 Make b")
	p.equal(len(strings.Split(p.sh("git -C ../remote for-each-ref refs/baton/records"), "\n")), 2)
}

func TestTheJournalFollowsAMovedFile(t *testing.T) {
	lengthy(t)
	for name, flags := range map[string][]string{"docs/tasks.md": nil, "docs/plan.md": {"--file", "docs/plan.md"}} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, makes("a"))
			p.run(0)
			p.sh("git commit -qam done; mkdir docs; git mv tasks.md " + name + "; git commit -qm moved")
			file := " " + strings.Join(flags, " ")
			look := "baton why T1" + file + "; baton why a:1; baton show T1 --diff" + file + "; baton verify" + file
			want := []string{"baton landed T1", "+the text of a", "1 landed", "!imported"}
			p.holds(p.cloned().sh(look), want...) // whose record has the old name
			p.sh("baton run" + file)
			p.holds(p.sh(look), want...)
			p.equal(p.sh("git for-each-ref refs/baton/records | wc -l"), "1")
		})
	}
}

func TestDeletedPinsAreRebuiltFromWhatLanded(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	p.baton("add", "Draft", "--exec", "echo un$(echo landed) > b", "--review", "human")
	p.run(4)
	p.sh("git for-each-ref --format='delete %(refname)' refs/baton/pins refs/baton-local/kept | git update-ref --stdin")
	p.run(4)
	p.sh("git gc -q --prune=now")
	p.holds(p.pushed(), "!+unlanded")
	p.holds(p.baton("verify")+p.cloned().baton("verify"), "ok: ", "1 landed")
}
