package workspace

import (
	"cmp"
	"context"
	"fmt"

	"baton/ledger/git"
	"baton/schema"
)

// Target is the branch that work lands on.
type Target struct {
	Branch, Tip string
	missing     bool // the branch does not exist yet, and will start at Tip
}

// FindTarget returns the first of the named branches that is not "", or else the one that is checked out.
// A branch that does not exist starts at HEAD.
func FindTarget(ctx context.Context, repo *git.Repo, names ...string) (Target, error) {
	branch := cmp.Or(cmp.Or(names...), repo.Branch(ctx))
	if branch == "" {
		return Target{}, schema.Refuse(schema.BadInput, "check out a branch, or name one with --into",
			"HEAD is detached, so there is no branch to land on")
	}
	if tip := repo.Tip(ctx, branch); tip != "" {
		return Target{Branch: branch, Tip: tip}, nil
	}
	if repo.CheckBranchName(ctx, branch) != nil {
		return Target{}, schema.Refuse(schema.BadInput, "see git check-ref-format", "%q cannot be a branch's name", branch)
	}
	head := repo.Resolve(ctx, "HEAD")
	if head == "" {
		return Target{}, schema.Refuse(schema.BadInput, `make one: git add -A && git commit -m "Start"`, "this repository has no commit yet")
	}
	return Target{Branch: branch, Tip: head, missing: true}, nil
}

// Create makes the branch, if it does not exist yet.
func (t Target) Create(ctx context.Context, repo *git.Repo) error {
	if !t.missing {
		return nil
	}
	return repo.MoveRef(ctx, "refs/heads/"+t.Branch, t.Tip, "", "baton: create the branch")
}

// CheckGit refuses a git that is too old to land with, or that has no user name and email.
func CheckGit(ctx context.Context, repo *git.Repo) error {
	const remedy = "install git 2.38 or later"
	version, err := repo.Version(ctx)
	if err != nil {
		return schema.Refuse(schema.BadInput, remedy, "baton cannot land with this git: %v", err)
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil && major*100+minor < 238 {
		return schema.Refuse(schema.BadInput, remedy, "baton cannot land with this git: %s", version)
	}
	if err := repo.CheckIdentity(ctx); err != nil {
		return schema.Refuse(schema.BadInput, `set one: git config user.name "…" && git config user.email "…"`,
			"git has no identity to land commits with")
	}
	return nil
}
