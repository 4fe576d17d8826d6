package workspace

// This file fills a worktree.

import (
	"context"
	"os"
	"strings"
	"time"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/sandbox"
)

// SetupConfig is what a worktree gets besides its files.
type SetupConfig struct {
	Copy  []string // files of the person's checkout that git does not track
	Setup string   // a command
	Shell sandbox.Shell
}

// Order says what a worktree is to hold.
type Order struct {
	Commit   string
	Files    string // a tree to put on top, if any
	Job      Job
	Linked   bool // it is to be a worktree of the person's repository
	Spotless bool // it is for a check: ignored files go too, and setup's are as setup left them
}

// A filling is one worktree on its way to an order.
type filling struct {
	*Tree
	order    Order
	fittings SetupConfig
	entries  map[string]git.Entry // of the order's files; read only if they are needed
}

// Prepare fills the worktree of that name. The caller holds its lock. If setup fails, the worktree is
// returned too, ready but for that. Any other failure is the machine's.
func (h Home) Prepare(ctx context.Context, name string, order Order, fittings SetupConfig) (*Tree, error) {
	if order.Files == "" {
		order.Files = order.Commit
	}
	f := &filling{order: order, fittings: fittings}
	if err := f.start(ctx, h, name); err != nil {
		return nil, MachineFault(notFilled, err)
	}
	setupErr := f.setUp(ctx)
	if setupErr != nil && schema.Code(setupErr) != schema.CodeSetupFailed {
		return nil, setupErr
	}
	f.Job = order.Job
	f.Job.Time = time.Now().Unix()
	f.Ready = time.Now()
	if err := f.save(); err != nil {
		return nil, MachineFault(notFilled, err)
	}
	return f.Tree, setupErr
}

const notFilled = "a worktree could not be filled"

// MachineFault returns an error that is not a refusal as one that pauses the run.
func MachineFault(what string, err error) error {
	if err == nil || schema.Code(err) != "" {
		return err
	}
	return schema.Refuse(schema.CodePaused, "mend that; baton doctor tries it again", "%s: %v", what, err)
}

// start lays the files out. What a command has left in a worktree may stand in the way, so it tries a new one too.
func (f *filling) start(ctx context.Context, h Home, name string) (err error) {
	f.Tree, err = h.ensure(ctx, name, f.order)
	if err != nil {
		return err
	}
	used := !f.Ready.IsZero()
	if err := f.layOut(ctx); err == nil || !used {
		return err
	}
	if err := h.Remove(f.Tree); err != nil {
		return err
	}
	return f.start(ctx, h, name)
}

func (f *filling) layOut(ctx context.Context) error {
	if f.Job.Task != "" { // half filled, it is no task's work
		f.Job = Job{}
		if err := f.save(); err != nil {
			return err
		}
	}
	removeCopies := func(context.Context) error { return f.removeCopies() }
	steps := []func(context.Context) error{f.compareWithBranch, removeCopies, f.checkOut, f.furnishGit, f.fillSubmodules, f.copyFiles}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	f.Ready = time.Now() // what is newer is setup's doing
	return nil
}

func (f *filling) compareWithBranch(ctx context.Context) error {
	f.onBranch = f.order.Files == f.order.Commit
	if f.onBranch {
		return nil
	}
	changes, err := f.home.repo.Deltas(ctx, f.order.Commit, f.order.Files)
	f.onBranch = len(changes) == 0
	return err
}

// list returns the entries of the order's files.
func (f *filling) list(ctx context.Context) (_ map[string]git.Entry, err error) {
	if f.entries == nil {
		f.entries, err = f.home.repo.Entries(ctx, f.order.Files)
	}
	return f.entries, err
}

// checkOut writes the order's files, with what setup did to them if that still holds, and removes the rest.
func (f *filling) checkOut(ctx context.Context) error {
	_ = os.Remove(f.index() + ".lock") // a git that was killed leaves it
	wasSetUp := f.Setup.Key != ""
	files, err := f.reuseSetup(ctx)
	if err != nil {
		return err
	}
	ignoredToo := f.order.Spotless || wasSetUp && f.Setup.Key == ""
	return reset(ctx, f.git(), files, ignoredToo, f.Setup.Left)
}

// reset writes a tree's files, and removes all else but what is to be kept.
func reset(ctx context.Context, repo *git.Repo, tree string, ignoredToo bool, keep []string) error {
	write := []string{"read-tree", "--reset", "-u", tree}
	if _, err := repo.Run(ctx, write...); err != nil {
		return err
	}
	clean := []string{"clean", "-ffd"}
	if ignoredToo {
		clean = append(clean, "-x")
	}
	for _, path := range keep {
		clean = append(clean, "-e", exactPattern(path))
	}
	removed, err := repo.Run(ctx, clean...)
	onlyFolders := strings.Count(removed+"\n", "/\n") == strings.Count(removed, "Removing ")
	if err != nil || onlyFolders {
		return err
	}
	// If a link stood for a folder, git took the files behind it for its own.
	_, err = repo.Run(ctx, write...)
	return err
}

// exactPattern returns the line of a .gitignore that matches just that path.
func exactPattern(path string) string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
	return "/" + literal.Replace(path)
}
