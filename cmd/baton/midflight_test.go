//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"unicode/utf8"

	"baton/schema"
	"baton/teammate/model/scripted"
	"baton/testdata/tools/harness"
)

const (
	midFlightFixtures = "../../testdata/midflight"
	fixtureRoot       = "/tmp/baton-fixture" // where the fixtures were written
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
lease: 876000h # the fixture's claims must outlast the years until a test opens it
`

var midFlightFlow = []string{"flow", "verify", "goal=Export it", "criteria=it is exported; it is whole", "check=test -f begun.txt"}

// Each archive in testdata/midflight is a repository and a home directory, as a released baton left them when its run was killed.
func TestARunThatAReleaseLeftInMidFlightIsFinished(t *testing.T) {
	skipMediumIfShort(t)
	t.Parallel()
	for _, release := range []string{"9eff936", "b053702"} {
		t.Run(release, func(t *testing.T) {
			p := parallel(t, "")
			p.unpack(filepath.Join(midFlightFixtures, release+".tar.gz"))
			p.finishMidFlight()
		})
	}
}

func (p *project) finishMidFlight() {
	tasks := p.Read("../want/list.json")
	p.Equal(p.summarize(tasks), "T1 completed, T2 in_progress ada, T3 review, T4 rejected dee, T5 blocked, T6 cancelled, T7 pending, "+
		"T8 blocked, T9 cancelled, T10 in_progress coder-1")
	p.Equal(p.summarize(p.Sh("baton list --all --json")), p.summarize(tasks))
	p.Baton("verify")
	p.readTheSealInAClone()

	p.Holds(p.Baton("inbox", "--as", "ada"), "Not read yet", "!Read already")
	p.Holds(p.Baton("inbox"), "For the user")
	p.finishByHand(p.Read("../want/worktree"))
	p.Holds(p.Baton("plan", "--yes"), "1 tasks are released")
	p.Script(diligent)
	p.Holds(p.Baton(midFlightFlow...), "Verified: ")
	p.Equal(p.Task("T10").State, schema.Completed)
	p.Run(0) // a flow runs only its own tasks

	p.Equal(len(p.Events("add")), strings.Count(p.Read("../want/log.json"), `"kind":"add"`))
	p.Equal(p.Status().Counts[schema.Completed], 8)
	p.Equal(p.Status().Counts[schema.Cancelled], 2)
	p.Equal(p.Sh("git show main:T2.txt main:T3.txt main:T4.txt main:begun.txt"), "ada\ncy\ndee\nagain\nbefore the kill")
	p.Holds(p.Asked("Do task T5")[0].Text(), "Euros only")
	p.Holds(p.Baton("why", "T8"), "goal: Add export")
	p.Holds(p.Baton("verify"), "ok: ", "!doubt")
}

// worktreesUnder returns the directory in which the releases keep the worktrees of root/repo, with root/home as the home directory.
func worktreesUnder(root string) string {
	return root + "/home/.cache/baton/repo-" + schema.Sum([]byte(root + "/repo/.git/baton/tasks.md"))[:10]
}

// unpack replaces the project with a fixture, and corrects the absolute paths in it.
// The journal, mail and objects are named by their hashes, so they stay as they were written.
func (p *project) unpack(archive string) {
	if runtime.GOOS != "linux" {
		p.Skip("the fixtures have their worktrees in Linux's cache directory")
	}
	root := filepath.Dir(p.Dir)
	p.Must(os.RemoveAll(p.Dir))
	p.Must(exec.Command("tar", "-xzmf", archive, "--no-same-owner", "-C", root).Run())
	p.Must(os.Rename(root+strings.TrimPrefix(worktreesUnder(fixtureRoot), fixtureRoot), worktreesUnder(root)))
	paths := strings.NewReplacer(worktreesUnder(fixtureRoot), worktreesUnder(root), fixtureRoot, root)
	p.Must(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "objects" || entry.Name() == "mail":
			return fs.SkipDir
		case entry.Name() == "journal.jsonl" || !entry.Type().IsRegular():
			return nil
		}
		data, err := os.ReadFile(path)
		if err != nil || !utf8.Valid(data) || !strings.Contains(string(data), fixtureRoot) {
			return err
		}
		return os.WriteFile(path, []byte(paths.Replace(string(data))), 0o644)
	}))
}

var fixtureWriter = flag.String("fixture-from", "", "a release's binary, at RELEASE/baton, from which to write a fixture")

// TestWriteAMidFlightFixture adds an archive to testdata/midflight. Run it once for each release.
func TestWriteAMidFlightFixture(t *testing.T) {
	if *fixtureWriter == "" {
		t.Skip("needs -fixture-from")
	}
	binaries := filepath.Dir(*fixtureWriter)
	t.Setenv("PATH", binaries+":"+os.Getenv("PATH"))
	if err := os.Mkdir(fixtureRoot, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(fixtureRoot) })
	p := &project{*harness.NewIn(t, fixtureRoot, midFlight)}
	p.Write("../want/worktree", p.leaveWorkByHand())
	p.leaveAKilledFlow()
	p.Write("../want/list.json", p.Sh("baton list --all --json"))
	p.Write("../want/log.json", p.Sh("baton log --json"))
	archive := filepath.Join(midFlightFixtures, filepath.Base(binaries)+".tar.gz")
	p.Must(exec.Command("tar", "-czf", archive, "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--exclude=*.sample",
		"-C", fixtureRoot, "repo", "home", "want").Run())
}

// summarize returns the id, state and owner of each task in a JSON list.
func (p *project) summarize(list string) string {
	var tasks []struct{ ID, State, Owner string }
	p.Must(json.Unmarshal([]byte(list), &tasks))
	var lines []string
	for _, task := range tasks {
		lines = append(lines, strings.TrimSpace(task.ID+" "+task.State+" "+task.Owner))
	}
	return strings.Join(lines, ", ")
}

// workOn claims a task, adds the member's name to its file, and returns the worktree.
func (p *project) workOn(id, member string) string {
	var claimed struct{ Worktree string }
	p.Must(json.Unmarshal([]byte(p.Sh("baton claim "+id+" --worktree --json --as "+member)), &claimed))
	p.Must(os.WriteFile(filepath.Join(claimed.Worktree, id+".txt"), []byte(member+"\n"), 0o644))
	return claimed.Worktree
}

// leaveWorkByHand puts tasks and mail in each state, and returns the worktree whose work is not committed.
func (p *project) leaveWorkByHand() string {
	p.workOn("T1", "ada")
	p.Sh("baton submit T1 --as ada; baton approve T1 --as ben --evidence T1.txt:1")
	worktree := p.workOn("T2", "ada")
	p.workOn("T3", "cy")
	p.Sh("baton submit T3 --as cy")
	p.workOn("T4", "dee")
	p.Sh("baton submit T4 --as dee; baton reject T4 --as ben --issue 'Say it again'")
	p.Sh("baton claim T5 --as eve; baton block T5 --as eve --reason 'Which currency?'; baton cancel T6 --reason 'Not needed'")
	p.Sh("baton send ada 'Read already'; baton inbox --as ada; baton send ada 'Not read yet'; baton send human 'For the user' --as ada")
	return worktree
}

// leaveAKilledFlow holds a plan, and kills a flow in its second try, when the teammate has written a file.
func (p *project) leaveAKilledFlow() {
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
	p.Sh("baton plan 'Add export'")
	team := p.Command("baton", midFlightFlow...)
	p.Must(team.Start())
	p.Eventually("the second try is under way", stalled.Load)
	coder := p.Member("coder-1").PID
	// Stop the supervisor first, so that neither process can clean up after the other.
	p.signal(team.Process.Pid, syscall.SIGSTOP)
	p.signal(coder, syscall.SIGKILL)
	p.Must(team.Process.Kill())
	p.Equal(codeOf(team.Wait()), -1)
	p.gone(coder)
}

// readTheSealInAClone checks that the sealed record is enough by itself.
func (p *project) readTheSealInAClone() {
	p.Sh("git clone -q . ../clone; git -C ../clone fetch -q origin 'refs/baton/*:refs/baton/*'")
	p.Holds(p.Sh("cd ../clone; baton why T1.txt:1; baton verify"), "T1 Completed", "ben approved", "ok: ", "1 landed")
}

func (p *project) finishByHand(worktree string) {
	submit := p.Command("baton", "submit", "T2", "--as", "ada")
	submit.Dir = worktree
	p.Must(submit.Run())
	p.Baton("approve", "T2", "--as", "ben", "--evidence", "T2.txt:1")
	p.Baton("approve", "T3", "--as", "human", "--evidence", "T3.txt:1")
	p.Baton("answer", "T5", "Euros only")
	again := decode[struct{ Brief, Worktree string }](p, "claim", "T4", "--as", "dee", "--worktree")[0]
	p.Holds(again.Brief, "Say it again")
	p.Must(p.Command("sh", "-c", `echo again >> "$0/T4.txt"`, again.Worktree).Run())
	p.Baton("submit", "T4", "--as", "dee")
	p.Baton("approve", "T4", "--as", "ben", "--evidence", "T4.txt:2")
}
