// Package sandbox runs a teammate's commands, confined by the operating system
// and in a process group that cannot outlive its starter.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Policy is what a command may do. Paths may start with "~/".
type Policy struct {
	Off     bool     // confine nothing
	Write   []string // besides a private temp folder and the build caches
	Protect []string // never writable, even under a cache; Own is exempt
	Own     string   // the worktree
	Hide    []string // unreadable, besides the credential folders
	Reveal  []string // readable after all
	Veil    []string // unreadable too, but for what Unveil, Reveal and Write name in them
	Unveil  []string
	Offline bool
	Env     []string // more variables: NAME to pass one on, NAME=value to set it
}

var credentials = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials", ".npmrc", ".pypirc", ".password-store",
	".cargo/credentials", ".cargo/credentials.toml", ".config/gcloud", ".config/gh", ".config/git/credentials", ".local/share/keyrings",
	".claude", ".claude.json", ".codex", ".gemini", ".qwen", ".local/share/opencode", ".ollama/id_ed25519", ".cache/huggingface/token",
	"Library/Keychains",
}

// movedCredentials lists the credentials that the person keeps elsewhere, by their tools' variables.
func movedCredentials() (paths []string) {
	for _, name := range strings.Fields("CLAUDE_CONFIG_DIR CODEX_HOME QWEN_HOME GH_CONFIG_DIR GNUPGHOME DOCKER_CONFIG AWS_SHARED_CREDENTIALS_FILE") {
		if path := os.Getenv(name); filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// within reports whether path is dir, or lies under it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// expand makes paths absolute and real, and drops those that cannot be.
func expand(paths []string) (out []string) {
	home, _ := os.UserHomeDir()
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(home, rest)
		}
		if real, err := filepath.EvalSymlinks(path); err == nil {
			path = real
		}
		if filepath.IsAbs(path) {
			out = append(out, filepath.Clean(path))
		}
	}
	return out
}

// grant is a policy as the operating system is told it.
type grant struct {
	Own, Write, Protect, Hide []string
	Veil, Unveil              []string
	Offline                   bool
}

func (p Policy) grant(temp string) grant {
	hide := slices.Clone(p.Hide)
	for _, name := range credentials {
		hide = append(hide, "~/"+name)
	}
	hide = append(hide, movedCredentials()...)
	open := expand(slices.Concat(p.Reveal, p.Write))
	g := grant{Own: expand([]string{p.Own, temp}), Offline: p.Offline}
	g.Hide = slices.DeleteFunc(expand(hide), func(path string) bool { return slices.Contains(open, path) })
	g.Write = slices.Concat(expand(p.Write), Caches(p.Own))
	g.Protect = slices.Concat(expand(p.Protect), g.Hide)
	if len(p.Veil) > 0 {
		g.Veil = expand(p.Veil)
		g.Unveil = slices.Concat(p.Unveil, open)
	}
	return g
}

func (p Policy) environment(temp string) (env []string) {
	env = toolVariables(temp)
	for _, name := range p.Env {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		} else if strings.Contains(name, "=") {
			env = append(env, name)
		}
	}
	return append(env, "TMPDIR="+temp, "PYTHONDONTWRITEBYTECODE=1", "GIT_OPTIONAL_LOCKS=0")
}

// Process is a command in its own process group.
type Process struct {
	*exec.Cmd
	Temp string // its private folder

	lifeline *os.File // when this closes, the group is killed
	once     sync.Once
}

// guard starts a watcher that kills the group when descriptor 3 closes, as it
// does when baton dies, however it dies. Then it becomes the command.
const guard = `{ { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 </dev/null & } ; exec "$@" 3<&-`

// Prepare makes the process for a shell command in dir, without starting it.
// The caller must call [Process.End].
func (p Policy) Prepare(dir, command string) (*Process, error) {
	temp, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return nil, err
	}
	argv := []string{"sh", "-c", command}
	env := p.environment(temp)
	if !p.Off && Available() == nil {
		argv, env, err = confine(p.grant(temp), argv, env)
	}
	proc := &Process{Cmd: exec.Command("sh", append([]string{"-c", guard, "sh"}, argv...)...), Temp: temp}
	proc.Dir = dir
	proc.Env = env
	proc.WaitDelay = 200 * time.Millisecond
	Isolate(proc.Cmd)
	if err != nil {
		proc.End()
	}
	return proc, err
}

// Start starts the process.
func (p *Process) Start() error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	p.ExtraFiles = []*os.File{r}
	p.lifeline = w
	return p.Cmd.Start()
}

// End kills all that the command started, and removes its private folder.
func (p *Process) End() {
	p.once.Do(func() {
		if p.Process != nil {
			Kill(p.Process.Pid)
			Sweep("TMPDIR=" + p.Temp)
		}
		_ = p.lifeline.Close()
		RemoveAll(p.Temp)
	})
}

// RemoveAll removes a folder, even if a command has made parts of it read-only.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, e os.DirEntry, _ error) error {
		if e != nil && e.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

// Result is how a command ended.
type Result struct {
	Output string // both streams; the middle of a long one is left out
	Fault  string // why it failed; "" if it exited 0

	ExitCode int  // -1 if it was stopped or killed
	TimedOut bool // it was stopped at the time limit
}

// Wait runs the process to its end, within limits on time and output. An error
// means that it could not be run, or that ctx ended.
func (p *Process) Wait(ctx context.Context, limit time.Duration, maxOutput int) (Result, error) {
	defer p.End()
	return p.await(ctx, limit, maxOutput)
}

// await is [Process.Wait], and leaves alone what the process has started.
func (p *Process) await(ctx context.Context, limit time.Duration, maxOutput int) (Result, error) {
	run, stop := context.WithTimeoutCause(ctx, limit, fmt.Errorf("stopped at the time limit of %s", limit))
	defer stop()
	run, flood := context.WithCancelCause(run)
	defer flood(nil)
	out := &Capture{Limit: maxOutput, Full: func() { flood(fmt.Errorf("stopped at the output limit of %d bytes", maxOutput)) }}
	drain, err := p.startInto(out)
	if err != nil {
		return Result{}, err
	}
	defer context.AfterFunc(run, func() { Kill(p.Process.Pid) })()
	err = p.Cmd.Wait()
	drain()
	result := Result{Output: out.String(), ExitCode: p.ProcessState.ExitCode()}
	switch {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case run.Err() != nil:
		result.Fault = context.Cause(run).Error()
		result.TimedOut = errors.Is(run.Err(), context.DeadlineExceeded)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		result.Fault = err.Error()
	}
	return result, nil
}

// Capture keeps the start and the end of what is written to it.
type Capture struct {
	Limit int
	Full  func() // called once more than Limit bytes have come, if Limit is set

	mu         sync.Mutex
	head, tail []byte
	total      int
}

const kept = 32 << 10

func (c *Capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := min(len(data), kept-len(c.head))
	c.head = append(c.head, data[:n]...)
	c.tail = append(c.tail, data[n:]...)
	if extra := len(c.tail) - kept; extra > 0 {
		c.tail = c.tail[:copy(c.tail, c.tail[extra:])]
	}
	c.total += len(data)
	if c.Limit > 0 && c.total > c.Limit {
		c.Full()
	}
	return len(data), nil
}

func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	gap := ""
	if missing := c.total - len(c.head) - len(c.tail); missing > 0 {
		gap = fmt.Sprintf("\n[… %d bytes left out …]\n", missing)
	}
	return strings.ToValidUTF8(string(c.head)+gap+string(c.tail), "\ufffd")
}
