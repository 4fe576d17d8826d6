package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/check"
	"baton/teammate/config"
	"baton/teammate/mergequeue"
	"baton/teammate/prose"
	"baton/teammate/seat"
)

// A handing is one submission on its way to review.
type handing struct {
	*Desk
	task    *schema.Task
	summary string
	event   schema.Event
	change  change.Change
	session *check.Session
	secrets []schema.Hold // for what the change must not add
	output  string        // of its hooks and checks
}

// Submit sends a task to review, if it breaks no rule and its checks pass.
func (d *Desk) Submit(ctx context.Context, id string, sub seat.Submission) (*schema.Task, error) {
	judge, err := d.judge(id)
	if err != nil {
		return nil, err
	}
	h := &handing{Desk: d, summary: schema.Mask(strings.TrimSpace(sub.Summary))}
	h.event = d.clerk.Request(schema.Submit, id, prose.Clip(h.summary, 2000))
	h.task, err = d.maySubmit(ctx, h.event)
	if err != nil {
		return nil, err
	}
	if err := h.handIn(ctx, sub); err != nil {
		return nil, h.refuseOrTell(ctx, err)
	}
	if err := h.vetStrays(ctx, sub); err != nil {
		return nil, err
	}
	if err := h.vetSecrets(ctx); err != nil {
		return nil, err
	}
	h.event.Gates, err = judge.Change(ctx, h.change)
	if err != nil {
		return nil, err
	}
	runner := check.Runner{Site: d.site, Clerk: d.clerk, Library: judge.Library, ByHand: !d.live}
	if err := h.submit(ctx, runner); err != nil {
		return nil, err
	}
	return d.finish(ctx, h.task.ID)
}

func (h *handing) refuse(ctx context.Context, err error) error {
	return h.clerk.Refuse(ctx, schema.Submit, h.task.ID, err)
}

// submit checks and grades the change, and journals it.
func (h *handing) submit(ctx context.Context, runner check.Runner) (err error) {
	b, err := h.site.Ledger.Board()
	if err != nil {
		return err
	}
	h.session, err = runner.Begin(h.task, check.AtSubmit)
	if err != nil {
		return err
	}
	if h.writesTests(b) {
		defer h.session.End()
		return h.submitTests(ctx)
	}
	g, err := h.grade(ctx)
	h.session.End()
	if err != nil {
		return err
	}
	if h.changedNothing(b, runner.Library) {
		g.Holds = append(g.Holds, schema.Hold{Cause: schema.HoldNoChange})
	}
	if err := h.tellOfProof(ctx, g); err != nil {
		return err
	}
	g.Holds = append(g.Holds, h.secrets...)
	h.event.Grading = g
	h.event.Meta = map[string]string{schema.MetaGrade: g.Grade()}
	h.event.Items = h.change.Suspect(h.task, change.NewSorter(h.site, h.task))
	if err := h.clerk.Attach(&h.event, schema.Output, h.output); err != nil {
		return err
	}
	return h.record(ctx)
}

// grade runs the person's hooks and the checks, and measures what those show.
func (h *handing) grade(ctx context.Context) (*schema.Grading, error) {
	if err := h.runHooks(ctx); err != nil {
		return nil, err
	}
	outcome, err := h.session.Pass(ctx, h.change.Artifacts)
	if err != nil {
		return nil, err
	}
	if err := h.note(ctx, outcome, "fix that, and submit again"); err != nil {
		return nil, err
	}
	return h.session.Grade(ctx, h.change.Artifacts, outcome, h.Name() == schema.Human)
}

func (h *handing) runHooks(ctx context.Context) error {
	commit := schema.Find(h.change.Artifacts, schema.Commit)
	if commit.Hash == "" {
		return nil
	}
	hooks := h.site.Ledger.Repo.Hooks(ctx)
	outcome, err := h.session.PreCommit(ctx, hooks, commit)
	if err != nil {
		return err
	}
	if err := h.note(ctx, outcome, "fix that, and submit again"); err != nil || hooks.Find(git.CommitMsg) == "" {
		return err
	}
	draft := mergequeue.Message(ctx, h.site, h.task, h.summary)
	_, outcome, err = h.session.CommitMsg(ctx, hooks, commit, draft)
	if err != nil {
		return err
	}
	subject, _, _ := strings.Cut(draft, "\n")
	remedy := fmt.Sprintf("the subject is %q; the summary gives the body, and commit: in team.yaml the rest", subject)
	if h.site.Team.Commit.Subject == config.SubjectSummary {
		remedy = "the summary is the commit's message, and its first line the subject: mend it, and submit again"
	}
	return h.note(ctx, outcome, remedy)
}

// note adds an outcome to the submission, and refuses one that failed.
func (h *handing) note(ctx context.Context, outcome check.Outcome, remedy string) error {
	h.output += outcome.Output
	h.event.Causes = append(h.event.Causes, outcome.Events...)
	if outcome.Failed == "" {
		return nil
	}
	return h.refuse(ctx, schema.Refuse(schema.CodeCheckFailed, remedy, "%s%s", schema.MaskKnown(outcome.Failed), h.leftOut()))
}

// leftOut tells the author what of its files the change lacks, if any.
func (h *handing) leftOut() string {
	if notes := h.change.LeftOut(); len(notes) > 0 {
		return "\nAs for the change, " + strings.Join(notes, ", and ")
	}
	return ""
}

// maySubmit returns the task, unless a submission would be refused whatever it held. No check is spent on that.
func (d *Desk) maySubmit(ctx context.Context, e schema.Event) (t *schema.Task, err error) {
	e.Artifacts = []schema.Artifact{{Kind: schema.Report, Hash: "any"}}
	err = d.site.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		if _, err := schema.Decide(tx.Board, e); err != nil {
			return tx.Refuse(e, err)
		}
		t = tx.Board.Task(e.Task)
		return tx.Refuse(e, d.steered(t))
	})
	return t, err
}

// handIn resolves a submission, and gives the event its artifacts.
func (h *handing) handIn(ctx context.Context, sub seat.Submission) (err error) {
	t, e := h.task, &h.event
	h.change, err = h.resolve(ctx, t, sub)
	if err != nil {
		return err
	}
	if len(h.change.Artifacts) == 0 && h.summary == "" {
		return schema.Refuse(schema.CodeNoArtifact, "name what you made with --artifact or --commit, or say in a summary why nothing had to change",
			"%s has nothing to show for it%s", t.ID, h.leftOut())
	}
	e.Artifacts = h.change.Artifacts
	if err := h.clerk.Attach(e, schema.Diff, h.change.Diff); err != nil {
		return err
	}
	if sum := schema.Sum([]byte(h.change.Diff)); h.change.Diff != "" && sum != e.Artifacts[len(e.Artifacts)-1].Hash {
		e.Artifacts[len(e.Artifacts)-1].Unmasked = sum
	}
	if err := h.clerk.Attach(e, schema.Report, h.summary); err != nil {
		return err
	}
	if t.Judged == schema.Content(e.Artifacts) {
		return schema.Refuse(schema.CodeUnchanged, "deal with its issues first", "this is the very artifact that was rejected for %s", t.ID)
	}
	return nil
}

func (d *Desk) resolve(ctx context.Context, t *schema.Task, sub seat.Submission) (c change.Change, err error) {
	root := d.site.Ledger.Root
	tree := d.keeper.treeFor(t)
	var work change.Work
	switch {
	case sub.Commit != "":
		work, err = change.FromCommit(ctx, d.site, t, sub.Commit)
	case isAway(d.Name()):
		work, err = d.keeper.snapshot(ctx, t)
	case tree == nil:
		return change.FromFiles(ctx, d.site, t, sub.Files)
	case tree.Gone():
		return c, schema.Refuse(schema.CodeNoArtifact, "run claim --worktree again for a new one, and do the work there",
			"the worktree of %s, %s, is gone, and what was in it with it", t.ID, tree.Root)
	default:
		work, err = d.keeper.snapshot(ctx, t)
	}
	if err != nil {
		return c, err
	}
	if tree != nil {
		root = tree.Root
	}
	c, err = change.Of(ctx, d.site, t, work)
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

// record journals the event, unless the task has changed while its checks ran.
func (h *handing) record(ctx context.Context) error {
	t, e := h.task, h.event
	if err := change.Pin(ctx, h.site.Ledger.Repo, e.Artifacts); err != nil {
		return err
	}
	needsPerson := false
	err := h.write(ctx, func(tx *ledger.Tx) error {
		now := tx.Board.Task(t.ID)
		changed := now.Claimed != t.Claimed || !slices.Equal(now.Checks, t.Checks)
		if now.State == schema.InProgress && now.Owner == h.Name() && changed {
			return tx.Refuse(e, schema.Refuse(schema.CodeStale, "submit it again", "%s changed while its checks ran", t.ID))
		}
		if err := h.steered(now); err != nil {
			return tx.Refuse(e, err)
		}
		if _, err := tx.Do(e); err != nil {
			return err
		}
		now = tx.Board.Task(t.ID)
		needsPerson = now.State == schema.Review && slices.Contains(tx.Board.Missing(now), schema.Human)
		return nil
	})
	if err == nil && needsPerson {
		h.notify(ctx, t, "waits for your approval")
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
