package mergequeue

// This file lands by pull request: the commit waits on a branch of its own.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// leaveOnBranch leaves the commit on a branch of its own, for somebody to merge.
func (l *landing) leaveOnBranch(ctx context.Context) error {
	branch := l.ownBranch(ctx, l.merged.Hash)
	if err := ctx.Err(); err != nil {
		return err
	}
	// From here on, finish despite an interruption. Otherwise the branch would be left with no record, or a failed hook with no notice.
	finish := context.WithoutCancel(ctx)
	if err := l.repo.SetRef(finish, "refs/heads/"+branch, l.merged.Hash); err != nil {
		return fmt.Errorf("creating the branch %s: %w", branch, err)
	}
	if err := l.record(finish, schema.NewLanding(l.task.ID, l.merged, branch).CausedBy(l.outcome.Events...)); err != nil || l.task.Awaiting == "" {
		return err
	}
	summary := escapeDirectives(l.Ledger.Report(l.task), usersWords(l.Ledger, l.task)) // it becomes a pull request's description
	if err := l.onApproved(ctx, branch, summary); err != nil {
		return l.postNotice(finish, "approved, and awaiting merge of the branch %s, but on_approved failed: %v", branch, err)
	}
	return nil
}

// onApproved runs the on_approved command, if there is one, for a branch.
func (l *landing) onApproved(ctx context.Context, branch, summary string) error {
	if l.Team.OnApproved == "" {
		return nil
	}
	return l.Worktrees.Hook(ctx, l.Team.Team, l.Team.OnApproved, l.task, summary, "BATON_BRANCH="+branch, "BATON_INTO="+l.task.Branch)
}

// ownBranch names the branch after the task, or after the commit if that name is invalid or taken.
// A task that came back from a pull request reuses that pull request's branch.
func (l *landing) ownBranch(ctx context.Context, commit string) string {
	if branch := l.pullBranch(ctx); branch != "" {
		return branch
	}
	branch := "baton/" + l.task.ID
	err := l.repo.CheckBranchName(ctx, branch)
	tip := l.repo.Tip(ctx, branch)
	taken := tip != "" && tip != commit
	if err != nil || taken {
		return "baton/" + commit[:12]
	}
	return branch
}

// pullBranch returns the branch of the pull request that sent the task back, unless moving the branch would lose somebody's own work.
func (l *landing) pullBranch(ctx context.Context) string {
	b, err := l.Ledger.Board()
	if err != nil { // the next write reports the error
		return ""
	}
	branch := b.Keyed(schema.KeyPull, l.task.ID)
	if branch == "" {
		return ""
	}
	tip := l.repo.Tip(ctx, branch)
	addedTo := tip != "" && !l.repo.Pinned(ctx, tip)
	checkedOut := slices.ContainsFunc(l.repo.Checkouts(), func(c *git.Repo) bool { return c.Branch(ctx) == branch })
	if addedTo || checkedOut {
		return ""
	}
	return branch
}

func (l *landing) comparedPath() string {
	return filepath.Join(l.Ledger.Dir, "cache", "compared", l.task.Landing)
}

// compared returns the tip up to which the target branch is known to lack the offered change, or "".
func (l *landing) compared() string {
	data, _ := os.ReadFile(l.comparedPath()) // a cache: without it, every commit is compared again
	return strings.TrimSpace(string(data))
}

// stillUnmerged reports whether the task awaits a merge, and its branch has not moved since the last search.
func (l *landing) stillUnmerged(ctx context.Context) bool {
	return l.task.Awaiting != "" && l.compared() != "" && l.compared() == l.repo.Tip(ctx, l.task.Branch)
}

// awaitMerge completes the task once its change is on the target branch, merged or squashed.
func (l *landing) awaitMerge(ctx context.Context) error {
	commit, err := l.findMerge(ctx)
	if err != nil {
		return fmt.Errorf("looking for the merge of %s: %w", l.task.Awaiting, err)
	}
	if commit == "" {
		disk.Note(l.comparedPath(), l.tip)
		return nil
	}
	if err := l.repo.Pin(ctx, commit); err != nil {
		return err
	}
	_ = os.Remove(l.comparedPath()) // a cache entry that nothing reads again
	return l.record(ctx, l.landed(commit))
}

// findMerge returns the commit by which the target branch has the offered change, or "". Each commit is compared once.
func (l *landing) findMerge(ctx context.Context) (string, error) {
	offered := l.task.Landing
	base := l.repo.Resolve(ctx, offered+"^")
	if base == l.tip {
		return "", nil
	}
	if l.repo.Contains(ctx, l.tip, offered) {
		return offered, nil
	}
	unseen := []string{base + ".." + l.tip}
	if seen := l.compared(); seen != "" {
		unseen = append(unseen, "^"+seen)
	}
	const enough = 100
	paths := l.change.Paths[:min(len(l.change.Paths), enough)]
	commits, err := l.repo.Commits(ctx, git.Range{Revisions: unseen, Paths: paths, Reverse: true, IgnoreMissing: true})
	if err != nil {
		return "", err
	}
	for _, commit := range commits {
		if merged, err := l.hasChange(ctx, commit, base); merged || err != nil {
			return commit, err
		}
	}
	return "", nil
}

// hasChange reports whether a commit has all of the offered change, or names its approval.
func (l *landing) hasChange(ctx context.Context, commit, base string) (bool, error) {
	tree, conflicts, err := l.repo.Apply(ctx, base, l.task.Landing, commit)
	if err != nil {
		return false, err
	}
	missing, err := l.repo.Changed(ctx, commit, tree)
	if err != nil || len(conflicts)+len(missing) == 0 {
		return err == nil, err
	}
	named, err := l.repo.Landed(ctx, git.Range{Revisions: []string{commit + "^!"}})
	return slices.ContainsFunc(named, func(c git.Landed) bool { return c.Approval == approval(l.task) }), err
}
