package land

// This file lands by pull request: the commit waits on a branch of its own.

import (
	"context"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/schema"
)

// offer leaves the commit on a branch of its own, for somebody to merge.
func (l *landing) offer(ctx context.Context, merged schema.Artifact) error {
	branch := l.ownBranch(merged.Hash)
	if _, err := l.repo.Run("update-ref", "refs/heads/"+branch, merged.Hash); err != nil {
		return err
	}
	if err := l.do(schema.Event{Kind: schema.Landing, Branch: branch, Artifacts: []schema.Artifact{merged}, Causes: l.checks}); err != nil {
		return err
	}
	command := l.site.Team.OnApproved
	if command == "" || l.task.Awaiting == "" {
		return nil
	}
	if err := l.site.Hook(ctx, command, l.task, l.site.Report(l.task), "BATON_BRANCH="+branch, "BATON_INTO="+l.task.Branch); err != nil {
		return l.wait("approved, and awaiting merge of the branch %s, but on_approved failed: %v", branch, err)
	}
	return nil
}

// ownBranch names the branch after the task, or after the commit if that name will not do.
// A task that came back from a pull request goes to that one's branch again.
func (l *landing) ownBranch(commit string) string {
	if branch := l.pullBranch(); branch != "" {
		return branch
	}
	branch := "baton/" + l.task.ID
	_, err := l.repo.Run("check-ref-format", "refs/heads/"+branch)
	tip := l.repo.Tip(branch)
	taken := tip != "" && tip != commit
	if err != nil || taken {
		return "baton/" + commit[:12]
	}
	return branch
}

// pullBranch returns the branch of the pull request that sent the task back, unless moving it would cost somebody their own work.
func (l *landing) pullBranch() string {
	b, err := l.site.Ledger.Board()
	if err != nil { // the write that comes next tells of that
		return ""
	}
	branch := b.Keyed(schema.KeyPull, l.task.ID)
	if branch == "" {
		return ""
	}
	tip := l.repo.Tip(branch)
	addedTo := tip != "" && !l.repo.Pinned(tip)
	checkedOut := slices.ContainsFunc(l.repo.Checkouts(), func(c *git.Repo) bool { return c.Branch() == branch })
	if addedTo || checkedOut {
		return ""
	}
	return branch
}

// awaitMerge completes the task once its change is on the target branch, as it
// was or squashed.
func (l *landing) awaitMerge() error {
	offered := l.task.Landing
	base := l.repo.Resolve(offered + "^")
	if base == l.tip {
		return nil
	}
	if l.repo.Contains(l.tip, offered) {
		return l.do(l.landed(offered))
	}
	const enough = 100
	paths := l.change.Paths[:min(len(l.change.Paths), enough)]
	commits, err := l.repo.Run(append([]string{"rev-list", "--reverse", base + ".." + l.tip, "--"}, paths...)...)
	if err != nil {
		return err
	}
	for commit := range strings.FieldsSeq(commits) {
		merged, err := l.holdsChange(commit, base)
		if err != nil {
			return err
		}
		if !merged {
			continue
		}
		if err := l.repo.Pin(commit); err != nil {
			return err
		}
		return l.do(l.landed(commit))
	}
	return nil
}

// holdsChange reports whether a commit has all of the offered change, or names its approval.
func (l *landing) holdsChange(commit, base string) (bool, error) {
	tree, conflicts, err := l.repo.Apply(base, l.task.Landing, commit)
	if err != nil {
		return false, err
	}
	missing, _ := l.repo.Changed(commit, tree)
	if len(conflicts)+len(missing) == 0 {
		return true, nil
	}
	named, _ := l.repo.Landed(commit + "^!")
	return slices.ContainsFunc(named, func(c git.Landed) bool { return c.Approval == approval(l.task) }), nil
}
