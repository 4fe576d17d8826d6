//go:build unix

package main

// These benchmarks time whole processes, with syncs on. Each takes its own
// samples, so run them once: -benchtime 1x.

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/ledger"
	"baton/schema"
)

var release = flag.String("release", "", "the directory of the release build to measure")

func measured(b *testing.B, files string) *project {
	if *release == "" {
		b.Fatal("give -release, as just bench does")
	}
	b.Setenv("PATH", *release+":"+os.Getenv("PATH"))
	b.ReportMetric(0, "ns/op")
	return newProject(b, files)
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds()) / 1000
}

// inTurns runs each command n times, one after the other, and returns their medians in ms.
func inTurns(n int, commands ...func(i int) *exec.Cmd) (medians []float64, _ error) {
	times := make([][]time.Duration, len(commands))
	for i := range n {
		for k, command := range commands {
			cmd := command(i)
			began := time.Now()
			if err := cmd.Run(); err != nil {
				return nil, fmt.Errorf("%v: %w", cmd.Args, err)
			}
			times[k] = append(times[k], time.Since(began))
		}
	}
	for _, t := range times {
		medians = append(medians, median(t))
	}
	return medians, nil
}

func (p *project) always(name string, args ...string) func(int) *exec.Cmd {
	return func(int) *exec.Cmd { return p.command(name, args...) }
}

// peak returns the most memory that baton takes for a command, in MB.
func (p *project) peak(args string) (mb float64) {
	_, _ = fmt.Sscan(p.sh("/usr/bin/time -f %M baton "+args+" 2>&1 >/dev/null"), &mb)
	return mb / 1024
}

const chore = "Rework the handling of one more case in the payments module"

// BenchmarkPeers runs on tasks that are independent, and on chains of four in which each waits for the one before.
func BenchmarkPeers(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n, "-independent"), func(b *testing.B) { peers(b, n, 1) })
		b.Run(fmt.Sprint(n, "-chained"), func(b *testing.B) { peers(b, n, 4) })
	}
}

func peers(b *testing.B, n, chain int) {
	p := measured(b, "")
	names := []string{"baton", "taskwarrior"}
	head := func(i int) string { return fmt.Sprint(1 + i*chain) }
	claims := []func(int) *exec.Cmd{p.always("baton", "claim", "--as", "ada"), func(i int) *exec.Cmd { return p.command("task", head(i), "start") }}
	lists := []func(int) *exec.Cmd{p.always("baton", "list", "--ready"), p.always("task", "ready")}
	if n == 1000 {
		p.sh("backlog init bench --defaults --integration-mode none --check-branches false --include-remote false")
		names, lists = append(names, "backlog"), append(lists, p.always("backlog", "task", "list", "-s", "To Do", "--plain"))
		claims = append(claims, func(i int) *exec.Cmd {
			return p.command("backlog", "task", "edit", head(i), "-s", "In Progress", "-a", "ada")
		})
	}
	var tasks, pending strings.Builder
	uuid := func(i int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", i) }
	for i := 1; i <= n; i++ {
		var after, depends, dependencies string
		if (i-1)%chain > 0 {
			after, depends, dependencies = fmt.Sprintf("  - after: T%d\n", i-1), fmt.Sprintf(`dep_%s:"x" depends:"%[1]s" `, uuid(i-1)), fmt.Sprint("TASK-", i-1)
		}
		fmt.Fprintf(&tasks, "- [ ] T%d %s\n%s", i, chore, after)
		fmt.Fprintf(&pending, "[%sdescription:%q entry:\"1700000000\" status:\"pending\" uuid:%q]\n", depends, chore, uuid(i))
		if n == 1000 {
			p.write(fmt.Sprintf("backlog/tasks/task-%d - Rework.md", i),
				fmt.Sprintf("---\nid: TASK-%d\ntitle: %s\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-01'\ndependencies: [%s]\n---\n", i, chore, dependencies))
		}
	}
	p.env = append(p.env, "TASKRC="+p.home+"/rc", "TASKDATA="+p.home+"/task")
	p.write("../home/rc", "")
	p.write("../home/task/pending.data", pending.String())
	p.write("tasks.md", tasks.String())
	if ready := p.sh("task +READY count 2>/dev/null; baton list --ready | wc -l"); strings.Join(strings.Fields(ready), " ") != fmt.Sprint(n/chain, n/chain) {
		b.Fatalf("the two do not agree on what is ready: %s", ready)
	}
	p.baton("claim", "--as", "ada") // the import
	for verb, commands := range map[string][]func(int) *exec.Cmd{"claim": claims, "list": lists} {
		medians, err := inTurns(map[int]int{1000: 15, 10000: 5}[n], commands...)
		p.must(err)
		for i, name := range names {
			b.ReportMetric(medians[i], verb+"-"+name+"-ms")
		}
	}
	b.ReportMetric(max(p.peak("claim --as ada"), p.peak("list --ready")), "MB")
}

// longJournal returns a ledger of 1,000 tasks, of which 900 have been through review again and again.
func longJournal(b *testing.B, events int) *project {
	p := measured(b, bulleted(1000, chore))
	l, err := ledger.Open(b.Context(), p.dir+"/tasks.md")
	p.must(err)
	for n, seq := 0, 0; seq < max(events, 1); n++ {
		p.must(l.Update(b.Context(), func(tx *ledger.Tx) error {
			brief, err := tx.Put(schema.Brief, []byte(chore))
			work := []schema.Artifact{{Kind: schema.Report, Hash: brief.Hash}}
			for i := 0; i < 100 && events > 0 && err == nil; i++ {
				for _, e := range []schema.Event{
					{Kind: schema.Claim, Actor: "ada", Artifacts: []schema.Artifact{brief}}, {Kind: schema.Turn, Actor: "ada", Tokens: 900},
					{Kind: schema.Submit, Actor: "ada", Artifacts: work}, {Kind: schema.Reject, Actor: "ben", Items: []string{chore}}, {Kind: schema.Release, Actor: schema.Human},
				} {
					e.Task, e.Text = fmt.Sprint("T", 101+(n*100+i)%900), "because"
					if _, err = tx.Do(e); err != nil {
						break
					}
				}
			}
			seq = tx.Board.Seq
			return err
		}))
	}
	return p
}

func BenchmarkLongJournal(b *testing.B) {
	fresh, tenth, long := longJournal(b, 0), longJournal(b, 10_000), longJournal(b, 100_000)
	claim := func(p *project) func(int) *exec.Cmd {
		return func(i int) *exec.Cmd { return p.command("baton", "claim", fmt.Sprint("T", i+1), "--as", "cy") }
	}
	claims, err := inTurns(41, claim(fresh), claim(tenth), claim(long))
	long.must(err)
	audits, err := inTurns(5, tenth.always("baton", "why", "T500"), long.always("baton", "why", "T500"), tenth.always("baton", "verify"), long.always("baton", "verify"))
	long.must(err)
	for i, name := range []string{"claim-fresh", "claim-10k", "claim-100k", "why-10k", "why-100k", "verify-10k", "verify-100k"} {
		b.ReportMetric(slices.Concat(claims, audits)[i], name+"-ms")
	}
	b.ReportMetric(long.peak("verify"), "verify-100k-MB")
}

func execTasks(n int, command string) string {
	return strings.ReplaceAll(bulleted(n, "Task\n  - exec: ´"+command+"´\n  - check: ´true´"), "NAME", "$(basename $TMPDIR)")
}

func BenchmarkLatency(b *testing.B) {
	p := measured(b, strings.ReplaceAll(execTasks(21, "echo > NAME"), "- [ ] T", "- [ ] T0"))
	p.baton("run", "--workers", "2")
	var handovers, wakes []time.Duration
	lands, claims := p.events("land"), p.events("claim")
	for i := range 20 {
		handovers = append(handovers, claims[i+1].Time.Sub(lands[i].Time))
		reader := p.command("baton", "inbox", "--wait", "--as", "ada")
		out, _ := reader.StdoutPipe()
		p.must(reader.Start())
		time.Sleep(100 * time.Millisecond)
		sender, began := p.command("baton", "send", "ada", "hello", "--as", "ben"), time.Now()
		p.must(sender.Start())
		_, _ = bufio.NewReader(out).ReadString('\n')
		wakes = append(wakes, time.Since(began))
		_, _ = reader.Wait(), sender.Wait()
	}
	other := measured(b, bulleted(21, "Task"))
	claim, err := inTurns(21, other.always("baton", "claim", "--as", "ada"))
	p.must(err)
	b.ReportMetric(claim[0], "claim-ms")
	b.ReportMetric(median(handovers), "land-to-claim-ms")
	b.ReportMetric(median(wakes), "send-to-wake-ms")
}

func BenchmarkEightWorkers(b *testing.B) {
	p := measured(b, execTasks(64, "sleep 2; echo > NAME"))
	took, err := inTurns(1, p.always("baton", "run", "--workers", "8"))
	p.must(err)
	b.ReportMetric(took[0]/1000, "s")
}

func BenchmarkIdleTeam(b *testing.B) {
	p := measured(b, "")
	p.script(nil)
	team := p.start("run", "--watch", "--workers", "31")
	pids := []int{team.Process.Pid}
	time.Sleep(5 * time.Second)
	for _, m := range p.status().Members {
		pids = append(pids, m.PID)
	}
	b.ReportMetric(shareOfACore(pids), "%-of-a-core")
	most := 0.0
	for _, pid := range pids[1:] {
		mb, _ := footprint(pid)
		most = max(most, mb)
	}
	b.ReportMetric(most, "MB-each")
	b.ReportMetric(float64(len(p.asked())), "model-calls")
}

// shareOfACore watches processes for a while, and returns the percentage of one core that they and their children use.
func shareOfACore(pids []int) float64 {
	const period = 20 * time.Second
	before := cpuTime(pids)
	time.Sleep(period)
	return 100 * float64(cpuTime(pids)-before) / float64(period)
}

func cpuTime(pids []int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	for _, pid := range pids {
		threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, thread := range threads {
			var ns int64
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", pid, thread.Name()))
			_, _ = fmt.Sscan(string(stat), &ns)
			total += time.Duration(ns)
		}
		var user, system time.Duration // of the children that have ended
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if fields := strings.Fields(string(stat)); len(fields) > 16 {
			_, _ = fmt.Sscan(fields[15]+" "+fields[16], &user, &system)
		}
		total += (user + system) * tick
	}
	return total
}

// BenchmarkLargeRepository times baton's own cost for a task among 20,000 files.
func BenchmarkLargeRepository(b *testing.B) {
	p := measured(b, "")
	for i := range 20000 {
		p.write(fmt.Sprintf("src/%d/%d.txt", i/100, i), fmt.Sprintln(chore, i))
	}
	p.sh("git add -A; git -c gc.auto=0 commit -qm more; git gc -q; sleep 1; git status")
	var first, later []time.Duration
	for round := range 3 {
		took := p.timeTasks(round, 11)
		first = append(first, took[0])
		later = append(later, took[1:]...)
	}
	b.ReportMetric(median(first), "first-task-ms")
	b.ReportMetric(median(later), "later-task-ms")
}

// timeTasks runs n new tasks, and returns the time to each landing from the previous landing, or from the first claim.
func (p *project) timeTasks(round, n int) (took []time.Duration) {
	for i := range n {
		p.sh(fmt.Sprintf("baton add Task --exec 'echo > made-%d-%d' --check true", round, i))
	}
	p.baton("run")
	previous := p.events("claim")[round*n].Time
	for _, landed := range p.events("land")[round*n:] {
		took = append(took, landed.Time.Sub(previous))
		previous = landed.Time
	}
	p.equal(len(took), n)
	return took
}
