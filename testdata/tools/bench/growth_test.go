//go:build unix

package bench

// These benchmarks measure how baton grows with its input. They count CPU time, so a busy machine matters less.

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"baton/testdata/tools/harness"
)

// numbered joins n copies of a format, whose arguments are the copy's number and the one before.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := 2; i <= n+1; i++ {
		text.WriteString(strings.NewReplacer("{n}", fmt.Sprint(i), "{before}", fmt.Sprint(i-1)).Replace(format))
	}
	return text.String()
}

// shapes holds what is repeated under a first task, T1, for each way in which a file can be large.
var shapes = []struct{ name, unit string }{
	{"tasks", "- [ ] T{n} c\n"},
	{"untitled", "- [ ] the same title\n"},
	{"children", "  - [ ] T{n} c\n"},
	{"groups", "- [ ] {n}. c\n  - [ ] {n}.1 d\n"},
	{"lines", "  line {n}\n"},
	{"bullets", "  - bullet {n}\n"},
	{"notes", "  - note: {n}\n"},
	{"unknown", "- [ ] T{n} c\n  - after: X{n}\n"},
	{"chain", "- [ ] T{n} c\n  - after: T{before}\n"},
	{"numbered", "1. [ ] T{n} c\n"},
	{"own-files", "- [ ] T{n} c\n  - files: `f{n}.go`\n"},
	{"same-files", "- [ ] T{n} c\n  - files: `src/**`\n"},
	{"headings", "### Task {n}: c\n- [ ] a step\n"},
}

// firstOf returns T1, in the form of the tasks in a text.
func firstOf(text string) string {
	if strings.HasPrefix(text, "#") {
		return "### Task 1: G\n"
	}
	return "- [ ] T1 G\n"
}

const exitUsage = 2

// A cost is what one command takes.
type cost struct{ seconds, megabytes float64 }

// costOf runs baton, which may refuse or find fault, and must not fail.
func costOf(p *harness.Project, args string) cost {
	p.Helper()
	cmd := p.Command("/usr/bin/time", append([]string{"-o", p.Home + "/peak", "-qf", "%M", "baton"}, strings.Fields(args)...)...)
	if code := harness.ExitCode(cmd.Run()); code != 0 && (code != exitUsage || args != "lint") {
		p.Fatalf("baton %s: exit code %d", args, code)
	}
	var kilobytes float64
	_, err := fmt.Sscan(p.Read("../home/peak"), &kilobytes)
	p.Must(err)
	return cost{(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), kilobytes / 1024}
}

// costs takes a file through a ledger's life, and returns what each step took.
func costs(b *testing.B, text string) map[string]cost {
	p := benchProject(b, firstOf(text)+text)
	all := map[string]cost{}
	for _, args := range []string{"list", "lint", "run --dry-run", "add first", "claim --as ada", "status", "list --json", "show T1", "log", "verify"} {
		all[args] = costOf(p, args)
	}
	const takeIn = "send human x --as bob"
	written := p.Read("tasks.md")
	for _, edit := range []struct{ name, text string }{
		{"an edit of each", strings.NewReplacer(" c\n", " e\n", "line ", "row ", "bullet ", "dot ", "note: ", "note: n").Replace(written)},
		{"a deletion of all", firstOf(text) + "\n" + written[strings.LastIndex(written, "<!--"):]},
		{"its undoing", written},
	} {
		p.Write("tasks.md", edit.text)
		all[edit.name] = costOf(p, takeIn)
	}
	return all
}

// BenchmarkGrowth reports, for each shape, the worst ratio of any command between 20,000 and 2,000 of it. The goal is at most 12.
func BenchmarkGrowth(b *testing.B) {
	const few = 2000
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			small, large := costs(b, numbered(few, shape.unit)), costs(b, numbered(10*few, shape.unit))
			var worst cost
			var over []string
			for step, c := range large {
				ratio := cost{c.seconds / small[step].seconds, c.megabytes / small[step].megabytes}
				worst = cost{max(worst.seconds, ratio.seconds), max(worst.megabytes, ratio.megabytes)}
				if max(ratio.seconds, ratio.megabytes) > 12 {
					over = append(over, fmt.Sprintf("%s: %.1f× the time (%.2f s), %.1f× the memory", step, ratio.seconds, c.seconds, ratio.megabytes))
				}
			}
			b.ReportMetric(worst.seconds, "time-ratio")
			b.ReportMetric(worst.megabytes, "memory-ratio")
			if slices.Sort(over); len(over) > 0 {
				b.Log("misses the goal in\n" + strings.Join(over, "\n"))
			}
		})
	}
}

// BenchmarkSmallSaves reports the state after 500 saves of a 200 KB file, and what a run then takes. The goal is under 10 MB.
func BenchmarkSmallSaves(b *testing.B) {
	p := benchProject(b, numbered(1000, "- [x] T{n} "+strings.Repeat(longTitle+" {n}. ", 3)+"\n"))
	for i := range 500 {
		p.Edit(fmt.Sprintf("] T%d ", 2*i+2), fmt.Sprintf("] T%d x", 2*i+2))
		p.Baton("send", "human", "x", "--as", "bob")
	}
	p.Equal(len(p.Events("save")), 500)
	megabytes := func(path string) (n float64) {
		_, err := fmt.Sscan(p.Sh("du -sk "+path), &n)
		p.Must(err)
		return math.Round(n*1024/1e4) / 100
	}
	b.ReportMetric(megabytes("tasks.md"), "file-MB")
	b.ReportMetric(megabytes(".git/baton/tasks.md"), "state-MB")
	b.ReportMetric(costOf(p, "run").megabytes, "run-MB")
	b.ReportMetric(megabytes(".git/objects"), "record-MB")
	p.Baton("verify")
}

// BenchmarkLimits reports what it takes to refuse a file past the limits, and to list the largest ones within them.
func BenchmarkLimits(b *testing.B) {
	for _, file := range []struct{ name, text, says string }{
		{"7000000-lines", strings.Repeat("a\n", 7_000_000), "limit of 500,000 lines"},
		{"499000-lines", strings.Repeat("a\n", 499_000), "T1"},
		{"499000-bullets", strings.Repeat("  - a\n", 499_000), "T1"},
		{"99000-tasks", numbered(99_000, "- [ ] T{n} c\n"), "T99001"},
	} {
		b.Run(file.name, func(b *testing.B) {
			p := benchProject(b, "")
			p.Must(os.WriteFile(p.Dir+"/tasks.md", []byte("- [ ] T1 x\n\n"+file.text), 0o644))
			out := p.Sh("ulimit -v 3000000; /usr/bin/time -o ../home/cost -qf '%U %S %M' baton list 2>&1 | tail -1")
			p.Holds(out, file.says)
			var user, system, kilobytes float64
			_, err := fmt.Sscan(p.Read("../home/cost"), &user, &system, &kilobytes)
			p.Must(err)
			b.ReportMetric(user+system, "CPU-s")
			b.ReportMetric(kilobytes/1024, "MB")
		})
	}
}
