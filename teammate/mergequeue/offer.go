package mergequeue

// This file lands by pull request: the commit waits on a branch of its own.

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// offer leaves the commit on a branch of its own, for somebody to merge.
func (l *landing) offer(ctx context.Context) error {
	merged := l.merged
	branch := l.ownBranch(ctx, merged.Hash)
	if err := l.repo.SetRef(ctx, "refs/heads/"+branch, merged.Hash); err != nil {
		return err
	}
	if err := l.do(ctx, schema.NewLanding(l.task.ID, merged, branch).CausedBy(l.outcome.Events...)); err != nil {
		return err
	}
	command := l.Team.OnApproved
	if command == "" || l.task.Awaiting == "" {
		return nil
	}
	summary := inert(l.Ledger.Report(l.task), usersWords(l.Ledger, l.task)) // it becomes a pull request's description
	if err := l.Worktrees.Hook(ctx, l.Team.Team, command, l.task, summary, "BATON_BRANCH="+branch, "BATON_INTO="+l.task.Branch); err != nil {
		return l.wait(ctx, "approved, and awaiting merge of the branch %s, but on_approved failed: %v", branch, err)
	}
	return nil
}

// ownBranch names the branch after the task, or after the commit if that name will not do.
// A task that came back from a pull request goes to that one's branch again.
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

// pullBranch returns the branch of the pull request that sent the task back, unless moving it would cost somebody their own work.
func (l *landing) pullBranch(ctx context.Context) string {
	b, err := l.Ledger.Board()
	if err != nil { // the write that comes next tells of that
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
	data, _ := os.ReadFile(l.comparedPath())
	return strings.TrimSpace(string(data))
}

// stillUnmerged reports whether the task awaits a merge, and its branch has stood still since that was last looked for.
func (l *landing) stillUnmerged(ctx context.Context) bool {
	return l.task.Awaiting != "" && l.compared() != "" && l.compared() == l.repo.Tip(ctx, l.task.Branch)
}

// awaitMerge completes the task once its change is on the target branch, as it
// was or squashed.
func (l *landing) awaitMerge(ctx context.Context) error {
	commit, err := l.findMerge(ctx)
	if err != nil {
		return err
	}
	if commit == "" {
		disk.Note(l.comparedPath(), l.tip)
		return nil
	}
	if err := l.repo.Pin(ctx, commit); err != nil {
		return err
	}
	_ = os.Remove(l.comparedPath())
	return l.do(ctx, l.landed(commit))
}

// findMerge returns the commit by which the target branch has the offered change, or "". Each is compared once.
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
		if merged, err := l.holdsChange(ctx, commit, base); merged || err != nil {
			return commit, err
		}
	}
	return "", nil
}

// holdsChange reports whether a commit has all of the offered change, or names its approval.
func (l *landing) holdsChange(ctx context.Context, commit, base string) (bool, error) {
	tree, conflicts, err := l.repo.Apply(ctx, base, l.task.Landing, commit)
	if err != nil {
		return false, err
	}
	missing, _ := l.repo.Changed(ctx, commit, tree)
	if len(conflicts)+len(missing) == 0 {
		return true, nil
	}
	named, _ := l.repo.Landed(ctx, git.Range{Revisions: []string{commit + "^!"}})
	return slices.ContainsFunc(named, func(c git.Landed) bool { return c.Approval == approval(l.task) }), nil
}
