//go:build unix

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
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
		n++
		if strconv.Itoa(n) == at || step == at {
			return failStep(how)
		}
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(trace, step, info.Sys().(*syscall.Stat_t).Ino, info.Size())
		} else {
			fmt.Fprintln(trace, step, 0, 0)
		}
		return nil
	}
}

// failStep ends the process, or returns the error of a disk that is full or broken.
func failStep(how string) error {
	switch how {
	case "kill", "power":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	case "full":
		return syscall.ENOSPC
	case "io":
		return syscall.EIO
	}
	return nil
}

// cutPower takes each file that was written and not synced back to its length before that.
func (p *project) cutPower(trace string) {
	lengths := lengthsBeforeUnsynced(trace)
	p.Must(filepath.Walk(p.Dir, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		gitsOwn := strings.Contains(path, ".git/") && !strings.Contains(path, ".git/baton/")
		length, unsynced := lengths[fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino)]
		if info.IsDir() || gitsOwn || !unsynced {
			return nil
		}
		return os.Truncate(path, length)
	}))
}

// lengthsBeforeUnsynced maps the inode of each file with unsynced writes to its length before them.
func lengthsBeforeUnsynced(trace string) map[string]int64 {
	lengths := map[string]int64{}
	for line := range strings.Lines(trace) {
		var step, inode string
		var size int64
		_, _ = fmt.Sscan(line, &step, &inode, &size)
		_, known := lengths[inode]
		switch {
		case strings.HasSuffix(step, ".sync"):
			delete(lengths, inode)
		case known:
		case step == "cache.write": // which replaces all that was there
			lengths[inode] = 0
		case strings.HasSuffix(step, ".write"):
			lengths[inode] = size
		}
	}
	return lengths
}

// submitted is a script that takes T1 as far as review.
const submitted = `cd "$(baton claim T1 --as ada --worktree | sed -n 's/^worktree: //p')" && echo x > made && baton submit T1`

// A faultCase is a command whose every step is made to fail.
type faultCase struct {
	prepare string // a script
	command []string
	stored  func(p *project) bool // it also checks that what is stored is whole
}

// A write, a send and a landing, each with every step failing in every way.
func TestEveryStepCanFail(t *testing.T) {
	ways := []string{"power", "kill", "full", "io"}
	if testing.Short() {
		ways = ways[:1]
	}
	for name, c := range map[string]faultCase{
		"write": {
			prepare: "baton send human first; echo '- [ ] Typed' >> tasks.md",
			command: []string{"claim", "T1", "--as", "ada"},
			stored: func(p *project) bool {
				p.Equal(strings.Count(p.Read("tasks.md"), "Typed"), 1)
				claimed := len(p.Events("claim")) == 1
				p.Equal(strings.Contains(p.Read("tasks.md"), "owner: ada"), claimed)
				return claimed
			},
		},
		"send": {
			prepare: "baton send coder-1 first",
			command: []string{"send", "coder-1", "hello"},
			stored: func(p *project) bool {
				return strings.Contains(p.Baton("inbox", "--as", "coder-1"), "hello") && strings.Contains(p.Baton("log"), "hello")
			},
		},
		"landing": {
			prepare: submitted,
			command: []string{"approve", "T1", "--as", "ben", "--evidence", "fine"},
			stored: func(p *project) bool {
				approved := len(p.Events("approve"))
				if len(p.Events("land")) < approved {
					p.Baton("run")
				}
				p.Equal(len(p.Events("land")), approved)
				p.Equal(p.Sh("git rev-list --count main --grep T1:"), strconv.Itoa(approved))
				return approved == 1
			},
		},
	} {
		for _, how := range ways {
			t.Run(name+"/"+how, func(t *testing.T) {
				if name != "write" {
					skipMediumIfShort(t)
				}
				c.failEachStep(parallel(t, one), how)
			})
		}
	}
}

func (c faultCase) failEachStep(p *project, how string) {
	p.Sh(c.prepare)
	p.Sh("cp -Rp . ../before")
	withoutFault, _ := c.try(p, "")
	steps := strings.Split(strings.TrimSpace(withoutFault), "\n")
	steps = append(steps, "end") // the last fault comes after the command has ended
	for i, step := range steps {
		trace, acknowledged := c.try(p, fmt.Sprint(i+1, " ", how))
		if how == "power" {
			p.cutPower(trace)
		}
		p.Logf("%s at %s", how, strings.Fields(step)[0])
		p.Holds(p.Baton("send", "human", "the next command"), "!warning")
		stored := c.stored(p)
		if acknowledged && !stored {
			p.Fatal("an acknowledged write is gone")
		}
		p.Baton("verify")
	}
}

// try runs the command with a fault, on the project as it was prepared.
func (c faultCase) try(p *project, fault string) (trace string, acknowledged bool) {
	p.Sh("rm -rf .git * ../trace; cp -Rp ../before/. .; rm -rf .git/baton/*/swap; git update-index -q --refresh || true")
	cmd := p.Command("baton", c.command...)
	cmd.Env = append(cmd.Env, "BATON_TEST_TRACE="+p.Dir+"/../trace", "BATON_TEST_FAULT="+fault)
	err := cmd.Run()
	return p.Read("../trace"), err == nil
}

func TestACrashAfterTheMergeRedoesNothing(t *testing.T) {
	p := parallel(t, one)
	p.Sh(`cd "$(baton claim --as ada --worktree | sed -n 's/^worktree: //p')" && echo x > made && baton submit T1`)
	p.Sh("BATON_TEST_TRACE=../trace BATON_TEST_FAULT='land.moved kill' baton approve T1 --as ben --evidence fine || true")
	p.Sh("git commit -q --allow-empty -m later")
	p.Equal(len(p.Events("land")), 0)
	p.Script(diligent)
	p.Run(0)
	p.Equal(len(p.Asked()), 0)
	p.Equal(p.Sh("git log --format=%s"), "later\nT1: Do the thing\nstart")
}

func TestAFullDiskIsSaid(t *testing.T) {
	p := parallel(t, one)
	p.Env = append(p.Env, "BATON_TEST_TRACE=../trace", "BATON_TEST_FAULT=journal.write full")
	p.Holds(p.Exits(1, "claim", "--as", "ada"), "nothing was changed", "no space left", "free some disk space")
	p.Equal(p.Read("tasks.md"), one)
}

func TestDescriptorsStayFlatAndNoLockSticks(t *testing.T) {
	p := parallel(t, one)
	sender := p.repeater("ulimit -n 128")
	n := scaled(*messages)
	for i := range n {
		if i%(n/10) == 0 { // another holder dies with the locks in hand
			p.Sh("BATON_TEST_TRACE=../trace BATON_TEST_FAULT='mail.sync kill' baton send coder-1 lost --as ben || true")
		}
		code, _ := sender.run("send", "coder-1", "kept", "--as", "ada")
		p.Equal(code, 0)
	}
	p.Equal(strings.Count(p.Baton("inbox", "--as", "coder-1"), "kept"), n)
	p.Baton("verify")
}

var messages = flag.Int("messages", 1000, "how many messages to send under a limit of 128 descriptors")
