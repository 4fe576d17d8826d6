package worktree

import (
	"context"
	"fmt"
	"strings"
	"time"

	"baton/schema"
	"baton/teammate/internal/prose"
	"baton/teammate/internal/sandbox"
)

// Fittings is what a worktree gets besides its files.
type Fittings struct {
	Copy  []string // ignored files of the person's checkout
	Setup string   // a command
	Shell sandbox.Shell
}

// Order says what a worktree is to hold.
type Order struct {
	Commit   string
	Files    string // a tree to put on top, if any
	Job      Job
	Spotless bool // ignored files go too, unless setup left them
}

// manifests are the files whose change means that setup has to run again.
var manifests = strings.Fields("go.sum package-lock.json pnpm-lock.yaml yarn.lock requirements.txt uv.lock poetry.lock Cargo.lock Gemfile.lock")

// Prepare fills the worktree of that name. The caller holds its lock.
func (h Home) Prepare(ctx context.Context, name string, order Order, fittings Fittings) (*Tree, error) {
	tree, err := h.Ensure(name, order.Commit)
	if err != nil {
		return nil, err
	}
	old := tree.Job()
	job := Job{Setup: old.Setup, Prepared: old.Prepared, Ignored: old.Ignored}
	if old.Task != "" { // half reset, it is no task's work
		if err := tree.SetJob(job); err != nil {
			return nil, err
		}
	}
	if err := tree.Reset(order.Commit, order.Files, order.Spotless); err != nil {
		return nil, err
	}
	if err := tree.Copy(h.repo.Root, fittings.Copy); err != nil {
		return nil, fmt.Errorf("copy: %w", err)
	}
	if err := tree.setUp(ctx, &job, fittings); err != nil {
		return nil, err
	}
	if order.Job.Task == "" && job.Setup == old.Setup {
		return tree, nil
	}
	job.Task = order.Job.Task
	job.Claim = order.Job.Claim
	job.Base = order.Job.Base
	job.Time = time.Now().Unix()
	return tree, tree.SetJob(job)
}

// setUp runs the setup command, unless it has run for these manifests.
func (t *Tree) setUp(ctx context.Context, job *Job, fittings Fittings) error {
	if fittings.Setup == "" {
		return nil
	}
	blobs, _ := t.Run(append([]string{"ls-files", "--stage", "--"}, manifests...)...)
	sum := schema.Sum([]byte(fittings.Setup + blobs))
	if sum == job.Setup {
		return nil
	}
	result, err := fittings.Shell.In(t.Root).Run(ctx, t.Root, fittings.Setup, "")
	if err != nil {
		return err
	}
	if result.Fault != "" {
		return schema.Refuse(schema.CodeSetupFailed, "mend it, or setup in team.yaml",
			"setup `%s` failed (%s): %s", fittings.Setup, result.Fault, prose.Tail(result.Output, 1000))
	}
	job.Setup = sum
	job.Prepared, job.Ignored, err = t.Untracked()
	return err
}
