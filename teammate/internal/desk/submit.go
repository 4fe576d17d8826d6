package desk

import (
	"context"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/internal/change"
	"baton/teammate/internal/check"
	"baton/teammate/internal/prose"
	"baton/teammate/internal/seat"
)

// Submit sends a task to review, if it breaks no rule and its checks pass.
func (d *Desk) Submit(ctx context.Context, id string, sub seat.Submission) (*schema.Task, error) {
	sub.Summary = strings.TrimSpace(sub.Summary)
	judge, err := d.judge(id)
	if err != nil {
		return nil, err
	}
	e := d.clerk.Request(schema.Submit, id, prose.Clip(sub.Summary, 2000))
	t, err := d.maySubmit(e)
	if err != nil {
		return nil, err
	}
	c, err := d.handIn(t, sub, &e)
	if err != nil {
		return nil, d.clerk.Refuse(schema.Submit, t.ID, err)
	}
	e.Gates, err = judge.Change(c)
	if err != nil {
		return nil, err
	}
	runner := check.Runner{Site: d.site, Clerk: d.clerk, Library: judge.Library, ByHand: !d.live}
	outcome, err := runner.Task(ctx, t, c.Artifacts, check.AtSubmit)
	if err != nil {
		return nil, err
	}
	if outcome.Failed != "" {
		return nil, d.clerk.Refuse(schema.Submit, t.ID, schema.Refuse(schema.CodeCheckFailed, "fix that, and submit again", "%s", outcome.Failed))
	}
	e.Items = c.Suspect(t)
	e.Causes = append(e.Causes, outcome.Events...)
	if err := d.clerk.Attach(&e, schema.Output, outcome.Output); err != nil {
		return nil, err
	}
	if err := d.record(ctx, t, e); err != nil {
		return nil, err
	}
	return d.finish(ctx, t.ID)
}

// maySubmit returns the task, unless a submission would be refused whatever it held. No check is spent on that.
func (d *Desk) maySubmit(e schema.Event) (t *schema.Task, err error) {
	e.Artifacts = []schema.Artifact{{Kind: schema.Report, Hash: "any"}}
	err = d.site.Ledger.Update(func(tx *ledger.Tx) error {
		if _, err := schema.Decide(tx.Board, e); err != nil {
			return tx.Refuse(e, err)
		}
		t = tx.Board.Task(e.Task)
		return tx.Refuse(e, d.steered(t))
	})
	return t, err
}

// handIn resolves a submission, and gives the event its artifacts.
func (d *Desk) handIn(t *schema.Task, sub seat.Submission, e *schema.Event) (change.Change, error) {
	c, err := d.resolve(t, sub)
	if err != nil {
		return c, err
	}
	if len(c.Artifacts) == 0 && sub.Summary == "" {
		return c, schema.Refuse(schema.CodeNoArtifact, "name what you made with --artifact or --commit, or say in a summary why nothing had to change",
			"%s has nothing to show for it", t.ID)
	}
	e.Artifacts = c.Artifacts
	if err := d.clerk.Attach(e, schema.Diff, c.Diff); err != nil {
		return c, err
	}
	if err := d.clerk.Attach(e, schema.Report, sub.Summary); err != nil {
		return c, err
	}
	if t.Judged == schema.Content(e.Artifacts) {
		return c, schema.Refuse(schema.CodeUnchanged, "deal with its issues first", "this is the very artifact that was rejected for %s", t.ID)
	}
	return c, nil
}

func (d *Desk) resolve(t *schema.Task, sub seat.Submission) (c change.Change, err error) {
	root := d.site.Ledger.Root
	tree := d.keeper.treeFor(t)
	if tree != nil {
		root = tree.Root
	}
	var work []schema.Artifact
	switch {
	case sub.Commit != "":
		work, err = change.FromCommit(d.site, t, sub.Commit)
	case tree != nil:
		work, err = d.keeper.workSoFar(t)
	default:
		return change.FromFiles(d.site, t, sub.Files)
	}
	if err != nil {
		return c, err
	}
	c, err = change.Of(d.site.Ledger.Repo, work)
	if err != nil {
		return c, err
	}
	for _, name := range sub.Files {
		if err := c.Covers(t, root, name); err != nil {
			return c, err
		}
	}
	return c, nil
}

// record journals a submission of t, unless t has changed while its checks ran.
func (d *Desk) record(ctx context.Context, t *schema.Task, e schema.Event) error {
	needsPerson := false
	err := d.write(ctx, func(tx *ledger.Tx) error {
		now := tx.Board.Task(t.ID)
		changed := now.Claimed != t.Claimed || !slices.Equal(now.Checks, t.Checks)
		if now.State == schema.InProgress && now.Owner == d.Name() && changed {
			return tx.Refuse(e, schema.Refuse(schema.CodeStale, "submit it again", "%s changed while its checks ran", t.ID))
		}
		if err := d.steered(now); err != nil {
			return tx.Refuse(e, err)
		}
		if _, err := tx.Do(e); err != nil {
			return err
		}
		needsPerson = slices.Contains(tx.Board.Missing(tx.Board.Task(t.ID)), schema.Human)
		return nil
	})
	if err == nil && needsPerson {
		d.notify(ctx, t, "waits for your approval")
	}
	return err
}

// steered refuses a model that has not read what the person last said.
func (d *Desk) steered(t *schema.Task) error {
	if !d.live || t == nil || t.Owner != d.Name() {
		return nil
	}
	unread, err := d.site.Roll.Box(d.Name()).Unread()
	if t.Exec != "" && t.State == schema.InProgress { // a command reads no mail
		unread = nil
	}
	fromPerson := func(m schema.Message) bool { return m.From == schema.Human }
	if len(t.Steering) > 0 || slices.ContainsFunc(unread, fromPerson) {
		return schema.Refuse(schema.CodeUnread, "read it in your inbox, act on it, and try again",
			"the person has said something about your work that you have not read")
	}
	return err
}

// finish lands a task if it is ready to, and returns it.
func (d *Desk) finish(ctx context.Context, id string) (*schema.Task, error) {
	if !d.managed && d.site.Running() { // otherwise it has been seen to, or is about to be
		if err := d.queue().Land(ctx, id); err != nil {
			return nil, err
		}
	}
	return d.site.Task(id)
}
