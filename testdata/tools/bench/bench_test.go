//go:build unix

// Package bench times whole baton processes, with syncs on. Run it with: just bench
// Each benchmark takes its own samples, so it needs -benchtime 1x.
package bench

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
	"baton/testdata/tools/harness"
)

var release = flag.String("release", "", "the directory of the release build to measure")

func benchProject(b *testing.B, files string) *harness.Project {
	if *release == "" {
		b.Fatal("give -release, as just bench does")
	}
	b.Setenv("PATH", *release+":"+os.Getenv("PATH"))
	b.ReportMetric(0, "ns/op")
	return harness.New(b, files)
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

func always(p *harness.Project, name string, args ...string) func(int) *exec.Cmd {
	return func(int) *exec.Cmd { return p.Command(name, args...) }
}

// peak returns the most memory that baton takes for a command, in MB.
func peak(p *harness.Project, args string) (mb float64) {
	_, _ = fmt.Sscan(p.Sh("/usr/bin/time -f %M baton "+args+" 2>&1 >/dev/null"), &mb)
	return mb / 1024
}

const longTitle = "Rework the handling of one more case in the payments module"

// BenchmarkPeers runs on tasks that are independent, and on chains of four in which each waits for the one before.
func BenchmarkPeers(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n, "-independent"), func(b *testing.B) { peers(b, n, 1) })
		b.Run(fmt.Sprint(n, "-chained"), func(b *testing.B) { peers(b, n, 4) })
	}
}

func peers(b *testing.B, n, chain int) {
	p := benchProject(b, "")
	names := []string{"baton", "taskwarrior"}
	head := func(i int) string { return fmt.Sprint(1 + i*chain) }
	claims := []func(int) *exec.Cmd{always(p, "baton", "claim", "--as", "ada"), func(i int) *exec.Cmd { return p.Command("task", head(i), "start") }}
	lists := []func(int) *exec.Cmd{always(p, "baton", "list", "--ready"), always(p, "task", "ready")}
	if n == 1000 {
		p.Sh("backlog init bench --defaults --integration-mode none --check-branches false --include-remote false")
		names, lists = append(names, "backlog"), append(lists, always(p, "backlog", "task", "list", "-s", "To Do", "--plain"))
		claims = append(claims, func(i int) *exec.Cmd {
			return p.Command("backlog", "task", "edit", head(i), "-s", "In Progress", "-a", "ada")
		})
	}
	var tasks, pending strings.Builder
	uuid := func(i int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", i) }
	for i := 1; i <= n; i++ {
		var after, depends, dependencies string
		if (i-1)%chain > 0 {
			after, depends, dependencies = fmt.Sprintf("  - after: T%d\n", i-1), fmt.Sprintf(`dep_%s:"x" depends:"%[1]s" `, uuid(i-1)), fmt.Sprint("TASK-", i-1)
		}
		fmt.Fprintf(&tasks, "- [ ] T%d %s\n%s", i, longTitle, after)
		fmt.Fprintf(&pending, "[%sdescription:%q entry:\"1700000000\" status:\"pending\" uuid:%q]\n", depends, longTitle, uuid(i))
		if n == 1000 {
			p.Write(fmt.Sprintf("backlog/tasks/task-%d - Rework.md", i),
				fmt.Sprintf("---\nid: TASK-%d\ntitle: %s\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-01'\ndependencies: [%s]\n---\n", i, longTitle, dependencies))
		}
	}
	p.Env = append(p.Env, "TASKRC="+p.Home+"/rc", "TASKDATA="+p.Home+"/task")
	p.Write("../home/rc", "")
	p.Write("../home/task/pending.data", pending.String())
	p.Write("tasks.md", tasks.String())
	if ready := p.Sh("task +READY count 2>/dev/null; baton list --ready | wc -l"); strings.Join(strings.Fields(ready), " ") != fmt.Sprint(n/chain, n/chain) {
		b.Fatalf("the two do not agree on what is ready: %s", ready)
	}
	p.Baton("claim", "--as", "ada") // the import
	for verb, commands := range map[string][]func(int) *exec.Cmd{"claim": claims, "list": lists} {
		medians, err := inTurns(map[int]int{1000: 15, 10000: 5}[n], commands...)
		p.Must(err)
		for i, name := range names {
			b.ReportMetric(medians[i], verb+"-"+name+"-ms")
		}
	}
	b.ReportMetric(max(peak(p, "claim --as ada"), peak(p, "list --ready")), "MB")
}

// longJournal returns a ledger of 1,000 tasks, of which 900 have been through review again and again.
func longJournal(b *testing.B, events int) *harness.Project {
	p := benchProject(b, harness.Bulleted(1000, longTitle))
	l, err := ledger.Open(b.Context(), p.Dir+"/tasks.md")
	p.Must(err)
	for n, seq := 0, 0; seq < max(events, 1); n++ {
		p.Must(l.Update(b.Context(), func(tx *ledger.Tx) error {
			brief, err := tx.Put(schema.Brief, []byte(longTitle))
			work := []schema.Artifact{{Kind: schema.Report, Hash: brief.Hash}}
			for i := 0; i < 100 && events > 0 && err == nil; i++ {
				for _, e := range []schema.Event{
					{Kind: schema.Claim, Actor: "ada", Artifacts: []schema.Artifact{brief}}, {Kind: schema.Turn, Actor: "ada", Tokens: 900},
					{Kind: schema.Submit, Actor: "ada", Artifacts: work}, {Kind: schema.Reject, Actor: "ben", Items: []string{longTitle}}, {Kind: schema.Release, Actor: schema.Human},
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
	claim := func(p *harness.Project) func(int) *exec.Cmd {
		return func(i int) *exec.Cmd { return p.Command("baton", "claim", fmt.Sprint("T", i+1), "--as", "cy") }
	}
	claims, err := inTurns(41, claim(fresh), claim(tenth), claim(long))
	long.Must(err)
	audits, err := inTurns(5, always(tenth, "baton", "why", "T500"), always(long, "baton", "why", "T500"), always(tenth, "baton", "verify"), always(long, "baton", "verify"))
	long.Must(err)
	for i, name := range []string{"claim-fresh", "claim-10k", "claim-100k", "why-10k", "why-100k", "verify-10k", "verify-100k"} {
		b.ReportMetric(slices.Concat(claims, audits)[i], name+"-ms")
	}
	b.ReportMetric(peak(long, "verify"), "verify-100k-MB")
}

func execTasks(n int, command string) string {
	return strings.ReplaceAll(harness.Bulleted(n, "Task\n  - exec: ´"+command+"´\n  - check: ´true´"), "NAME", "$(basename $TMPDIR)")
}

func BenchmarkLatency(b *testing.B) {
	p := benchProject(b, strings.ReplaceAll(execTasks(21, "echo > NAME"), "- [ ] T", "- [ ] T0"))
	p.Baton("run", "--workers", "2")
	var handovers, wakes []time.Duration
	lands, claims := p.Events("land"), p.Events("claim")
	for i := range 20 {
		handovers = append(handovers, claims[i+1].Time.Sub(lands[i].Time))
		reader := p.Command("baton", "inbox", "--wait", "--as", "ada")
		out, _ := reader.StdoutPipe()
		p.Must(reader.Start())
		time.Sleep(100 * time.Millisecond)
		sender, began := p.Command("baton", "send", "ada", "hello", "--as", "ben"), time.Now()
		p.Must(sender.Start())
		_, _ = bufio.NewReader(out).ReadString('\n')
		wakes = append(wakes, time.Since(began))
		_, _ = reader.Wait(), sender.Wait()
	}
	other := benchProject(b, harness.Bulleted(21, "Task"))
	claim, err := inTurns(21, always(other, "baton", "claim", "--as", "ada"))
	p.Must(err)
	b.ReportMetric(claim[0], "claim-ms")
	b.ReportMetric(median(handovers), "land-to-claim-ms")
	b.ReportMetric(median(wakes), "send-to-wake-ms")
}

func BenchmarkEightWorkers(b *testing.B) {
	p := benchProject(b, execTasks(64, "sleep 2; echo > NAME"))
	took, err := inTurns(1, always(p, "baton", "run", "--workers", "8"))
	p.Must(err)
	b.ReportMetric(took[0]/1000, "s")
}

func BenchmarkIdleTeam(b *testing.B) {
	p := benchProject(b, "")
	p.Script(nil)
	team := p.Start("run", "--watch", "--workers", "31")
	pids := []int{team.Process.Pid}
	time.Sleep(5 * time.Second)
	for _, m := range p.Status().Members {
		pids = append(pids, m.PID)
	}
	b.ReportMetric(shareOfACore(pids), "%-of-a-core")
	most := 0.0
	for _, pid := range pids[1:] {
		mb, _ := harness.Footprint(pid)
		most = max(most, mb)
	}
	b.ReportMetric(most, "MB-each")
	b.ReportMetric(float64(len(p.Asked())), "model-calls")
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
	p := benchProject(b, "")
	for i := range 20000 {
		p.Write(fmt.Sprintf("src/%d/%d.txt", i/100, i), fmt.Sprintln(longTitle, i))
	}
	p.Sh("git add -A; git -c gc.auto=0 commit -qm more; git gc -q; sleep 1; git status")
	var first, later []time.Duration
	for round := range 3 {
		took := timeTasks(p, round, 11)
		first = append(first, took[0])
		later = append(later, took[1:]...)
	}
	b.ReportMetric(median(first), "first-task-ms")
	b.ReportMetric(median(later), "later-task-ms")
}

// timeTasks runs n new tasks, and returns the time to each landing from the previous landing, or from the first claim.
func timeTasks(p *harness.Project, round, n int) (took []time.Duration) {
	for i := range n {
		p.Sh(fmt.Sprintf("baton add Task --exec 'echo > made-%d-%d' --check true", round, i))
	}
	p.Baton("run")
	previous := p.Events("claim")[round*n].Time
	for _, landed := range p.Events("land")[round*n:] {
		took = append(took, landed.Time.Sub(previous))
		previous = landed.Time
	}
	p.Equal(len(took), n)
	return took
}
