//go:build unix

package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"baton/cmd/baton/internal/scripted"
	"baton/schema"
)

var (
	chaosSeed  = flag.Uint64("seed", 1, "the seed of the chaos; 0 for a new one")
	chaosTasks = flag.Int("chaos-tasks", 40, "how many tasks the chaos has")
	chaosTeam  = flag.Int("chaos-team", 6, "how many teammates the chaos has")
)

// footprint returns a process's memory in MB and its descriptors, on Linux.
func footprint(pid int) (mb float64, descriptors int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rss, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(rss, &mb)
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return mb / 1024, len(open)
}

// processesUnder counts the processes that are in a folder, on Linux.
func processesUnder(dir string) (n int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, _ := os.Readlink(link); strings.HasPrefix(cwd, dir) {
			n++
		}
	}
	return n
}

// The seed fixes the sequence of mischief; the scheduler still has its say.
func TestChaos(t *testing.T) {
	seed, n := cmp.Or(*chaosSeed, rand.Uint64()), *chaosTasks
	t.Logf("-seed %d", seed)
	r, reviewers := rand.New(rand.NewPCG(seed, 0)), max(1, *chaosTeam/4)
	p := newProject(t, "# Plan\n\n"+bulleted(n, "Task")+fmt.Sprintf("-- .baton/team.yaml --\nsettle: 100ms\nchecks: 'true'\n"+
		"teammates: [{role: coder, count: %d}, {role: reviewer, count: %d}]\nlimits: {task: {attempts: 999}, run: {restarts: 9999}}\n", *chaosTeam-reviewers, reviewers))
	var calls atomic.Int64
	p.script(func(req request) reply {
		p.mu.Lock()
		p.requests = nil
		p.mu.Unlock()
		switch calls.Add(1) % 23 {
		case 0:
			return reply{Status: 503, Text: "busy"}
		case 11:
			return reply{Text: "Hmm."}
		}
		if slices.ContainsFunc(req.Messages, func(m scripted.Message) bool { return m.Role == "tool" }) {
			return done
		}
		return write(req.Task()+".txt", req.Title())
	})
	team := p.start("run", "--watch")
	p.eventually("work begins", func() bool { return calls.Load() > 0 })
	buffer, typed, deadline := p.read("tasks.md"), 0, time.Now().Add(*patience)
	var memory, descriptors [2]float64 // the most, in each half of the work
	mischief := map[string]int{}
	for st := p.status(); st.Counts[schema.Completed] < n+typed; st = p.status() {
		if time.Now().After(deadline) || st.Counts[schema.Blocked] > 0 {
			t.Fatalf("stuck at %v: %+v", st.Counts, st.Needs)
		}
		half := min(1, 2*st.Counts[schema.Completed]/n)
		for _, m := range st.Members {
			mb, open := footprint(m.PID)
			memory[half], descriptors[half] = max(memory[half], mb), max(descriptors[half], float64(open))
		}
		victim := st.Members[r.IntN(len(st.Members))].PID
		kind := []string{"kill", "kill", "pause", "pause", "save", "reload", "git", "git", "kill the run"}[r.IntN(9)]
		switch {
		case kind == "kill" && victim > 1:
			_ = syscall.Kill(victim, syscall.SIGKILL)
		case kind == "pause" && victim > 1:
			_ = syscall.Kill(victim, syscall.SIGSTOP)
			time.Sleep(time.Duration(r.IntN(300)) * time.Millisecond)
			_ = syscall.Kill(victim, syscall.SIGCONT)
		case kind == "save" && typed < n/4:
			typed++
			buffer = strings.Replace(buffer, "# Plan\n\n", "# Plan\n\n- [ ] Typed "+schema.Sum(fmt.Append(nil, typed))[:20]+"\n", 1)
			p.write("tasks.md", buffer)
			p.baton("send", "human", "any write") // git may discard a save that nobody has read
			p.eventually("the save is in", func() bool { return len(p.events("add")) == n+typed })
		case kind == "reload":
			buffer = p.read("tasks.md")
		case kind == "git": // any of these may lose a race with a landing, and say so
			p.sh([]string{"git commit -qm ledger tasks.md", "git gc -q", "git clean -fdxq", "git commit -qm mine --allow-empty --only"}[r.IntN(4)] + " || true")
		case kind == "kill the run" && r.IntN(4) == 0:
			p.must(team.Process.Kill())
			team.ends(-1)
			p.baton("stop")
			team = p.start("run", "--watch")
		default:
			continue
		}
		mischief[kind]++
		time.Sleep(time.Duration(n) * time.Millisecond / 2)
	}
	p.baton("stop")
	team.ends(0)
	t.Logf("%v; a teammate's most MB %.0f and descriptors %v, by half", mischief, memory, descriptors)
	if descriptors[1] > 64 || memory[1] > 2*max(memory[0], 40) {
		t.Error("memory or descriptors grow")
	}
	t.Log(p.baton("verify")) // which finds a double claim or a skipped review
	p.equal(p.sh("git log --format=%s --grep Baton-Task | sort -u | wc -l; git rev-list --count --grep Baton-Task HEAD; git ls-files '*.txt' | wc -l; git worktree list | wc -l | tr -d ' '"), fmt.Sprintf("%d\n%[1]d\n%[1]d\n1", n+typed))
	p.equal(processesUnder(filepath.Dir(p.dir)), 0)
	p.sh("git commit -qm ledger tasks.md || true; git clone -q . ../clone")
	p.dir += "/../clone"
	p.equal(p.status().Counts, map[schema.State]int{schema.Completed: n + typed})
}
