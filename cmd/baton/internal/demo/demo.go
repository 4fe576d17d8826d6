// Package demo makes a scratch repository with a small payments module, for a
// real team to work on.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"baton/cmd/baton/internal/scripted"
	"baton/teammate"
)

//go:embed repo.txt
var repo string

// Demo is a scratch repository, and the scripted model if there is one.
type Demo struct {
	Dir    string
	server *scripted.Server
}

// Prepare makes the repository and enters it. The model is scripted if that is
// asked for, or if none is named and none is running.
func Prepare(ctx context.Context, script, named bool) (*Demo, error) {
	dir, err := os.MkdirTemp("", "baton-demo-")
	if err != nil {
		return nil, err
	}
	check := "go test ./..."
	if _, err := exec.LookPath("go"); err != nil {
		check = "git diff --check HEAD"
	}
	files, err := txtar.FS(txtar.Parse([]byte(strings.Replace(repo, `"CHECK"`, `"`+check+`"`, 1))))
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		return nil, err
	}
	const start = `git init -q -b main && git config user.name demo && git config user.email demo@baton.invalid && git config core.hooksPath .git/hooks &&
		git add -A && git -c commit.gpgsign=false commit -qm "Start the payments module"`
	if out, err := exec.CommandContext(ctx, "sh", "-c", start).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the demo needs sh and git: %s (%w)", out, err)
	}
	d := &Demo{Dir: dir}
	if named && !script {
		return d, nil
	}
	seat, err := teammate.Open(d.Ledger(), "")
	if err != nil {
		return nil, err
	}
	if !script && slices.ContainsFunc(seat.Doctor(ctx), func(d teammate.Diagnosis) bool { return d.Topic == "model" && d.Level == "ok" }) {
		return d, nil
	}
	if d.server, err = scripted.Serve(play); err != nil {
		return nil, err
	}
	return d, os.Setenv("OLLAMA_HOST", d.server.URL)
}

// Close stops the scripted model. The repository stays, to be looked at.
func (d *Demo) Close() {
	if d.server != nil {
		_ = d.server.Close()
	}
}

// Ledger returns the path of the repository's tasks.md.
func (d *Demo) Ledger() string { return filepath.Join(d.Dir, "tasks.md") }

// Introduction says what is about to happen, and how much of it is real.
func (d *Demo) Introduction() string {
	model := "Your local model does the work, so the story may go another way; --scripted tells the set one."
	if d.server != nil {
		model = "The model's replies are scripted, and served over Ollama's API on loopback."
	}
	return fmt.Sprintf("Two coders and a reviewer take on three tasks in %s.\n%s\nThe processes, locks, git and checks are real.\n", d.Dir, model)
}

// Subject returns the line that works out the fee, or its task if it has not landed.
func (d *Demo) Subject() string {
	source, _ := os.ReadFile(filepath.Join(d.Dir, "pay", "fee.go"))
	if at := strings.LastIndex(string(source), "return "); at >= 0 {
		return fmt.Sprint("pay/fee.go:", 1+strings.Count(string(source[:at]), "\n"))
	}
	return "T2"
}
