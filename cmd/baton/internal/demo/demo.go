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

	"baton/teammate/model/scripted"
	"baton/teammate/sandbox"
	"baton/teammate/setup"
	"baton/teammate/tasks"
)

//go:embed repo.txt
var repo string

// Demo is a scratch repository, and the scripted model if there is one.
type Demo struct {
	Dir        string
	server     *scripted.Server
	unconfined bool // this machine has no sandbox
}

// Prepare makes the repository and enters it. The model is scripted if that is asked for,
// or if no model is named and either no model is running or there is no sandbox.
func Prepare(ctx context.Context, script, named bool) (*Demo, error) {
	dir, err := os.MkdirTemp("", "baton-demo-")
	if err != nil {
		return nil, err
	}
	d := &Demo{Dir: dir}
	if err := d.makeRepository(ctx); err != nil {
		return nil, fmt.Errorf("making the demo's repository: %w", err)
	}
	if _, err := sandbox.Detect(); err != nil && !named {
		d.unconfined = true // the scripted commands are baton's own, so they need no sandbox
		if err := os.Setenv("BATON_SANDBOX", "off"); err != nil {
			return nil, err
		}
	}
	if !script && !d.unconfined {
		hasModel, err := d.hasModel(ctx, named)
		if hasModel || err != nil {
			return d, err
		}
	}
	d.server, err = scripted.Serve(reply)
	if err != nil {
		return nil, err
	}
	return d, os.Setenv("OLLAMA_HOST", d.server.URL)
}

// firstCommit keeps the user's own hooks and signing out of the repository.
const firstCommit = `set -e
git init -q -b main
git config user.name demo
git config user.email demo@baton.invalid
git config core.hooksPath .git/hooks
git config commit.gpgsign false
git add -A
git commit -qm "Start the payments module"`

func (d *Demo) makeRepository(ctx context.Context) error {
	check := "go test ./..."
	if !hasGo() {
		check = "git diff --check HEAD"
	}
	archive := strings.Replace(repo, `"CHECK"`, `"`+check+`"`, 1)
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		return err
	}
	if err := os.CopyFS(d.Dir, files); err != nil {
		return err
	}
	if err := os.Chdir(d.Dir); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "sh", "-c", firstCommit).CombinedOutput(); err != nil {
		return fmt.Errorf("the demo needs sh and git: %s (%w)", out, err)
	}
	return nil
}

func hasGo() bool {
	_, err := exec.LookPath("go")
	return err == nil
}

// hasModel reports whether a real model is named, or is running.
func (d *Demo) hasModel(ctx context.Context, named bool) (bool, error) {
	if named {
		return true, nil
	}
	service, _, err := tasks.Open(ctx, d.Ledger(), "")
	if err != nil {
		return false, err
	}
	answers := func(found setup.Diagnosis) bool { return found.Topic == "model" && found.Level == setup.OK }
	return slices.ContainsFunc(setup.Doctor(ctx, service), answers), nil
}

// Close stops the scripted model. The repository stays, to be looked at.
func (d *Demo) Close() {
	if d.server != nil {
		_ = d.server.Close() // the process is about to exit
	}
}

// Ledger returns the path of the repository's tasks.md.
func (d *Demo) Ledger() string { return filepath.Join(d.Dir, "tasks.md") }

// Introduction says what is about to happen, and how much of it is real.
func (d *Demo) Introduction() string {
	model := "Your local model does the work, so the results may vary. Use --scripted for fixed replies."
	if d.server != nil {
		model = "The model's replies are scripted, and served over Ollama's API on loopback."
	}
	if d.unconfined {
		model += " This machine has no sandbox, so the script's commands run without one."
	}
	return "Two coders and a reviewer take on three tasks in " + d.Dir + ".\n" +
		model + "\n" +
		"The processes, locks, git and checks are real.\n"
}

// Subject returns the line that computes the fee, or its task if it has not landed.
func (d *Demo) Subject() string {
	source, _ := os.ReadFile(filepath.Join(d.Dir, "pay", "fee.go")) // the file is missing if the task has not landed
	lastReturn := strings.LastIndex(string(source), "return ")
	if lastReturn < 0 {
		return feeTask
	}
	line := 1 + strings.Count(string(source[:lastReturn]), "\n")
	return fmt.Sprint("pay/fee.go:", line)
}
