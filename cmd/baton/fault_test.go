//go:build unix

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"baton/ledger/disk"
)

// injectFault makes baton trace its steps to $BATON_TEST_TRACE, and fail at the
// one whose number is in $BATON_TEST_FAULT, in the way that follows it.
func injectFault() {
	trace, err := os.OpenFile(os.Getenv("BATON_TEST_TRACE"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return
	}
	at, how, _ := strings.Cut(os.Getenv("BATON_TEST_FAULT"), " ")
	var mu sync.Mutex
	n := 0
	disk.Fault = func(step, path string) error {
		mu.Lock()
		defer mu.Unlock()
		if n++; strconv.Itoa(n) == at || step == at {
			if how == "kill" || how == "power" {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
			return map[string]error{"full": syscall.ENOSPC, "io": syscall.EIO}[how]
		}
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(trace, step, info.Sys().(*syscall.Stat_t).Ino, info.Size())
		} else {
			fmt.Fprintln(trace, step, 0, 0)
		}
		return nil
	}
}

// cutPower takes each file that was written and not synced back to its length before that.
func (p *project) cutPower(trace string) {
	unsynced := map[string]int64{}
	for line := range strings.Lines(trace) {
		var step, inode string
		var size int64
		_, _ = fmt.Sscan(line, &step, &inode, &size)
		if _, known := unsynced[inode]; strings.HasSuffix(step, ".write") && !known {
			unsynced[inode] = map[bool]int64{false: size}[step == "cache.write"]
		} else if strings.HasSuffix(step, ".sync") {
			delete(unsynced, inode)
		}
	}
	p.must(filepath.Walk(p.dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() || strings.Contains(path, ".git/") && !strings.Contains(path, ".git/baton/") {
			return err
		} else if size, ok := unsynced[fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino)]; ok {
			return os.Truncate(path, size)
		}
		return nil
	}))
}

// A write, a send and a landing, each with every step failing in every way.
func TestEveryStepCanFail(t *testing.T) {
	const submitted = `cd "$(baton claim T1 --as ada --worktree | sed -n 's/^worktree: //p')" && echo x > made && baton submit T1`
	for name, c := range map[string]struct {
		prepare string
		command []string
		stored  func(p *project) bool
	}{
		"write": {"baton send human first; echo '- [ ] Typed' >> tasks.md", []string{"claim", "T1", "--as", "ada"}, func(p *project) bool {
			p.equal(strings.Count(p.read("tasks.md"), "Typed"), 1)
			p.equal(strings.Contains(p.read("tasks.md"), "owner: ada"), len(p.events("claim")) == 1)
			return len(p.events("claim")) == 1
		}},
		"send": {"baton send coder-1 first", []string{"send", "coder-1", "hello"}, func(p *project) bool {
			return strings.Contains(p.baton("inbox", "--as", "coder-1"), "hello") && strings.Contains(p.baton("log"), "hello")
		}},
		"landing": {submitted, []string{"approve", "T1", "--as", "ben", "--evidence", "fine"}, func(p *project) bool {
			approved := len(p.events("approve"))
			p.equal(fmt.Sprint(len(p.events("land")), " ", p.sh("git rev-list --count main --grep T1:")), fmt.Sprint(approved, approved))
			return approved == 1
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, one)
			p.sh(c.prepare)
			p.sh("cp -Rp . ../before")
			try := func(fault string) (trace string, acknowledged bool) {
				p.sh("rm -rf .git * ../trace; cp -Rp ../before/. .; rm -rf .git/baton/*/swap; git update-index -q --refresh || true")
				cmd := p.command("baton", c.command...)
				cmd.Env = append(cmd.Env, "BATON_TEST_TRACE="+p.dir+"/../trace", "BATON_TEST_FAULT="+fault)
				err := cmd.Run()
				return p.read("../trace"), err == nil
			}
			trace, _ := try("")
			steps := strings.Split(strings.TrimSpace(trace), "\n")
			for i := range len(steps) + 1 { // the last fault comes after the command has ended
				for k, how := range []string{"power", "kill", "full", "io"} {
					if testing.Short() && k > 0 {
						break
					}
					trace, acknowledged := try(fmt.Sprint(i+1, " ", how))
					if how == "power" {
						p.cutPower(trace)
					}
					t.Logf("%s at %s", how, strings.Fields(append(slices.Clone(steps), "end")[i])[0])
					p.holds(p.baton("send", "human", "the next command"), "!warning")
					if !c.stored(p) && acknowledged {
						t.Fatal("what was acknowledged is gone")
					}
					p.baton("verify")
				}
			}
		})
	}
}

func TestACrashAfterTheMergeRedoesNothing(t *testing.T) {
	p := parallel(t, one)
	p.sh(`cd "$(baton claim --as ada --worktree | sed -n 's/^worktree: //p')" && echo x > made && baton submit T1`)
	p.sh("BATON_TEST_TRACE=../trace BATON_TEST_FAULT='land.moved kill' baton approve T1 --as ben --evidence fine || true; git commit -q --allow-empty -m later")
	p.equal(len(p.events("land")), 0)
	p.script(diligent)
	p.run(0)
	p.equal(fmt.Sprint(len(p.requests), p.sh("git log --format=%s")), "0later\nT1: Do the thing\nstart")
}

func TestAFullDiskIsSaid(t *testing.T) {
	p := parallel(t, one)
	p.env = append(p.env, "BATON_TEST_TRACE=../trace", "BATON_TEST_FAULT=journal.write full")
	p.holds(p.exits(1, "claim", "--as", "ada"), "nothing was changed", "no space left", "free some disk space")
	p.equal(p.read("tasks.md"), one)
}

func TestDescriptorsStayFlatAndNoLockSticks(t *testing.T) {
	p := parallel(t, one)
	sender, n := p.repeater("ulimit -n 128"), scaled(*messages)
	for i := range n {
		if i%(n/10) == 0 { // another holder dies with the locks in hand
			p.sh("BATON_TEST_TRACE=../trace BATON_TEST_FAULT='mail.sync kill' baton send coder-1 lost --as ben || true")
		}
		code, _ := sender.run("send", "coder-1", "kept", "--as", "ada")
		p.equal(code, 0)
	}
	p.equal(strings.Count(p.baton("inbox", "--as", "coder-1"), "kept"), n)
	p.baton("verify")
}

var messages = flag.Int("messages", 1000, "how many messages to send under a limit of 128 descriptors")
