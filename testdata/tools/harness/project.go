//go:build unix

// Package harness runs baton in a scratch git repository, for the end-to-end tests, the benchmarks and the eval.
// It runs the baton that is on the PATH.
package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"
)

// A Project is a git repository with a ledger, and perhaps a scripted model.
type Project struct {
	testing.TB
	Dir, Home string
	Env       []string

	log *requestLog
}

// New commits tasks.md, and the files that follow it as in a txtar archive.
func New(t testing.TB, files string) *Project {
	t.Helper()
	return NewIn(t, t.TempDir(), files)
}

// NewIn is New with the repository and the home directory under root.
func NewIn(t testing.TB, root, files string) *Project {
	t.Helper()
	root, err := filepath.EvalSymlinks(root)
	p := &Project{TB: t, Dir: filepath.Join(root, "repo"), Home: filepath.Join(root, "home"), log: &requestLog{}}
	p.Must(errors.Join(err, os.Mkdir(p.Home, 0o755)))
	p.Env = Environment(p.Home)
	archive := txtar.Parse([]byte(strings.ReplaceAll(files, "´", "`")))
	p.Write("tasks.md", string(archive.Comment))
	for _, f := range archive.Files {
		p.Write(f.Name, string(f.Data))
	}
	p.Sh("git init -q && git add -A && git -c maintenance.auto=false commit -qm start")
	return p
}

// Must fails the test on an error.
func (p *Project) Must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// Write writes a file, and creates its directory.
func (p *Project) Write(name, text string) {
	path := filepath.Join(p.Dir, name)
	p.Must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

// Read returns a file's text. The file must exist.
func (p *Project) Read(name string) string {
	p.Helper()
	data, err := os.ReadFile(filepath.Join(p.Dir, name))
	p.Must(err)
	return string(data)
}

// Exists reports whether a file exists.
func (p *Project) Exists(name string) bool {
	p.Helper()
	_, err := os.Lstat(filepath.Join(p.Dir, name))
	if errors.Is(err, os.ErrNotExist) {
		return false
	}
	p.Must(err)
	return true
}

// Edit saves tasks.md with one piece replaced.
func (p *Project) Edit(old, with string) {
	p.Helper()
	text := p.Read("tasks.md")
	p.Holds(text, old)
	p.Write("tasks.md", strings.Replace(text, old, with, 1))
}

// Describe returns the log and the task file, for the message of a test that has already failed.
func (p *Project) Describe() string {
	out, _ := p.Command("sh", "-c", "baton log; cat tasks.md").CombinedOutput() // any error is part of the output
	return string(out)
}

// Eventually waits for something that must come, however slow the machine is.
func (p *Project) Eventually(what string, ok func() bool) {
	p.Helper()
	deadline := time.Now().Add(*Patience / 2)
	for pause := 10 * time.Millisecond; !ok(); pause = min(2*pause, 100*time.Millisecond) { // most polls start a process
		if time.Now().After(deadline) {
			p.Fatalf("timed out waiting until %s\n%s", what, p.Describe())
		}
		time.Sleep(pause)
	}
}

// Holds checks that text has each part, and lacks each that starts with "!".
func (p *Project) Holds(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); ok == strings.Contains(text, absent) {
			p.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// Equal checks that two values have the same type and the same contents.
func (p *Project) Equal(got, want any) {
	p.Helper()
	if !reflect.DeepEqual(got, want) {
		p.Fatalf("got %#v (%[1]T), want %#v (%[2]T)\n%s", got, want, p.Describe())
	}
}

// Bulleted returns a task file with n tasks, T1 to Tn.
func Bulleted(n int, format string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, "- [ ] T%d "+format+"\n", i)
	}
	return text.String()
}

// Machine returns an empty directory with its own home directory, and the project's model.
func (p *Project) Machine(name string) *Project {
	other := *p
	root := filepath.Join(filepath.Dir(p.Dir), name)
	other.Dir, other.Home = filepath.Join(root, "work"), filepath.Join(root, "home")
	p.Must(os.MkdirAll(other.Dir, 0o755))
	p.Must(os.MkdirAll(other.Home, 0o755))
	other.Env = append(slices.Clone(p.Env), "HOME="+other.Home)
	return &other
}

// EachLandedOnce verifies the record, and checks that each task has one commit and one file.
func (p *Project) EachLandedOnce(tasks int) {
	p.Helper()
	p.Baton("verify")
	for _, list := range []string{"git log --format=%s --grep Baton-Task | sort -u", "git rev-list --grep Baton-Task HEAD", "git ls-files 'T*.txt'"} {
		p.Equal(p.Sh(list+" | wc -l"), fmt.Sprint(tasks))
	}
}
