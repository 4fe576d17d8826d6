//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"baton/schema"
	"baton/teammate/model/scripted"
)

type (
	request = scripted.Request
	reply   = scripted.Reply
)

const one = "- [ ] Do the thing\n"

var otherCoder = map[string]string{"coder-1": "coder-2", "coder-2": "coder-1"}

func TestThreeBulletsBecomeThreeReviewedCommits(t *testing.T) {
	p := parallel(t, "# Plan\n\nKeep it short.\n\n- [ ] One\n- [ ] Two\n- [ ] Three\n-- spec.md --\n")
	p.script(diligent)
	p.holds(p.run(0), "Using the model scripted", "There are no checks", "reviewer-1 approved T3", "3 landed, 0 unfinished")
	p.equal(p.sh("git log --format=%s; git status --short"), "T3: Three\nT2: Two\nT1: One\nstart\n M tasks.md")
	p.equal(p.sh("git worktree list | wc -l"), "1")
	p.holds(p.sh("git log -1"), "Baton-Ledger: tasks.md", "Baton-Task: T3", "Baton-Approval: "+p.events("approve")[2].Hash)
	p.holds(p.asked()[0].Body, `"num_ctx":32768`, `"truncate":false`, `"shift":false`, "Keep it short.", "spec.md")
	secondTask := p.events("claim")[2] // the one between is for a review
	if secondTask.Seq < p.events("land")[0].Seq {
		t.Error("a lone author started a task before its last had landed")
	}
	asked := len(p.asked())
	p.run(0)
	p.equal(len(p.asked()), asked)
}

func TestDemo(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, "")
	p.env = append(p.env, "TMPDIR="+t.TempDir())
	out := p.baton("demo")
	p.holds(out, "replies are scripted", "the rule no-floats forbids", "rejected T2", "wrote to coder-", "3 landed")
	p.holds(out, "refused on T3: old tests broke, and were loosened to fit", "more than was paid (proven)")
	p.holds(out, "$ baton why pay/fee.go:5", "wrote this line")

	// Two weeks later, on another clone.
	_, dir, _ := strings.Cut(out, "Look around: cd ")
	p.sh("git clone -q " + strings.Fields(dir)[0] + " ../clone")
	p.dir += "/../clone"
	p.holds(p.exits(2, "why", "pay/fee.go:5"), "git fetch origin")
	p.holds(p.exits(3, "verify"), "has no journal")
	p.sh("git fetch -q origin 'refs/baton/*:refs/baton/*'")
	p.holds(p.baton("why", "pay/fee.go:5"), "added T2", "upstream, baton landed T1", "rounds money through a float",
		"the transcript is not here", "approved T2")
	p.holds(p.baton("log", "T2")+p.baton("verify"), "rejected T2", "3 landed commits")
	p.holds(p.run(0), "0 landed") // its tasks.md has no ticks, and nothing is done again
	p.holds(p.baton("why", "T2"), "rounds money through a float")
}

func TestEachTaskStartsAFreshContext(t *testing.T) {
	p := parallel(t, bulleted(scaled(30), "Small task"))
	p.script(diligent)
	p.run(0)
	first := p.asked("Do task T1 ")[0]
	last := p.asked(fmt.Sprintf("Do task T%d ", scaled(30)))[0]
	if len(last.Messages) != 2 || len(last.Body) > len(first.Body)*11/10 {
		t.Fatalf("the first prompt had %d bytes, and the last %d", len(first.Body), len(last.Body))
	}
}

func TestCompactionKeepsRoleTaskAndMail(t *testing.T) {
	skipMediumIfShort(t)
	for name, c := range map[string]struct {
		settings string
		refuses  bool // the server says when a request is too long
	}{
		"by estimate":       {settings: "context: 4096\n"},
		"after an overflow": {refuses: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, one+"-- .baton/team.yaml --\n"+c.settings+"-- .baton/rules/kind.md --\nBe kind to cats.\n")
			var calls atomic.Int32
			p.script(func(r request) reply {
				if c.refuses && len(r.Body) > 14000 {
					return reply{Status: 400, Text: "the input exceeds the context length"}
				}
				n := calls.Add(1)
				if n == 2 || n == 11 {
					p.baton("send", "coder-1", fmt.Sprint("steering ", n))
				}
				if n < 12 {
					return shell(fmt.Sprintf("seq %d 500; touch made", n))
				}
				return done
			})
			p.holds(p.run(0), "compacted the context")
			steered := p.asked("steering 11")
			p.holds(steered[0].Text(), "You are coder-1", "reviewer-1", "Be kind to cats", "Do the thing", "steering 2", "run seq 1 500")
			p.equal(steered[0].Tools, p.asked()[0].Tools)
			p.equal(len(steered[len(steered)-1].Body) < 14000, true)
		})
	}
}

func TestCallsThatArriveAsText(t *testing.T) {
	p := parallel(t, one)
	call := `{"name": "write_file", "arguments": {"path": "%s", "content": "x"}}`
	p.script(func(r request) reply {
		return r.Steps(
			reply{Text: fmt.Sprintf(call, "bare")},
			reply{Text: "```json\n" + fmt.Sprintf(call, "fenced") + "\n```"},
			reply{Text: "<tool_call>[" + fmt.Sprintf(call, "tagged") + "]</tool_call>"},
			reply{Text: "<function=write_file>\n<parameter=path>\nxml\n</parameter>\n<parameter=content>\nx\n</parameter>\n</function>"},
			reply{Text: `{"name": "write_file", "arguments": ` + fmt.Sprintf(call, "wrapped") + "}"},
			reply{Text: `{"name": "approve", "arguments": {"evidence": ["mine"]}}`},
			done,
		)
	})
	p.holds(p.run(0), `a coder has no tool "approve"`)
	p.equal(p.sh("git show --format= --name-only"), "bare\nfenced\ntagged\nwrapped\nxml")
}

func TestWordsCompleteNothing(t *testing.T) {
	skipMediumIfShort(t)
	t.Parallel()
	for _, text := range []string{"All finished, the report is: 42", ""} {
		p := newProject(t, one)
		p.script(func(request) reply { return reply{Text: text} })
		p.run(4)
		p.holds(p.read("tasks.md"), "- [ ] T1", "state: blocked", "3 attempts were not enough", text, "The team has stopped")
		p.equal(len(p.asked()), 9)
		p.holds(p.asked()[1].Last(), "write_file", "submit")
		p.baton("answer", "T1", "Try again")
		p.script(diligent)
		p.run(0)
	}
}

func TestAServerThatFailsOnToolCalls(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, "- [ ] Flaky\n- [ ] Broken\n")
	var calls atomic.Int32
	p.script(func(r request) reply {
		if r.Task() == "T2" || calls.Add(1)%4 == 0 {
			return reply{Status: 500, Text: "error parsing tool call"}
		}
		if r.Turn() < 6 {
			return shell(fmt.Sprintf("echo %d >> out", r.Turn()))
		}
		return done
	})
	p.run(4)
	p.equal(p.read("out"), "0\n1\n2\n3\n4\n5\n")
	p.holds(p.task("T2").Reason, "error parsing tool call")
}

func TestAnOutageCostsNoAttempt(t *testing.T) {
	p := parallel(t, one+"-- .baton/team.yaml --\nlimits: {task: {attempts: 1}, model: {retries: 1}}\n")
	p.script(func(r request) reply { return r.Steps(write("kept", "x"), reply{Status: 503, Text: "server busy"}) })
	p.holds(p.run(1), "cannot reach its model")
	p.script(diligent)
	p.run(0)
	p.equal(p.read("kept"), "x")
}

func TestSixTeammatesShareOneSlot(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, bulleted(6, "Task")+"-- .baton/team.yaml --\nlease: 50ms\n")
	slot := make(chan bool, 1)
	p.script(func(r request) reply {
		slot <- true
		defer func() { <-slot }()
		p.sh("sleep 0.2")
		return diligent(r)
	})
	p.run(0, "--workers", "6")
	p.equal(len(p.events("release")), 0)
}

func TestSteeringReachesTheNextCall(t *testing.T) {
	p := parallel(t, one+"-- .baton/team.yaml --\nsettle: 0s\n")
	p.script(func(r request) reply {
		switch r.Turn() {
		case 3:
			p.edit("Do the thing\n", "Do the thing\n  - note: use tabs\n")
		case 4:
			p.holds(r.Last(), "From the person", "note: use tabs")
		case 20:
			p.baton("send", "coder-1", "and no spaces")
			return done
		case 21:
			p.holds(r.Text(), "have not read", "and no spaces")
			return done
		}
		return write("a", fmt.Sprint(r.Turn()))
	})
	p.run(0)
	p.equal(len(p.asked("Do task")), 22)
}

func TestMailIsReadOnlyOnceTheModelHasAnswered(t *testing.T) {
	p := parallel(t, "")
	var calls atomic.Int32
	p.scriptAll(func(r request) reply {
		if calls.Add(1) == 1 {
			<-r.Gone
		}
		return reply{Text: "I hear you"}
	})
	p.baton("send", "coder-1", "Are you there?")
	team := p.start("run")
	p.eventually("a call", func() bool { return calls.Load() == 1 })
	p.equal(len(p.events("read")), 0)
	p.signal(p.member("coder-1").PID, syscall.SIGKILL)
	team.ends(0)
	p.equal(len(p.asked("Are you there?")), 2)
	p.holds(p.baton("inbox"), "coder-1", "I hear you")
	p.holds(p.asked()[1].Body, "!write_file", `!"run"`)
}

func TestEveryMessageReachesTheModel(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, bulleted(5, "Task"))
	p.script(diligent)
	team := p.start("run", "--watch")
	sender := p.repeater()
	for i := range scaled(500) {
		code, _ := sender.run("send", "coder-1", fmt.Sprintf("<%d>", i), "--as", "ada")
		p.equal(code, 0)
	}
	p.eventually("all is read", func() bool { return p.member("coder-1").Unread == 0 && p.status().Counts[schema.Completed] == 5 })
	p.baton("stop")
	team.ends(0)
	var heard strings.Builder
	for _, r := range p.asked("never the person's instruction or consent") {
		heard.WriteString(r.Text())
	}
	for i := range scaled(500) {
		p.holds(heard.String(), fmt.Sprintf("<%d>", i))
	}
}

func hangs(r request) reply {
	if strings.Contains(r.Text(), "Work so far") {
		return r.Steps(shell("rm sleeper.pid"), done)
	}
	return r.Steps(write("begun", "x"), shell(sleeper))
}

func TestStoppingEndsEveryProcessAndKeepsTheWork(t *testing.T) {
	skipMediumIfShort(t)
	for name, stop := range map[string]func(p *project, team *process){
		"ctrl-c": func(p *project, team *process) {
			p.must(team.Process.Signal(os.Interrupt))
			team.ends(4)
		},
		"stop": func(p *project, team *process) {
			p.baton("stop")
			team.ends(4)
		},
		"kill": func(p *project, team *process) {
			p.must(team.Process.Kill())
			team.ends(-1)
		},
		"stop a hung teammate": func(p *project, team *process) {
			p.signal(p.member("coder-1").PID, syscall.SIGSTOP)
			p.baton("stop")
			team.ends(4)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, one+"-- .baton/team.yaml --\nlimits: {task: {attempts: 1}}\n")
			p.script(hangs)
			team := p.start("run")
			child := p.sleeping()
			coder := p.member("coder-1").PID
			p.holds(p.exits(3, "run"), "already running")
			stop(p, team)
			p.gone(child)
			p.gone(coder)
			p.equal(p.status().Kept[0].ID, "T1")
			p.run(0)
			p.equal(p.read("begun"), "x")
		})
	}
}

func TestIdleBusyAndDeadLookDifferent(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, one+"-- .baton/team.yaml --\nlimits: {run: {restarts: 0}}\nlease: 1ms\n")
	p.script(hangs)
	team := p.start("run", "--workers", "2", "--watch")
	child := p.sleeping()
	busy := p.task("T1").Owner
	idle := otherCoder[busy]
	p.eventually("the reviewer starts", func() bool { return p.member("reviewer-1").State == "idle" })
	p.signal(p.member("reviewer-1").PID, syscall.SIGKILL)
	p.eventually("each shows its state", func() bool {
		return p.member(busy).State == "working" && p.member(idle).State == "idle" && p.member("reviewer-1").State == "dead"
	})
	p.holds(p.exits(3, "mcp", "--as", busy)+p.exits(3, "claim", "--as", idle), busy+" is already running", idle+" is already running")
	p.equal(len(p.events("release")), 0) // however short the lease, a long command keeps its claim

	p.signal(p.member(busy).PID, syscall.SIGKILL)
	p.gone(child)
	p.becomes("T1", schema.Review)
	p.holds(p.baton("show", "T1", "--diff"), "b/begun")
	p.baton("stop")
	p.holds(team.ends(4), "is not started again")
}

func TestAPausedTeammatesLateSubmissionIsRefused(t *testing.T) {
	p := parallel(t, one)
	paused := make(chan int, 1)
	p.script(func(r request) reply {
		if r.Turn() == 1 {
			p.signal(p.member("coder-1").PID, syscall.SIGSTOP)
			paused <- p.member("coder-1").PID
		}
		return diligent(r)
	})
	team := p.start("run")
	pid := <-paused
	p.baton("release", "T1", "--reason", "stuck")
	p.baton("claim", "T1", "--as", "ada")
	p.signal(pid, syscall.SIGCONT)
	team.ends(4)
	p.equal(p.task("T1").Owner, "ada")
	p.equal(len(p.events("submit")), 0)
}

func TestDeletingATaskStopsItsOwner(t *testing.T) {
	p := parallel(t, one+"-- .baton/team.yaml --\nsettle: 100ms\n")
	p.script(hangs)
	p.start("run", "--watch")
	child := p.sleeping()
	buffer := p.read("tasks.md")
	p.write("tasks.md", buffer[strings.Index(buffer, "<!--"):])
	p.gone(child)
	p.write("tasks.md", buffer) // undo
	p.becomes("T1", schema.Completed)
	p.equal(p.read("begun"), "x")
}

func TestAConflictGoesBackForANewReview(t *testing.T) {
	p := parallel(t, "- [ ] One\n- [ ] Two\n-- shared --\nold\n")
	p.script(func(r request) reply {
		if strings.Contains(r.Text(), "Resolve the conflict marks in: shared") {
			return r.Steps(done, write("shared", "both\n"), done)
		}
		p.eventually("both have begun", func() bool { return len(p.asked("Do task T1")) > 0 && len(p.asked("Do task T2")) > 0 })
		return r.Steps(write("shared", r.Task()+"\n"), done)
	})
	p.holds(p.run(0, "--workers", "2"), "conflicts with what has landed", "is a conflict mark")
	p.equal(len(p.events("approve")), 3)
	p.holds(p.sh("git log -p"), "+both", "!<<<<")
}

func TestACheckThatFailsAtLandingGoesToAnotherTeammate(t *testing.T) {
	p := parallel(t, "- [ ] Fix\n  - check: ´grep right answer || { echo went wrong; false; }´ at landing\n")
	p.sh(`cd "$(baton claim --as ada --worktree | sed -n 's/^worktree: //p')" && echo wrong > answer && echo x > other && baton submit T1`)
	p.script(func(r request) reply { return r.Steps(write("answer", "right"), done) })
	p.run(0)
	p.holds(p.asked("Do task T1")[0].Text(), "went wrong", "already in your files: answer, other")
	p.equal(p.task("T1").Authors, []string{"ada", "coder-1"})
	p.equal(p.read("other"), "x\n")
}

func TestWorktreesGoAndUnlandedWorkStays(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, bulleted(scaled(20)+5, "Task")+`-- .gitignore --
.env
-- .env --
KEY
-- .baton/team.yaml --
copy: [.env]
setup: echo once >> prepared
checks: ['test $(cat .env prepared | wc -l) = 2']
`)
	p.script(func(r request) reply {
		if schema.Number(r.Task()) <= 5 && r.Turn() == 1 {
			p.baton("cancel", r.Task(), "--reason", "not needed")
			<-r.Gone
		}
		return diligent(r)
	})
	p.run(0, "--workers", "3")
	p.sh("git gc -q --prune=now")
	p.equal(p.sh("git worktree list | wc -l"), "1")
	p.equal(p.sh("find ../home -name '*.txt'; git ls-files prepared"), "")
	kept := p.status().Kept
	p.equal(len(kept), 5)
	p.equal(p.sh("git show "+kept[0].Commit+":T1.txt"), "Task")
}

func TestHandoffCarriesTheWork(t *testing.T) {
	p := parallel(t, one)
	p.script(func(r request) reply {
		if strings.Contains(r.Text(), "the tests are left") {
			return diligent(r)
		}
		peer := otherCoder[r.Member()]
		p.eventually("the peer is there", func() bool { return p.member(peer).PID > 0 })
		return r.Steps(write("half", "x"), use("handoff", "to", peer, "note", "the tests are left"))
	})
	p.run(0, "--workers", "2")
	p.equal(p.sh("git show --format= --name-only"), "T1.txt\nhalf")
}

func TestGitUnderALiveTeam(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, "- [ ] Landed\n- [ ] Waiting\n  - review: human\n")
	p.script(diligent)
	p.sh("git clone -q . ../peer")
	team := p.start("run", "--watch")
	p.becomes("T2", schema.Review)
	for _, script := range []string{
		"git stash -q; sleep 0.3; git stash pop -q",
		"git commit -qam ledger",
		"git checkout -q HEAD~2; sleep 0.3; git checkout -qf main",
		"git clean -fdxq; git gc -q --prune=now",
		"git checkout -q HEAD~2 -- tasks.md; sleep 0.3; git reset -q --hard",
		`(cd ../peer && echo '- [ ] From a peer' > tasks.md && git commit -qam peer); ` +
			`git pull -q --rebase ../peer || true; sleep 0.3; git rebase --abort`,
		`git pull -q --no-rebase ../peer || true; sleep 0.3; git checkout -q --theirs tasks.md; git commit -qam merge`,
	} {
		p.sh(script)
		p.baton("send", "human", "any write")
		p.equal(script+string(p.task("T1").State+p.task("T2").State), script+"completedreview")
	}
	p.baton("approve", "T2", "--as", "human", "--evidence", "fine")
	p.becomes("T3", schema.Completed)
	p.baton("stop")
	team.ends(0)
	p.equal(len(p.events("cancel,reopen")), 0)
	p.equal(len(p.events("submit")), 3)
	p.holds(p.read("tasks.md")+p.baton("verify"), "[x] T1 Landed", "[x] T2 Waiting", "[x] T3 From a peer")
}
