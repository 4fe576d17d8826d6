package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/internal/change"
	"baton/teammate/internal/check"
	"baton/teammate/internal/config"
	"baton/teammate/internal/rule"
	"baton/teammate/internal/site"
)

// A landing takes one approved task to completion.
type landing struct {
	site  *site.Site
	repo  *git.Repo
	clerk *site.Clerk

	task    *schema.Task
	change  schema.Artifact // its commit, if it has one
	tip     string          // of its branch
	judge   rule.Judge
	session *check.Session
	checks  []string // the events of the checks that let it land
}

var errMoved = errors.New("the task or its branch changed meanwhile")

func (l *landing) try(ctx context.Context) error {
	b, err := l.site.Ledger.Board()
	if err != nil {
		return err
	}
	l.task = b.Task(l.task.ID)
	if !b.Landable(l.task) {
		return nil
	}
	lib, err := l.site.Team.Usable()
	if err != nil {
		return err
	}
	l.judge = rule.Judge{Site: l.site, Clerk: l.clerk, Library: lib, Task: l.task.ID}
	l.session, err = check.Runner{Site: l.site, Clerk: l.clerk, Library: lib, ByHand: true}.Begin(l.task, check.AtLanding)
	if err != nil {
		return err
	}
	defer l.session.End()
	l.change = schema.Find(l.task.Artifacts, schema.Commit)
	if l.change.Hash == "" {
		return l.conclude(ctx, l.task.Artifacts, "")
	}
	l.tip = l.repo.Tip(l.task.Branch)
	if l.tip == "" {
		return l.wait("approved, but its branch %q is gone: create it again", l.task.Branch)
	}
	if l.task.Awaiting != "" {
		return l.awaitMerge()
	}
	if commit := l.onBranch(); commit != "" {
		return l.conclude(ctx, l.task.Artifacts, commit)
	}
	return l.merge(ctx)
}

// onBranch returns the task's commit if the branch has it already, or "".
func (l *landing) onBranch() string {
	if l.tip == l.change.Base {
		return ""
	}
	for _, commit := range []string{l.task.Landing, l.change.Hash} {
		if commit != "" && l.repo.Contains(l.tip, commit) {
			return commit
		}
	}
	return ""
}

// merge puts the change on the tip, and lands the result if its checks pass.
func (l *landing) merge(ctx context.Context) error {
	tree, conflicts, err := l.repo.Apply(l.change.Base, l.change.Hash, l.tip)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return l.reject(nil, fmt.Sprintf("it conflicts with what has landed on %s since, in `%s`", l.task.Branch, strings.Join(conflicts, "`, `")))
	}
	paths, err := l.repo.Changed(l.tip, tree)
	if err != nil {
		return err
	}
	merged := schema.Artifact{Kind: schema.Commit, Hash: tree, Base: l.tip, Paths: paths}
	if len(paths) == 0 { // the branch has the change already
		merged.Paths = l.change.Paths
		return l.conclude(ctx, []schema.Artifact{merged}, "")
	}
	offered := l.site.Team.Land == config.LandBranch
	if !offered {
		if why := l.obstacle(tree, paths); why != "" {
			return l.wait("%s", why)
		}
	}
	if ok, err := l.verify(ctx, []schema.Artifact{merged}); !ok {
		return err
	}
	merged.Hash, err = l.commit(ctx, merged)
	if err != nil {
		return err
	}
	if offered {
		return l.offer(ctx, merged)
	}
	return l.advance(merged)
}

// write runs fn if the task is still as the landing found it.
func (l *landing) write(fn func(*ledger.Tx) error) error {
	return l.site.Ledger.Update(func(tx *ledger.Tx) error {
		now := tx.Board.Task(l.task.ID)
		if now.State != schema.Review {
			return nil
		}
		if now.Last != l.task.Last {
			return errMoved
		}
		err := fn(tx)
		l.task = tx.Board.Task(l.task.ID)
		return err
	})
}

// do records an event of baton's own on the task.
func (l *landing) do(e schema.Event) error {
	e.Actor = schema.Baton
	e.Task = l.task.ID
	return l.write(func(tx *ledger.Tx) error {
		_, err := tx.Do(e)
		return err
	})
}

// wait says on the task why it has not landed, unless it says so already.
func (l *landing) wait(format string, args ...any) error {
	text := schema.Line(fmt.Sprintf(format, args...), 1000)
	if text == l.task.Notice {
		return nil
	}
	return l.do(schema.Event{Kind: schema.Notice, Text: text})
}

func (l *landing) reject(causes []string, issue string) error {
	return l.do(schema.Event{Kind: schema.Reject, Items: []string{issue}, Causes: causes})
}

// verify runs every check, and gives the verdict of "review: checks" if that is due.
func (l *landing) verify(ctx context.Context, artifacts []schema.Artifact) (ok bool, err error) {
	if issue := l.judge.Since(l.task); issue != "" {
		return false, l.reject(nil, issue)
	}
	outcome, err := l.session.Pass(ctx, artifacts)
	if err != nil {
		return false, err
	}
	if outcome.Failed != "" {
		return false, l.reject(outcome.Events, outcome.Failed)
	}
	l.checks = outcome.Events
	if err := l.regrade(ctx, artifacts, outcome); err != nil {
		return false, err
	}
	return l.approveByChecks()
}

func (l *landing) approveByChecks() (ok bool, err error) {
	b, err := l.site.Ledger.Board()
	if err != nil {
		return false, err
	}
	if !b.Landable(l.task) { // its grade holds it
		return false, nil
	}
	if len(b.Missing(l.task)) == 0 {
		return true, nil
	}
	evidence := "passed: " + strings.Join(l.session.Due(change.Paths(l.task.Artifacts)), "; ")
	err = l.do(schema.Event{
		Kind:      schema.Approve,
		Role:      schema.Checks,
		Causes:    l.checks,
		Items:     slices.Repeat([]string{evidence}, len(l.task.Criteria())),
		Artifacts: []schema.Artifact{{Kind: schema.Submission, Hash: schema.Digest(l.task.Artifacts)}},
	})
	return err == nil && len(l.task.Approvals) > 0, err
}

// conclude completes a task for which no branch has to move.
func (l *landing) conclude(ctx context.Context, artifacts []schema.Artifact, commit string) error {
	if path := change.Altered(l.site, artifacts); path != "" {
		return l.reject(nil, fmt.Sprintf("`%s` is no longer what was submitted and reviewed", path))
	}
	checked := commit != "" && commit == l.task.Landing
	if !checked {
		if ok, err := l.verify(ctx, artifacts); !ok {
			return err
		}
	}
	return l.do(l.landed(commit))
}

// landed returns the event that completes the task.
func (l *landing) landed(commit string) schema.Event {
	e := schema.Event{Kind: schema.Land, Actor: schema.Baton, Task: l.task.ID, Causes: l.checks}
	if commit != "" {
		e.Branch = l.task.Branch
		e.Artifacts = []schema.Artifact{{Kind: schema.Commit, Hash: commit, Paths: l.change.Paths}}
	}
	return e
}
