package teammate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/internal/config"
)

// A landing takes one approved task to completion.
type landing struct {
	*Seat
	repo   *git.Repo
	t      *schema.Task
	change schema.Artifact // its commit, if it has one
	tip    string          // of its branch
}

var errMoved = errors.New("the task or its branch changed meanwhile")

// land lands those of the tasks that are approved, and then seals the record.
func (s *Seat) land(ctx context.Context, ids ...string) (err error) {
	landed := false
	for _, id := range ids {
		err = errors.Join(err, s.landOne(ctx, id))
		t, _ := s.task(id)
		landed = landed || t != nil && t.State == schema.Completed
	}
	if landed {
		s.warn(s.seal())
	}
	return err
}

// landOne lands a task when no other is landing, and after the checks pass on
// the merged result. What keeps it from landing is said on the task.
func (s *Seat) landOne(ctx context.Context, id string) error {
	if b, err := s.Ledger.Board(); err != nil || !b.Landable(b.Task(id)) {
		return err
	}
	unlock, err := disk.Lock(ctx, s.landingLock(), false)
	if err != nil {
		return err
	}
	const tries = 5
	l := landing{Seat: s.as(schema.Baton), repo: s.Ledger.Repo}
	for try := 0; try == 0 || errors.Is(err, errMoved) && try < tries; try++ {
		err = l.try(ctx, id)
	}
	unlock()
	if err != nil && ctx.Err() == nil {
		return errors.Join(err, l.wait("could not land: %v", err))
	}
	return err
}

// landingLock is one for all the repository's ledgers, since they share its branches.
func (s *Seat) landingLock() string {
	return filepath.Join(filepath.Dir(s.Ledger.Dir), ".locks", "landing")
}

// seal copies the record into git, under refs/baton/.
func (s *Seat) seal() error { return s.Ledger.Seal(s.team.Transcripts == "share") }

func (l *landing) try(ctx context.Context, id string) error {
	b, err := l.Ledger.Board()
	if err != nil {
		return err
	}
	if l.t = b.Task(id); !b.Landable(l.t) {
		return nil
	}
	l.change = schema.Find(l.t.Artifacts, schema.Commit)
	if l.change.Hash == "" {
		return l.conclude(ctx, l.t.Artifacts, "")
	}
	if l.tip = l.repo.Tip(l.t.Branch); l.tip == "" {
		return l.wait("approved, but its branch %q is gone: create it again", l.t.Branch)
	}
	if l.t.Awaiting != "" {
		return l.awaitMerge()
	}
	for _, commit := range []string{l.t.Landing, l.change.Hash} {
		if commit != "" && l.tip != l.change.Base && l.repo.Contains(l.tip, commit) {
			return l.conclude(ctx, l.t.Artifacts, commit)
		}
	}
	tree, conflicts, err := l.repo.Apply(l.change.Base, l.change.Hash, l.tip)
	if err != nil {
		return err
	} else if len(conflicts) > 0 {
		return l.reject(nil, fmt.Sprintf("it conflicts with what has landed on %s since, in `%s`", l.t.Branch, strings.Join(conflicts, "`, `")))
	}
	merged := schema.Artifact{Kind: schema.Commit, Hash: tree, Base: l.tip}
	if merged.Paths, err = l.repo.Changed(l.tip, tree); err != nil {
		return err
	} else if len(merged.Paths) == 0 { // the branch has the change already
		merged.Paths = l.change.Paths
		return l.conclude(ctx, []schema.Artifact{merged}, "")
	}
	if why := l.obstacle(tree, merged.Paths); why != "" {
		return l.wait("%s", why)
	}
	if ok, err := l.verify(ctx, []schema.Artifact{merged}); !ok {
		return err
	}
	if merged.Hash, err = l.commit(tree); err != nil {
		return err
	}
	if l.team.Land == "branch" {
		return l.offer(ctx, merged)
	}
	return l.advance(merged)
}

// write runs fn if the task is still as the landing found it.
func (l *landing) write(fn func(*ledger.Tx) error) error {
	return l.Ledger.Update(func(tx *ledger.Tx) error {
		if now := tx.Board.Task(l.t.ID); now.State != schema.Review {
			return nil
		} else if now.Last != l.t.Last {
			return errMoved
		}
		err := fn(tx)
		l.t = tx.Board.Task(l.t.ID)
		return err
	})
}

func (l *landing) do(e schema.Event) error {
	return l.write(func(tx *ledger.Tx) error {
		e.Actor, e.Task = schema.Baton, l.t.ID
		_, err := tx.Do(e)
		return err
	})
}

// wait says on the task why it has not landed, unless it says so already.
func (l *landing) wait(format string, args ...any) error {
	if text := fmt.Sprintf(format, args...); l.t != nil && text != l.t.Notice {
		return l.do(schema.Event{Kind: schema.Notice, Text: text})
	}
	return nil
}

func (l *landing) reject(causes []string, issue string) error {
	return l.do(schema.Event{Kind: schema.Reject, Items: []string{issue}, Causes: causes})
}

// verify runs every check, and gives the verdict of "review: checks" if that is due.
func (l *landing) verify(ctx context.Context, artifacts []schema.Artifact) (ok bool, err error) {
	lib, err := l.library()
	if err != nil {
		return false, err
	}
	if issue := l.newRules(lib); issue != "" {
		return false, l.reject(nil, issue)
	}
	run, err := l.check(ctx, lib, l.t, artifacts, atLanding)
	if err != nil {
		return false, err
	} else if run.failed != "" {
		return false, l.reject(run.events, run.failed)
	}
	l.causes = run.events
	if b, err := l.Ledger.Board(); err != nil || len(b.Missing(l.t)) == 0 {
		return err == nil, err
	}
	err = l.do(schema.Event{
		Kind: schema.Approve, Role: schema.Checks, Causes: run.events,
		Items:     slices.Repeat([]string{"passed: " + strings.Join(l.t.Checks, "; ")}, len(l.t.Criteria())),
		Artifacts: []schema.Artifact{{Kind: schema.Submission, Hash: schema.Digest(l.t.Artifacts)}},
	})
	return err == nil && len(l.t.Approvals) > 0, err
}

// newRules says how the task falls foul of a rule made since it was submitted, or "".
func (l *landing) newRules(lib *config.Library) string {
	for _, rule := range lib.Rules {
		for _, name := range rule.Review {
			if slices.ContainsFunc(pathsOf(l.t.Artifacts), rule.Covers) && !slices.Contains(l.t.Gates, name) {
				return fmt.Sprintf("the rule %s now has %s review this change, so submit it again", rule.Name, name)
			}
		}
	}
	if err := l.forbidden(lib, l.t.ID, "landing", l.object(l.t.Artifacts, schema.Diff)); err != nil {
		return err.Error()
	}
	return ""
}

// conclude completes a task for which no branch has to move.
func (l *landing) conclude(ctx context.Context, artifacts []schema.Artifact, commit string) error {
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		if now, err := os.ReadFile(filepath.Join(l.Ledger.Root, a.Paths[0])); err != nil || schema.Sum(now) != a.Hash {
			return l.reject(nil, fmt.Sprintf("`%s` is no longer what was submitted and reviewed", a.Paths[0]))
		}
	}
	if commit != l.t.Landing || commit == "" {
		if ok, err := l.verify(ctx, artifacts); !ok {
			return err
		}
	}
	return l.do(l.landed(commit))
}

func (l *landing) landed(commit string) schema.Event {
	e := schema.Event{Kind: schema.Land, Actor: schema.Baton, Task: l.t.ID, Causes: l.causes}
	if commit != "" {
		e.Branch, e.Artifacts = l.t.Branch, []schema.Artifact{{Kind: schema.Commit, Hash: commit, Paths: l.change.Paths}}
	}
	return e
}

// checkout returns where the task's branch is checked out, or nil.
func (l *landing) checkout() *git.Repo {
	for _, c := range l.repo.Checkouts() {
		if c.Branch() == l.t.Branch && disk.Exists(c.Root) {
			return c
		}
	}
	return nil
}

// obstacle says why changing those paths now would harm the person's work, or "".
func (l *landing) obstacle(tree string, paths []string) string {
	busy := l.repo.Busy()
	c := l.checkout()
	if l.team.Land == "branch" || c == nil && busy != "a bisect" {
		return ""
	}
	for i := 0; c != nil && (i == 0 || strings.HasSuffix(busy, ".lock)") && i < 100); i++ {
		time.Sleep(time.Duration(min(i, 1)) * 20 * time.Millisecond)
		busy = c.Busy()
	}
	if busy != "" {
		return "approved, and waits to land until git has finished " + busy
	}
	for part := range slices.Chunk(paths, 500) {
		dirty, _ := c.List(append([]string{"status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all", "--"}, part...)...)
		for _, entry := range dirty {
			// A merge that lost a race for the branch leaves its own files staged.
			if other, err := c.Run("diff-index", "--cached", "--name-only", tree, "--", entry[3:]); entry[1] != ' ' || other != "" || err != nil {
				return fmt.Sprintf("approved, but it collides with your uncommitted `%s`: commit or stash that, and it will land", entry[3:])
			}
		}
	}
	return ""
}

// commit makes the commit that lands the task, unless an earlier try has.
func (l *landing) commit(tree string) (string, error) {
	if l.t.Landing != "" && l.repo.Resolve(l.t.Landing+"^") == l.tip {
		return l.t.Landing, nil
	}
	var approvers []string
	for _, a := range l.t.Approvals {
		approvers = append(approvers, strings.Replace(a.By, schema.Baton, schema.Checks, 1))
	}
	// On one line, and after a name, the summary cannot pass for a trailer.
	message := fmt.Sprintf("%s\n\nBy %s, approved by %s. %s\n\n%s: %s\n%s: %s\n%s: %s\n",
		ledger.Subject(l.t.ID, l.t.Title), strings.Join(l.t.Authors, " and "), strings.Join(approvers, " and "), schema.Line(l.t.Summary, 400),
		git.LedgerTrailer, l.Ledger.Name, git.TaskTrailer, l.t.ID, git.ApprovalTrailer, l.t.Approvals[len(l.t.Approvals)-1].Hash)
	commit, err := l.repo.Commit(tree, strings.Replace(message, " \n", "\n", 1), l.tip)
	if err != nil {
		return "", err
	}
	return commit, cmp.Or(l.repo.Pin(commit), disk.Step("land.committed", commit))
}

// advance moves the branch: under the lock, and after journalling where to.
func (l *landing) advance(merged schema.Artifact) error {
	return l.write(func(tx *ledger.Tx) (err error) {
		if l.repo.Tip(l.t.Branch) != l.tip {
			return errMoved
		}
		if l.t.Landing != merged.Hash {
			_, err = tx.Do(schema.Event{Kind: schema.Landing, Actor: schema.Baton, Task: l.t.ID, Artifacts: []schema.Artifact{merged}})
		}
		if err == nil {
			err = tx.Commit()
		}
		if err = cmp.Or(err, disk.Step("land.journalled", merged.Hash)); err != nil {
			return err
		}
		if c := l.checkout(); c != nil {
			_, err = c.Run("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", merged.Hash)
		} else {
			_, err = l.repo.Run("update-ref", "-m", "baton: land "+l.t.ID, "refs/heads/"+l.t.Branch, merged.Hash, l.tip)
		}
		if err != nil { // most often the person's own git was in the way
			time.Sleep(50 * time.Millisecond)
			return fmt.Errorf("%w: %w", errMoved, err)
		} else if !l.repo.Contains(l.repo.Tip(l.t.Branch), merged.Hash) { // they switched branches in that instant
			return errMoved
		} else if err := disk.Step("land.moved", merged.Hash); err != nil {
			return err
		}
		_, err = tx.Do(l.landed(merged.Hash))
		return err
	})
}

// offer leaves the commit on a branch of its own, for somebody to merge.
func (l *landing) offer(ctx context.Context, merged schema.Artifact) error {
	branch := "baton/" + l.t.ID
	if _, err := l.repo.Run("check-ref-format", "refs/heads/"+branch); err != nil || l.repo.Tip(branch) != "" && l.repo.Tip(branch) != merged.Hash {
		branch = "baton/" + merged.Hash[:12]
	}
	if _, err := l.repo.Run("update-ref", "refs/heads/"+branch, merged.Hash); err != nil {
		return err
	}
	if err := l.do(schema.Event{Kind: schema.Landing, Branch: branch, Artifacts: []schema.Artifact{merged}, Causes: l.causes}); err != nil || l.team.OnApproved == "" || l.t.Awaiting == "" {
		return err
	}
	if err := l.hook(ctx, l.team.OnApproved, l.t, l.Report(l.t), "BATON_BRANCH="+branch, "BATON_INTO="+l.t.Branch); err != nil {
		return l.wait("approved, and awaiting merge of the branch %s, but on_approved failed: %v", branch, err)
	}
	return nil
}

// awaitMerge completes the task once its change is on the target branch, as it
// was or squashed.
func (l *landing) awaitMerge() error {
	base := l.repo.Resolve(l.t.Landing + "^")
	if base == l.tip {
		return nil
	} else if l.repo.Contains(l.tip, l.t.Landing) {
		return l.do(l.landed(l.t.Landing))
	}
	commits, err := l.repo.Run(append([]string{"rev-list", "--reverse", base + ".." + l.tip, "--"}, l.change.Paths[:min(len(l.change.Paths), 100)]...)...)
	for _, commit := range strings.Fields(commits) {
		tree, conflicts, err := l.repo.Apply(base, l.t.Landing, commit)
		if err != nil {
			return err
		}
		missing, _ := l.repo.Changed(commit, tree)
		named, _ := l.repo.Landed(commit + "^!")
		if len(conflicts)+len(missing) == 0 || slices.ContainsFunc(named, func(c git.Landed) bool { return c.Approval == l.t.Approvals[len(l.t.Approvals)-1].Hash }) {
			return cmp.Or(l.repo.Pin(commit), l.do(l.landed(commit)))
		}
	}
	return err
}
