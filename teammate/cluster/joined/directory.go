package joined

// This file keeps the folder that a machine joins from.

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
	home        workspace.Manager
	secret      string
	mark        string // a variable of every command that this process starts
	unlock      func()
}

func openDirectory() (*directory, error) {
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	if disk.Exists(filepath.Join(root, ".git")) {
		return nil, schema.Refuse(schema.BadInput, "join from an empty folder: the hub sends the code", "%s is a git repository", root)
	}
	kept := filepath.Join(root, ".baton", "joined")
	f := &directory{root: root, state: filepath.Join(kept, "state"), team: config.Read(root), mark: workspace.RunVariable + "=" + rand.Text()}
	f.repo = &git.Repo{Root: root, Dir: filepath.Join(kept, "git"), Common: filepath.Join(kept, "git")}
	f.home = workspace.NewManager(f.repo, root, filepath.Join(f.state, "tasks.md"), f.state)
	secret.Register(root, nil, f.team)
	if err := config.Fatal(f.team.Findings); err != nil {
		return nil, err
	}
	if err := f.team.Policy().Unconfined(); err != nil && f.team.Policy().Usable() != nil {
		return nil, schema.Refuse(schema.BadInput, "if you trust the hub with this machine, put sandbox: off in .baton/team.yaml here",
			"the hub's commands cannot be confined: %v", err)
	}
	return f, f.lock()
}

func (f *directory) locks() string { return filepath.Join(f.state, "locks") }

func (f *directory) lock() (err error) {
	f.unlock, err = disk.LockWithin(300*time.Millisecond, filepath.Join(f.locks(), "run"), false)
	if errors.Is(err, context.DeadlineExceeded) {
		return schema.Refuse(schema.CodeAlreadyRunning, "use another folder, with another --name", "a machine has joined from %s already", f.root)
	}
	if err != nil {
		return err
	}
	path := filepath.Join(f.state, "secret")
	if data, _ := os.ReadFile(path); len(data) > 0 {
		f.secret = string(data)
		return nil
	}
	f.secret = rand.Text()
	return os.WriteFile(path, []byte(f.secret), 0o600)
}

// close ends what commands have left running, and removes the worktrees. The repository stays, for the next time.
func (f *directory) close() {
	sandbox.KillByEnv(f.mark)
	for _, tree := range f.home.All() {
		_ = f.home.Remove(tree) // the next join uses one that is left
	}
	f.unlock()
}

// initRepo makes the repository like the hub's.
func (f *directory) initRepo(ctx context.Context, w remote.Welcome) error {
	if err := f.repo.Init(ctx, w.Format); err != nil {
		return fmt.Errorf("creating a repository in %s: %w", f.repo.Dir, err)
	}
	for _, name := range remote.GitFiles {
		path := filepath.Join(f.repo.Dir, name)
		text, sent := w.GitFiles[name]
		if !sent {
			_ = os.Remove(path) // there may be none
			continue
		}
		if err := disk.WriteFile("job", path, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

func (f *directory) unconfined() bool { return f.team.Policy().Unconfined() != nil }

// shell returns the machine's own shell for a member, within the hub's limits.
func (f *directory) shell(member string, hubs sandbox.Shell) sandbox.Shell {
	policy := f.team.Policy()
	policy.Offline = hubs.Offline
	policy.Read = slices.Concat(policy.Read, f.home.Objects())
	policy.Hide = []string{f.root, f.state, filepath.Dir(f.home.Dir)}
	policy.Env = slices.Concat(policy.Env, []string{f.mark, workspace.AsVariable + "=" + member})
	return sandbox.Shell{Policy: policy, Time: hubs.Time, Output: hubs.Output}
}

// fill prepares a worktree for an order whose objects have come. If setup fails, the worktree is returned too.
func (f *directory) fill(ctx context.Context, name string, order workspace.RemoteOrder, spotless bool, shell sandbox.Shell) (*workspace.Tree, error) {
	shell.Offline = false // setup may fetch
	// The hub's globs must not reach baton's own files here.
	outside := func(glob string) bool {
		return !filepath.IsLocal(glob) || slices.ContainsFunc(workspace.MatchCopyGlobs(f.root, []string{glob}), func(name string) bool {
			return name == "." || schema.Match([]string{".baton"}, name)
		})
	}
	fittings := workspace.SetupConfig{Copy: slices.DeleteFunc(slices.Clone(order.Copy), outside), Setup: order.Setup, Shell: shell}
	return f.home.Prepare(ctx, name, workspace.Order{Commit: order.Commit, Files: order.Tree, Job: order.Job, ForCheck: spotless}, fittings)
}
