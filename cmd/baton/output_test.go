//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"baton/schema"
	"baton/testdata/tools/harness"
)

// A jsonDocument is one JSON object that a command printed.
type jsonDocument map[string]json.RawMessage

func (d jsonDocument) keys() []string { return slices.Sorted(maps.Keys(d)) }

// closingDocument runs baton with --json to an end with that code, and returns
// the last thing that it printed. All before that must be events.
func (p *project) closingDocument(code int, args ...string) jsonDocument {
	p.Helper()
	out, err := p.Command("baton", append(args, "--json")...).Output()
	if codeOf(err) != code {
		p.Fatalf("baton %v: %v, want exit code %d\n%s", args, err, code, out)
	}
	var last jsonDocument
	for dec := json.NewDecoder(bytes.NewReader(out)); dec.More(); {
		if last != nil && last["seq"] == nil {
			p.Fatalf("baton %v printed more than one result:\n%s", args, out)
		}
		last = nil
		p.Must(dec.Decode(&last))
	}
	return last
}

func TestARunThatFailsEndsWithOneDocument(t *testing.T) {
	skipMediumIfShort(t)
	const failingBase = one + "-- .baton/team.yaml --\nchecks: ['false']\n-- .baton/flows/mine.star --\nwait(task('Step'))\n"
	for command, left := range map[string]string{"run": "1 unfinished", "flow mine": "0 unfinished"} { // T1 is not the flow's
		t.Run(command, func(t *testing.T) {
			p := parallel(t, failingBase)
			p.Script(diligent)
			closing := p.closingDocument(exitFailed, strings.Fields(command)...)
			p.Equal(closing.keys(), []string{"error", "landed", "needs", "tokens", "unfinished", "usage"})
			p.Holds(string(closing["error"]), `"code":"failed"`, "fails already", `"remedy":`)
			p.Holds(p.Exits(exitFailed, strings.Fields(command)...), "0 landed, "+left, "\nbaton: ")
		})
	}
}

func TestADemoThatFailsEndsWithOneDocument(t *testing.T) {
	p := parallel(t, "-- ../bin/go --\n#!/bin/sh\nexit 1\n") // so the demo's check fails on its first commit
	p.Sh("chmod +x ../bin/go")
	p.Env = append(p.Env, "TMPDIR="+t.TempDir(), "PATH="+filepath.Join(p.Dir, "../bin")+":"+os.Getenv("PATH"))
	p.Equal(p.closingDocument(exitFailed, "demo", "--scripted").keys(), []string{"error", "landed", "needs", "tokens", "unfinished", "usage"})
}

func TestARunThatSucceedsHasNoError(t *testing.T) {
	p := parallel(t, one)
	p.Script(diligent)
	p.Equal(p.closingDocument(exitOK, "run").keys(), []string{"landed", "needs", "tokens", "unfinished", "usage"})
}

func TestAnErrorComesWithNoEmptyResult(t *testing.T) {
	p := parallel(t, one)
	p.Baton("add", "Another")
	for _, command := range []string{"show T1 --brief", "show T1 --transcript", "show T1 --diff", "flow nosuch --print"} {
		p.Equal(p.closingDocument(exitUsage, strings.Fields(command)...).keys(), []string{"error"})
	}

	p.Sh(submitted)
	diff := schema.Find(p.Task("T1").Artifacts, schema.Diff).Hash
	p.Sh("rm -f " + state + "objects/" + diff + "; mkdir " + state + "objects/" + diff) // it cannot be read
	p.Equal(p.closingDocument(exitFailed, "show", diff).keys(), []string{"error"})
	p.Equal(p.closingDocument(exitFailed, "show", "T1", "--diff").keys(), []string{"error"})
}

func TestMCPListsAsTheCommandDoes(t *testing.T) {
	p := parallel(t, `- [ ] T1 Low
  - priority: low
- [ ] T2 High
  - priority: high
- [ ] T3 Plain
- [ ] T4 Later
  - after: T1
- [ ] T5 Group
  - priority: P0
  - [ ] T6 In the group
`)
	guest := p.connect("guest")
	overMCP := func(pairs ...any) string {
		rows, _, _ := strings.Cut(guest.call("list", pairs...), "\n")
		return rows + "\n"
	}
	ready := overMCP("ready", true)
	p.Equal(ready, p.Baton("list", "--ready", "--json"))
	p.Equal(overMCP(), p.Baton("list", "--json"))

	var rows []struct{ ID, Priority string }
	p.Must(json.Unmarshal([]byte(ready), &rows))
	var order []string
	for _, r := range rows {
		order = append(order, r.ID+":"+r.Priority)
	}
	p.Equal(order, []string{"T6:P0", "T2:high", "T3:", "T1:low"})

	var documents []jsonDocument
	p.Must(json.Unmarshal([]byte(ready), &documents))
	p.Equal(documents[2].keys(), []string{"after", "id", "line", "owner", "ready", "state", "title"})
}

// stalled starts baton, and returns once it hangs where no context reaches: on
// reading one of git's own files that is a pipe, which nobody writes to.
func (p *project) stalled(args ...string) *harness.Process {
	p.Helper()
	fifo := filepath.Join(p.Dir, ".git", "commondir")
	p.Must(syscall.Mkfifo(fifo, 0o644))
	proc := p.Start(args...)
	p.Eventually("it reads the pipe", func() bool {
		pipe, err := os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		if err != nil { // there is no reader yet
			return false
		}
		p.Cleanup(func() { _ = pipe.Close() })
		return true
	})
	return proc
}

func TestCtrlCEndsACommandThatStartsNoProgram(t *testing.T) {
	for _, command := range []string{
		"verify", "why T1", "report", "log", "show T1", "lint", "status", "list", "inbox", "init", "run --dry-run", "flow chain --print",
		"add Another", "cancel T1 --reason unwanted",
	} {
		t.Run(command, func(t *testing.T) {
			p := parallel(t, one)
			proc := p.stalled(strings.Fields(command)...)
			p.Must(proc.Process.Signal(os.Interrupt))
			_ = proc.Wait()
			if proc.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
				t.Fatalf("it ended with %v, and not by the signal", proc.ProcessState)
			}
		})
	}
}

func TestCtrlCEndsAWriteThatHangs(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, one)
	proc := p.stalled("block", "T1", "--reason", "Which?")
	p.Must(proc.Process.Signal(os.Interrupt))
	p.Holds(proc.Ends(exitFailed), "baton: interrupted")
	p.Equal(p.Read("tasks.md"), one)
}

func TestCtrlCEndsTheCheckOfASubmission(t *testing.T) {
	p := parallel(t, one+"  - check: ´"+sleeper+"´\n")
	p.Sh(`cd "$(baton claim T1 --as ada --worktree | sed -n 's/^worktree: //p')" && echo x > made`)
	proc := p.Start("submit", "T1", "--as", "ada")
	check := p.sleeping()
	p.Must(proc.Process.Signal(os.Interrupt))
	proc.Ends(exitFailed)
	p.gone(check)
	p.Equal(p.Task("T1").State, schema.InProgress)
}
