package joined

// This file keeps the directory that a machine joins from.

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/cluster/remote"
	"baton/teammate/config"
	"baton/teammate/sandbox"
	"baton/teammate/secret"
	"baton/teammate/workspace"
)

// A directory holds the machine's settings, the files that copy names, and all that baton keeps there.
type directory struct {
	root, state string
	team        *config.Settings
	repo        *git.Repo
	worktrees   workspace.Manager
	secret      string
	mark        string // a variable of every command that this process starts
	unlock      func()
}

func openDirectory() (*directory, error) {
	root, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("finding the current directory: %w", err)
	}
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	if disk.Exists(filepath.Join(root, ".git")) {
		return nil, schema.Refuse(schema.BadInput, "join from an empty directory: the hub sends the code", "%s is a git repository", root)
	}
	kept := filepath.Join(root, ".baton", "joined")
	d := &directory{root: root, state: filepath.Join(kept, "state"), team: config.Read(root), mark: workspace.RunVariable + "=" + rand.Text()}
	d.repo = &git.Repo{Root: root, Dir: filepath.Join(kept, "git"), Common: filepath.Join(kept, "git")}
	d.worktrees = workspace.NewManager(d.repo, root, filepath.Join(d.state, "tasks.md"), d.state)
	secret.Register(root, nil, d.team)
	if err := config.Fatal(d.team.Findings); err != nil {
		return nil, err
	}
	if err := d.team.Policy().Unconfined(); err != nil && d.team.Policy().Usable() != nil {
		return nil, schema.Refuse(schema.BadInput, "if you trust the hub with this machine, put sandbox: off in .baton/team.yaml here",
			"the hub's commands cannot be confined: %v", err)
	}
	return d, d.lock()
}

func (d *directory) locks() string { return filepath.Join(d.state, "locks") }

func (d *directory) lock() (err error) {
	d.unlock, err = disk.LockWithin(300*time.Millisecond, filepath.Join(d.locks(), "run"), false)
	if errors.Is(err, context.DeadlineExceeded) {
		return schema.Refuse(schema.CodeAlreadyRunning, "use another directory, with another --name", "a machine has joined from %s already", d.root)
	}
	if err != nil {
		return fmt.Errorf("locking %s: %w", d.root, err)
	}
	path := filepath.Join(d.state, "secret")
	if data, _ := os.ReadFile(path); len(data) > 0 { // the file is missing before the first join
		d.secret = string(data)
		return nil
	}
	d.secret = rand.Text()
	return os.WriteFile(path, []byte(d.secret), 0o600)
}

// close ends what commands have left running, and removes the worktrees. The repository stays, for the next time.
func (d *directory) close() {
	sandbox.KillByEnv(d.mark)
	for _, tree := range d.worktrees.All() {
		_ = d.worktrees.Remove(tree) // the next join reuses a worktree that is left
	}
	d.unlock()
}

// initRepo makes the repository like the hub's.
func (d *directory) initRepo(ctx context.Context, w remote.Welcome) error {
	if err := d.repo.Init(ctx, w.Format); err != nil {
		return fmt.Errorf("creating a repository in %s: %w", d.repo.Dir, err)
	}
	for _, name := range remote.GitFiles {
		path := filepath.Join(d.repo.Dir, name)
		text, sent := w.GitFiles[name]
		if !sent {
			_ = os.Remove(path) // there may be none
			continue
		}
		if err := disk.WriteFile("job", path, []byte(text)); err != nil {
			return fmt.Errorf("writing the hub's %s: %w", name, err)
		}
	}
	return nil
}

// shell returns the machine's own shell for a member, within the hub's limits.
func (d *directory) shell(member string, fromHub sandbox.Shell) sandbox.Shell {
	policy := d.team.Policy()
	policy.Offline = fromHub.Offline
	policy.Read = slices.Concat(policy.Read, d.worktrees.Objects())
	policy.Hide = []string{d.root, d.state, filepath.Dir(d.worktrees.Dir)}
	policy.Env = slices.Concat(policy.Env, []string{d.mark, workspace.AsVariable + "=" + member})
	return sandbox.Shell{Policy: policy, Time: fromHub.Time, Output: fromHub.Output}
}

// prepare makes a worktree ready for an order whose objects have come. If setup fails, the worktree is returned too.
func (d *directory) prepare(ctx context.Context, name string, order workspace.RemoteOrder, forCheck bool, shell sandbox.Shell) (*workspace.Tree, error) {
	shell.Offline = false // setup may fetch
	// The hub's globs must not reach baton's own files here.
	outside := func(glob string) bool {
		return !filepath.IsLocal(glob) || slices.ContainsFunc(workspace.MatchCopyGlobs(d.root, []string{glob}), func(name string) bool {
			return name == "." || schema.Match([]string{".baton"}, name)
		})
	}
	setup := workspace.SetupConfig{Copy: slices.DeleteFunc(slices.Clone(order.Copy), outside), Setup: order.Setup, Shell: shell}
	return d.worktrees.Prepare(ctx, name, workspace.Order{Commit: order.Commit, Files: order.Tree, Job: order.Job, ForCheck: forCheck}, setup)
}
