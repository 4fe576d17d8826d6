//go:build unix

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// medians runs a command in turns, with a plain shell and in a session of its own, with the caches and toolchains of this machine.
func medians(b *testing.B, shell Shell, command string, runs int) (plain, confined time.Duration) {
	var times [2][]time.Duration
	for range runs {
		began := time.Now()
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = shell.Worktree
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		times[0] = append(times[0], time.Since(began))
		began = time.Now()
		if result, err := shell.Run(b.Context(), shell.Worktree, command, ""); err != nil || result.Fault != "" {
			b.Fatal(result, err)
		}
		times[1] = append(times[1], time.Since(began))
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][runs/2], times[1][runs/2]
}

func benchmarkShell(b *testing.B) Shell {
	if _, err := Detect(); err != nil {
		b.Skip(err)
	}
	home, err := selfTestHome()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { RemoveAll(home) })
	own := filepath.Join(home, "trees", "check")
	if err := os.MkdirAll(own, 0o755); err != nil {
		b.Fatal(err)
	}
	return Shell{Policy: Policy{Worktree: own, Check: true}, Time: 10 * time.Minute}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// BenchmarkConfinement has the goal of at most 15 ms more than a plain shell.
func BenchmarkConfinement(b *testing.B) {
	shell := benchmarkShell(b)
	plain, confined := medians(b, shell, "true", 101)
	b.ReportMetric(milliseconds(confined-plain), "ms-more/first-command")
	_, end, err := shell.RunLasting(b.Context(), shell.Worktree, "true")
	if err != nil {
		b.Fatal(err)
	}
	defer end()
	plain, confined = medians(b, shell, "true", 101)
	b.ReportMetric(milliseconds(confined-plain), "ms-more/later-command")
}

// BenchmarkWarmGoCheck has the goal of at most 1.2 times the unconfined time.
func BenchmarkWarmGoCheck(b *testing.B) {
	shell := benchmarkShell(b)
	for name, text := range map[string]string{
		"go.mod":       "module shop\n\ngo 1.22\n",
		"shop_test.go": "package shop\n\nimport (\n\t\"net/http\"\n\t\"testing\"\n)\n\nfunc TestText(t *testing.T) { t.Log(http.StatusText(200)) }\n",
	} {
		if err := os.WriteFile(filepath.Join(shell.Worktree, name), []byte(text), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	plain, confined := medians(b, shell, "go vet ./... && go test -count=1 ./...", 21)
	b.ReportMetric(milliseconds(plain), "ms-unconfined")
	b.ReportMetric(confined.Seconds()/plain.Seconds(), "times-unconfined")
}
