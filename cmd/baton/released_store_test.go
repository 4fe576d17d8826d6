//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"baton/schema"
	"baton/teammate/model/scripted"
)

// midFlight has a task for each state. The lead adds T8, and the flow T9 and T10.
const midFlight = `- [ ] T1 Completed
  - check: ´test -f T1.txt´
- [ ] T2 In a worktree
- [ ] T3 In review
  - review: human
- [ ] T4 Rejected
  - for: dee
- [ ] T5 Blocked
- [ ] T6 Cancelled
- [ ] T7 Pending
  - after: T2
-- .baton/team.yaml --
teammates: [coder] # an idle reviewer could notice the kill, and recover the task too soon
`

var midFlightFlow = []string{"flow", "verify", "goal=Export it", "criteria=it is exported; it is whole", "check=test -f begun.txt"}

func TestReleasedWorkInMidFlightIsFinished(t *testing.T) {
	released, today := editions(t)
	p := parallel(t, midFlight)
	released.install(p)
	worktree := p.leaveWorkByHand()
	p.leaveAKilledFlow(released)
	tasks := p.sh("baton list --all --json")
	events := p.sh("baton log --json")
	today.install(p)

	p.equal(p.standing(tasks), "T1 completed, T2 in_progress ada, T3 review, T4 rejected dee, T5 blocked, T6 cancelled, T7 pending, "+
		"T8 blocked, T9 cancelled, T10 in_progress coder-1")
	p.equal(p.standing(p.sh("baton list --all --json")), p.standing(tasks))
	p.baton("verify")
	p.readTheSealInAClone()

	p.holds(p.baton("inbox", "--as", "ada"), "Not read yet", "!Read already")
	p.holds(p.baton("inbox"), "For the person")
	p.finishByHand(worktree)
	p.holds(p.baton("plan", "--yes"), "1 tasks are released")
	p.script(diligent)
	p.holds(p.baton(midFlightFlow...), "Verified: ")

	p.equal(len(p.events("add")), strings.Count(events, `"kind":"add"`))
	p.equal(p.status().Counts[schema.Completed], 8)
	p.equal(p.status().Counts[schema.Cancelled], 2)
	p.equal(p.sh("git show main:T2.txt main:T3.txt main:T4.txt main:begun.txt"), "ada\ncy\ndee\nagain\nbefore the kill")
	p.holds(p.asked("Do task T5")[0].Text(), "Euros only")
	p.holds(p.baton("why", "T8"), "goal: Add export")
	p.holds(p.baton("verify"), "ok: ", "!doubt")
}

// standing sums up a list of tasks in JSON.
func (p *project) standing(list string) string {
	var tasks []struct{ ID, State, Owner string }
	p.must(json.Unmarshal([]byte(list), &tasks))
	var lines []string
	for _, task := range tasks {
		lines = append(lines, strings.TrimSpace(task.ID+" "+task.State+" "+task.Owner))
	}
	return strings.Join(lines, ", ")
}

// workOn claims a task, adds the member's name to its file, and returns the worktree.
func (p *project) workOn(id, member string) string {
	var claimed struct{ Worktree string }
	p.must(json.Unmarshal([]byte(p.sh("baton claim "+id+" --worktree --json --as "+member)), &claimed))
	p.must(os.WriteFile(filepath.Join(claimed.Worktree, id+".txt"), []byte(member+"\n"), 0o644))
	return claimed.Worktree
}

// leaveWorkByHand puts tasks and mail in each state, and returns the worktree whose work is not committed.
func (p *project) leaveWorkByHand() string {
	p.workOn("T1", "ada")
	p.sh("baton submit T1 --as ada; baton approve T1 --as ben --evidence T1.txt:1")
	worktree := p.workOn("T2", "ada")
	p.workOn("T3", "cy")
	p.sh("baton submit T3 --as cy")
	p.workOn("T4", "dee")
	p.sh("baton submit T4 --as dee; baton reject T4 --as ben --issue 'Say it again'")
	p.sh("baton claim T5 --as eve; baton block T5 --as eve --reason 'Which currency?'; baton cancel T6 --reason 'Not needed'")
	p.sh("baton send ada 'Read already'; baton inbox --as ada; baton send ada 'Not read yet'; baton send human 'For the person' --as ada")
	return worktree
}

// leaveAKilledFlow holds a plan, and kills a flow in its second try, when the teammate has written a file.
func (p *project) leaveAKilledFlow(e edition) {
	var stalled atomic.Bool
	p.scriptLead(tourLead, func(r scripted.Request) scripted.Reply {
		if r.Task() == "T9" {
			return use("block", "reason", "not this way")
		}
		if r.Turn() > 0 {
			stalled.Store(true)
			<-r.Gone
		}
		return write("begun.txt", "before the kill\n")
	})
	p.sh("baton plan 'Add export'")
	team := p.command(string(e), midFlightFlow...)
	p.must(team.Start())
	p.eventually("the second try is under way", stalled.Load)
	coder := p.workingPID("T10")
	// While the launcher stands still, neither side can tidy up after the other.
	p.signal(team.Process.Pid, syscall.SIGSTOP)
	p.signal(coder, syscall.SIGKILL)
	p.must(team.Process.Kill())
	p.equal(codeOf(team.Wait()), -1)
	p.gone(coder)
}

// workingPID returns the process id of the teammate on a task, as the installed edition tells it.
func (p *project) workingPID(id string) int {
	var status struct {
		Members []struct {
			Task string
			PID  int
		}
	}
	p.must(json.Unmarshal([]byte(p.sh("baton status --json")), &status))
	for _, member := range status.Members {
		if member.Task == id {
			return member.PID
		}
	}
	return 0
}

// readTheSealInAClone checks that the sealed record is enough by itself.
func (p *project) readTheSealInAClone() {
	p.sh("git clone -q . ../clone; git -C ../clone fetch -q origin 'refs/baton/*:refs/baton/*'")
	p.holds(p.sh("cd ../clone; baton why T1.txt:1; baton verify"), "T1 Completed", "ben approved", "ok: ", "1 landed")
}

func (p *project) finishByHand(worktree string) {
	submit := p.command("baton", "submit", "T2", "--as", "ada")
	submit.Dir = worktree
	p.must(submit.Run())
	p.baton("approve", "T2", "--as", "ben", "--evidence", "T2.txt:1")
	p.baton("approve", "T3", "--as", "human", "--evidence", "T3.txt:1")
	p.baton("answer", "T5", "Euros only")
	again := decode[struct{ Brief, Worktree string }](p, "claim", "T4", "--as", "dee", "--worktree")[0]
	p.holds(again.Brief, "Say it again")
	p.must(p.command("sh", "-c", `echo again >> "$0/T4.txt"`, again.Worktree).Run())
	p.baton("submit", "T4", "--as", "dee")
	p.baton("approve", "T4", "--as", "ben", "--evidence", "T4.txt:2")
}
