//go:build unix

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"baton/schema"
)

// approvedTogether has n tasks approved while a merge holds them up, so that they are landed together.
// Each makes a file named after it.
func (p *project) approvedTogether(n int) {
	p.sh("git rev-parse HEAD > .git/MERGE_HEAD")
	for i := 1; i <= n; i++ {
		p.baton("add", "Task", "--exec", fmt.Sprint("echo > T", i), "--check", fmt.Sprint("test -e T", i))
	}
	p.run(4)
	p.sh("rm .git/MERGE_HEAD")
}

// runsOf counts the runs of a check since an event.
func (p *project) runsOf(check string, since int) int {
	return len(slices.DeleteFunc(p.events("check"), func(e schema.Event) bool { return e.Text != check || e.Seq <= since }))
}

func (p *project) lastEvent() int {
	events := decode[schema.Event](p, "log")
	return events[len(events)-1].Seq
}

func TestABatchIsCheckedOnce(t *testing.T) {
	skipMediumIfShort(t)
	for batch, runs := range map[int]int{16: 1, 4: 2, 1: 6} {
		t.Run(fmt.Sprint("at most ", batch), func(t *testing.T) {
			p := parallel(t, fmt.Sprintf("-- .baton/team.yaml --\nchecks: [ls]\nlimits: {landing: {batch: %d}}\n", batch))
			p.approvedTogether(6)
			since := p.lastEvent()
			p.baton("send", "human", "any command lands what is approved")
			p.equal(p.runsOf("ls", since), runs)
			p.equal(p.runsOf("test -e T3", since), 1)
			p.equal(p.sh("git log --format= --name-only --reverse HEAD~6.. | xargs"), "T1 T2 T3 T4 T5 T6")
			p.equal(p.sh("git log --format=%B | grep -c 'Baton-Grade: proven'"), "6")
			p.equal(p.events("land")[5].Meta[schema.MetaTree], p.sh("git rev-parse HEAD^{tree}"))
			p.baton("verify")
		})
	}
}

func TestTheCulpritOfABatchGoesBack(t *testing.T) {
	lengthy(t)
	for _, culprit := range []int{2, 5, 8} {
		t.Run(fmt.Sprint("T", culprit), func(t *testing.T) {
			check := fmt.Sprintf("test ! -e T1 -o ! -e T%d || { echo they clash; false; }", culprit)
			p := parallel(t, "-- .baton/team.yaml --\nchecks: ['"+check+"']\n")
			p.approvedTogether(8)
			since := p.lastEvent()
			p.baton("send", "human", "go")
			back := p.task(fmt.Sprint("T", culprit))
			p.equal(back.State, schema.Rejected)
			p.holds(back.Issues[0], "they clash")
			p.equal(len(p.events("land")), 7)
			p.equal(p.runsOf(check, since) <= 9, true)
			for _, e := range p.events("land") { // the branch moved only to trees that had passed
				p.equal(slices.ContainsFunc(p.events("check"), func(c schema.Event) bool {
					return c.Text == check && c.Meta[schema.MetaTree] == e.Meta[schema.MetaTree] && c.Meta[schema.MetaResult] == schema.Passed
				}), true)
			}
			p.baton("verify")
		})
	}
}

func TestAFlakeInABatchCostsOneMoreRun(t *testing.T) {
	p := parallel(t, "")
	expand := p.withScratch(`checks: ["test ! -e T1 -o ! -e T4 || ! mkdir SCRATCH/once"]`)
	p.approvedTogether(4)
	since := p.lastEvent()
	p.baton("send", "human", "go")
	p.equal(len(p.events("land")), 4)
	p.equal(p.runsOf(expand("test ! -e T1 -o ! -e T4 || ! mkdir SCRATCH/once"), since), 2)
	p.holds(p.baton("why", "T4"), "found it flaky")
}

func TestAKillAtAnyStepOfABatchLandsEachTaskOnce(t *testing.T) {
	lengthy(t)
	p := parallel(t, "")
	p.approvedTogether(3)
	p.sh("cp -Rp . ../before")
	c := fallible{command: []string{"send", "human", "go"}}
	trace, _ := c.try(p, "")
	for i, step := range strings.Split(strings.TrimSpace(trace), "\n") {
		if !strings.HasPrefix(step, "land.") && !strings.HasPrefix(step, "journal.") {
			continue
		}
		p.Logf("killed at %s", step)
		c.try(p, fmt.Sprint(i+1, " kill"))
		p.holds(p.baton("send", "human", "the next command"), "!warning")
		p.equal(len(p.events("land")), 3)
		p.equal(p.sh("git log --format=%s | xargs"), "T3: Task T2: Task T1: Task start")
		p.baton("verify")
	}
}

func TestAConflictCostsNoAttempt(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, teamFile())
	p.sh("git rev-parse HEAD > .git/MERGE_HEAD")
	for i := range 3 {
		p.baton("add", "Append", "--exec", fmt.Sprint("echo ", i, " >> all"), "--check", "true")
	}
	p.run(4)
	p.sh("rm .git/MERGE_HEAD")
	p.holds(p.run(0), "it conflicts with what has landed", "3 landed")
	p.equal(p.sh("sort all | xargs"), "0 1 2")
}

func TestReviewersGrowWithTheBacklog(t *testing.T) {
	skipMediumIfShort(t)
	for roster, reviewers := range map[string]int{"[coder, reviewer]": 3, "[coder, {role: reviewer, count: 1}]": 1} {
		t.Run(roster, func(t *testing.T) {
			p := parallel(t, bulleted(5, "Task")+"-- .baton/team.yaml --\nteammates: "+roster+"\n")
			seen := func() (names []string) {
				for _, r := range p.asked("Review this now") {
					names = append(names, r.Member())
				}
				return slices.Compact(slices.Sorted(slices.Values(names)))
			}
			p.scriptAll(func(r request) reply {
				if !r.Reviewing() {
					return diligent(r)
				}
				p.eventually("all is in review", func() bool { return len(p.events("submit")) == 5 && len(seen()) >= reviewers })
				return approval(r)
			})
			p.run(0, "--workers", "3")
			p.equal(len(seen()), reviewers)
		})
	}
}

func TestSeveralAuthorsTakeTheLongestChainFirst(t *testing.T) {
	t.Parallel()
	const tasks = "- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c\n- [ ] T4 d\n  - after: T3\n- [ ] T5 e\n  - after: T4\n- [ ] T6 f\n  - priority: high\n"
	for workers, first := range map[string][]string{"1": {"T6", "T1"}, "2": {"T6", "T3"}} {
		p := newProject(t, tasks)
		p.script(func(request) reply { return use("block", "reason", "seen") })
		p.run(4, "--workers", workers)
		claims := p.events("claim")
		p.equal([]string{claims[0].Task, claims[1].Task}, first)
	}
}

func TestChecksCanBeLimited(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, "")
	expand := p.withScratch("")
	p.write(".baton/team.yaml", expand("allow: {write: [SCRATCH]}\nlimits: {checks: 1}\n"))
	for i := range 3 {
		p.baton("add", "Heavy", "--exec", fmt.Sprint("touch ", i), "--check", expand("mkdir SCRATCH/busy && sleep 0.3 && rmdir SCRATCH/busy"))
	}
	p.holds(p.run(0, "--workers", "3"), "!exit status")
}

func TestAWaitingBranchIsComparedWithEachCommitOnce(t *testing.T) {
	p := parallel(t, execTask("echo mine > f")+"-- .baton/team.yaml --\nland: branch\n")
	p.run(4)
	comparisons := func(script string) string {
		return p.sh(script + "; rm -f ../trace; GIT_TRACE=$PWD/../trace baton send human go >/dev/null; cat ../trace 2>/dev/null | grep -c merge-tree || true")
	}
	const commit = "git add f; git commit -qm other"
	p.equal(comparisons("echo 1 > f; "+commit+"; echo 2 > f; "+commit), "2")
	p.equal(comparisons("true"), "0")
	p.equal(comparisons("echo 3 > f; "+commit), "1")
	p.sh("git rm -q f; git commit -qm gone; git merge -q --squash baton/T1; git commit -qm merged; baton send human go")
	p.equal(p.task("T1").State, schema.Completed)
}

// inStep is a check whose runs go in pairs: each waits a while for another to start, and then runs the tests.
const inStep = `echo >> SCRATCH/runs; for i in $(seq 100); do test $(($(wc -l < SCRATCH/runs) % 2)) = 1 && break; sleep 0.1; done; ` +
	`sleep 3; for t in tests/*; do sh $t || exit; done`

func TestProofsGoSideBySideIfTheCheckBearsCompany(t *testing.T) {
	lengthy(t)
	p := parallel(t, bulleted(2, "Task")+"-- tests/none --\n")
	p.withScratch("checks: ['" + inStep + "']")
	p.script(func(r request) reply {
		if r.Reviewing() {
			return approval(r)
		}
		return r.Steps(shell(fmt.Sprintf("touch %s; echo test -e %[1]s > tests/%[1]s", r.Task())), done)
	})
	p.holds(p.run(0, "--workers", "2"), "!again, alone")
	repeats := slices.DeleteFunc(p.events("check"), func(e schema.Event) bool { return e.Meta[schema.MetaBeside] == "" })
	p.equal(len(repeats), 2)
	p.equal(p.sh("git log --format=%B | grep -c 'Baton-Grade: proven'"), "2")
	p.baton("verify")
}
