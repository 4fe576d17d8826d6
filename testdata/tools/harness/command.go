//go:build unix

package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// ExitCode returns a command's exit code: -1 if a signal ended the command, and -2 if it did not start.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -2
	}
	return 0
}

// Command prepares a command in the repository.
func (p *Project) Command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), *Patience)
	p.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.Dir, slices.Clone(p.Env), time.Second
	return cmd
}

// Sh runs a shell script, which must succeed, and returns its trimmed output.
func (p *Project) Sh(script string) string {
	p.Helper()
	out, err := p.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Exits runs baton, which must end with that code, and returns all that it printed.
func (p *Project) Exits(code int, args ...string) string {
	p.Helper()
	out, err := p.Command("baton", args...).CombinedOutput()
	if ExitCode(err) != code {
		p.Fatalf("baton %s: %v, want exit code %d\n%s\n%s", strings.Join(args, " "), err, code, out, p.Describe())
	}
	return string(out)
}

// Baton runs baton, which must succeed, and returns its output.
func (p *Project) Baton(args ...string) string {
	p.Helper()
	return p.Exits(0, args...)
}

// Run runs the team to an end with that code, after which the record must verify.
func (p *Project) Run(code int, args ...string) string {
	p.Helper()
	out := p.Exits(code, append([]string{"run"}, args...)...)
	p.Baton("verify")
	return out
}

// A Process is baton in the background.
type Process struct {
	*exec.Cmd
	p   *Project
	Out bytes.Buffer
}

// Start starts baton, and interrupts it when the test ends.
func (p *Project) Start(args ...string) *Process {
	proc := &Process{Cmd: p.Command("baton", args...), p: p}
	proc.Stdout, proc.Stderr = &proc.Out, &proc.Out
	p.Must(proc.Start())
	p.Cleanup(func() {
		_ = proc.Process.Signal(os.Interrupt)
		_ = proc.Wait()
	})
	return proc
}

// Ends waits for the process, which must end with that code, and returns its output.
func (proc *Process) Ends(code int) string {
	proc.p.Helper()
	if err := proc.Wait(); ExitCode(err) != code {
		proc.p.Fatalf("%v: %v, want exit code %d\n%s", proc.Args, err, code, &proc.Out)
	}
	return proc.Out.String()
}

// Footprint returns a process's memory in MB and its descriptors, on Linux.
func Footprint(pid int) (mb float64, descriptors int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rss, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(rss, &mb)
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return mb / 1024, len(open)
}
