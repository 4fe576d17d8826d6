//go:build unix

package main

import (
	"fmt"
	"testing"
	"time"
)

// timeTeam returns how long n tasks take with turns of a second and a check of three, and how many land.
// Each author writes its file, and a test of it, in one turn.
func timeTeam(b *testing.B, n, workers int, clash string) (seconds float64, landed int) {
	check := "sleep 3; for t in tests/*; do sh $t || exit; done; " + clash
	p := measured(b, bulleted(n, "Task")+"-- tests/none --\n"+teamFile("checks: ['"+check+"']"))
	p.scriptAll(func(r request) reply {
		time.Sleep(time.Second)
		if r.Reviewing() {
			return approval(r)
		}
		return r.Steps(shell(fmt.Sprintf("touch %s; echo test -e %[1]s > tests/%[1]s", r.Task())), done)
	})
	began := time.Now()
	_ = p.command("baton", "run", "--workers", fmt.Sprint(workers)).Run() // what has landed tells how it went
	return time.Since(began).Seconds(), len(p.events("land"))
}

// BenchmarkQueue times 32 independent tasks on 16 authors against one task.
func BenchmarkQueue(b *testing.B) {
	alone, _ := timeTeam(b, 1, 1, "true")
	all, landed := timeTeam(b, 32, 16, "true")
	broken, survived := timeTeam(b, 32, 16, "test ! -e T19 -o ! -e T20")
	b.ReportMetric(alone, "one-s")
	b.ReportMetric(all/alone, "32-ratio")
	b.ReportMetric(float64(landed), "landed")
	b.ReportMetric(broken/alone, "broken-ratio")
	b.ReportMetric(float64(survived), "broken-landed")
}

// BenchmarkTeamCPU reports the CPU time of 24 tasks on 4 workers, with a model that answers at once.
func BenchmarkTeamCPU(b *testing.B) {
	var spent []time.Duration
	for range 3 {
		p := measured(b, bulleted(24, "Task"))
		p.script(diligent)
		run := p.command("baton", "run", "--workers", "4")
		p.must(run.Run())
		spent = append(spent, run.ProcessState.UserTime()+run.ProcessState.SystemTime())
	}
	b.ReportMetric(median(spent), "cpu-ms")
}

// BenchmarkIdleWithBranches watches a team while 20 branches wait for a merge, after commits that touch all their files.
func BenchmarkIdleWithBranches(b *testing.B) {
	p := measured(b, "-- .baton/team.yaml --\nland: branch\n")
	for i := range 20 {
		p.baton("add", "Task", "--exec", fmt.Sprint("echo > f", i), "--check", "true")
	}
	p.script(nil)
	p.exits(4, "run")
	p.sh("for n in 1 2 3 4 5; do for i in $(seq 0 19); do echo $n > f$i; done; git add f*; git commit -qm other; done")
	team := p.start("run", "--watch")
	time.Sleep(8 * time.Second)
	pids := []int{team.Process.Pid}
	for _, m := range p.status().Members {
		pids = append(pids, m.PID)
	}
	b.ReportMetric(shareOfACore(pids), "%-of-a-core")
}
