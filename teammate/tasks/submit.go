package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/change"
	"baton/teammate/check"
	"baton/teammate/config"
	"baton/teammate/mergequeue"
	"baton/teammate/proof"
	"baton/teammate/prose"
	"baton/teammate/rule"
)

// A submission is one submission on its way to review.
type submission struct {
	*Service
	actor   teammate.Actor
	library *config.Library
	task    *schema.Task
	summary string

	change    change.Change
	artifacts []schema.Artifact // the change, its diff and its report
	approvers []string          // that the rules add
	secrets   []schema.Hold     // for what the change must not add
	session   *check.Session
	output    string   // of its hooks and checks
	causes    []string // their events
}

// Submit sends a task to review, if it breaks no rule and its checks pass. Unless a run will, it then lands what is approved.
func (s *Service) Submit(ctx context.Context, actor teammate.Actor, id string, sub teammate.Submission) (*schema.Task, error) {
	library, err := s.Team.Usable()
	if err != nil {
		return nil, err
	}
	h := &submission{Service: s, actor: actor, library: library, summary: schema.Mask(strings.TrimSpace(sub.Summary))}
	if err := h.admit(ctx, id); err != nil {
		return nil, err
	}
	e, err := h.evaluate(ctx, sub)
	if err != nil {
		return nil, s.Events(actor).Refuse(ctx, schema.Submit, h.task.ID, err)
	}
	if err := h.record(ctx, e); err != nil {
		return nil, err
	}
	s.landFor(ctx, actor)
	return s.Ledger.Task(h.task.ID)
}

// evaluate takes a submission through each step, and returns its event, or the reason to refuse it.
func (h *submission) evaluate(ctx context.Context, sub teammate.Submission) (none schema.Event, _ error) {
	if err := h.snapshot(ctx, sub); err != nil {
		return none, h.warnOfUnreadable(err)
	}
	if err := h.checkStrays(sub); err != nil {
		return none, err
	}
	if err := h.checkSecrets(ctx); err != nil {
		return none, err
	}
	if err := h.applyRules(ctx); err != nil {
		return none, err
	}
	b, err := h.Ledger.Board()
	if err != nil {
		return none, err
	}
	h.session, err = h.Checks(h.actor, h.library).Begin(h.task, check.AtSubmit)
	if err != nil {
		return none, err
	}
	defer h.session.End()
	if h.writesTests(b) {
		return h.evaluateTests(ctx)
	}
	passed, err := h.runChecks(ctx)
	if err != nil {
		return none, err
	}
	grading, err := h.grade(ctx, b, passed)
	if err != nil {
		return none, err
	}
	if err := h.attach(schema.Output, h.output); err != nil {
		return none, err
	}
	flags := h.change.Suspect(h.task, h.sorter())
	return schema.NewSubmit(h.task.ID, h.excerpt(), h.artifacts, grading, flags, h.approvers), nil
}

// admit finds the task, unless a submission would be refused whatever it held. No check is spent on such a one.
func (h *submission) admit(ctx context.Context, id string) error {
	anyWork := []schema.Artifact{{Kind: schema.Report, Hash: "any"}}
	e := h.actor.Sign(schema.NewSubmit(id, h.excerpt(), anyWork, &schema.Grading{}, nil, nil))
	return h.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		if _, err := schema.Decide(tx.Board, e); err != nil {
			return tx.Refuse(e, err)
		}
		h.task = tx.Board.Task(id)
		return tx.Refuse(e, h.refuseUnread(h.actor, h.task))
	})
}

// excerpt returns as much of the summary as an event holds.
func (h *submission) excerpt() string { return prose.Clip(h.summary, 2000) }

func (h *submission) sorter() change.Sorter {
	return change.NewSorter(h.Ledger.Repo, h.Team.Team, h.task)
}

// attach stores text, if there is any, as one more artifact.
func (h *submission) attach(kind, text string) error {
	a, err := store(h.Ledger, kind, text)
	if a.Hash != "" {
		h.artifacts = append(slices.Clip(h.artifacts), a)
	}
	return err
}

// snapshot finds the change, and stores its diff and its report.
func (h *submission) snapshot(ctx context.Context, sub teammate.Submission) (err error) {
	h.change, err = h.resolve(ctx, sub)
	if err != nil {
		return err
	}
	if len(h.change.Artifacts) == 0 && h.summary == "" {
		return schema.Refuse(schema.CodeNoArtifact, "name what you made with --artifact or --commit, or say in a summary why nothing had to change",
			"%s has nothing to show for it%s", h.task.ID, h.leftOut())
	}
	h.artifacts = h.change.Artifacts
	if err := h.attach(schema.Diff, h.change.Diff); err != nil {
		return err
	}
	if sum := schema.Sum([]byte(h.change.Diff)); h.change.Diff != "" && sum != h.artifacts[len(h.artifacts)-1].Hash {
		h.artifacts[len(h.artifacts)-1].Unmasked = sum
	}
	if err := h.attach(schema.Report, h.summary); err != nil {
		return err
	}
	if h.task.RejectedContent == schema.Content(h.artifacts) {
		return schema.Refuse(schema.CodeUnchanged, "deal with its issues first", "this is the very artifact that was rejected for %s", h.task.ID)
	}
	return nil
}

// resolve returns the change that a submission means: a commit, the author's workspace, or files in the user's checkout.
func (h *submission) resolve(ctx context.Context, sub teammate.Submission) (c change.Change, err error) {
	t := h.task
	root := h.Ledger.Root
	tree := h.Workspaces().treeFor(t)
	var work change.Work
	switch {
	case sub.Commit != "":
		work, err = change.FromCommit(ctx, h.Ledger, h.Team.Team, t, sub.Commit)
	case isRemote(h.actor.Name):
		work, err = h.Workspaces().snapshot(ctx, t)
	case tree == nil:
		return change.FromFiles(ctx, h.Ledger, h.Team.Team, t, sub.Files)
	case tree.Gone():
		return c, schema.Refuse(schema.CodeNoArtifact, "run claim --worktree again for a new one, and do the work there",
			"the worktree of %s, %s, is gone, and what was in it with it", t.ID, tree.Root)
	default:
		work, err = h.Workspaces().snapshot(ctx, t)
	}
	if err != nil {
		return c, err
	}
	if tree != nil {
		root = tree.Root
	}
	c, err = change.Of(ctx, h.Ledger, h.Team.Team, t, work)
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

// applyRules refuses a change that breaks a rule, and finds the approvers that the rules add.
func (h *submission) applyRules(ctx context.Context) (err error) {
	judge := h.judge(h.actor, h.library)
	paths := change.Paths(h.change.Artifacts)
	patch := ""
	if len(judge.Rules) > 0 {
		patch, err = h.change.AsText(ctx, h.Ledger.Repo)
		if err != nil {
			return fmt.Errorf("reading the change, to apply the rules: %w", err)
		}
	}
	if err := judge.Change(paths, patch); err != nil {
		return err
	}
	if err := rule.ConflictMarks(h.change.Diff); err != nil {
		return err
	}
	approvers, hits := judge.Approvers(paths)
	h.approvers = approvers
	for _, hit := range hits {
		if err := h.Events(h.actor).RuleHit(ctx, h.task.ID, hit); err != nil {
			return err
		}
	}
	return nil
}

// runChecks runs the user's hooks and then the checks, and refuses a change that fails one.
func (h *submission) runChecks(ctx context.Context) (passed []schema.Trial, _ error) {
	if err := h.runHooks(ctx); err != nil {
		return nil, err
	}
	outcome, err := h.session.Pass(ctx, h.change.Artifacts)
	if err != nil {
		return nil, err
	}
	return outcome.Trials, h.note(outcome, "fix that, and submit again")
}

func (h *submission) runHooks(ctx context.Context) error {
	commit := schema.Find(h.change.Artifacts, schema.Commit)
	if commit.Hash == "" {
		return nil
	}
	hooks := h.Ledger.Repo.Hooks(ctx)
	outcome, err := h.session.PreCommit(ctx, hooks, commit)
	if err != nil {
		return err
	}
	if err := h.note(outcome, "fix that, and submit again"); err != nil || hooks.Find(git.CommitMsg) == "" {
		return err
	}
	draft := mergequeue.Message(ctx, h.Ledger, h.Team.Commit, h.task, h.summary)
	_, outcome, err = h.session.CommitMsg(ctx, hooks, commit, draft)
	if err != nil {
		return err
	}
	subject, _, _ := strings.Cut(draft, "\n")
	remedy := fmt.Sprintf("the subject is %q; the summary gives the body, and commit: in team.yaml the rest", subject)
	if h.Team.Commit.Subject == config.SubjectSummary {
		remedy = "the summary is the commit's message, and its first line the subject: mend it, and submit again"
	}
	return h.note(outcome, remedy)
}

// note adds an outcome to the submission, and refuses one that failed.
func (h *submission) note(outcome check.Outcome, remedy string) error {
	h.output += outcome.Output
	h.causes = append(h.causes, outcome.Events...)
	if outcome.Failed == "" {
		return nil
	}
	return schema.Refuse(schema.CodeCheckFailed, remedy, "%s%s", schema.MaskKnown(outcome.Failed), h.leftOut())
}

// leftOut tells the author what of its files the change lacks, if any.
func (h *submission) leftOut() string {
	if notes := h.change.LeftOut(); len(notes) > 0 {
		return "\nAs for the change, " + strings.Join(notes, ", and ")
	}
	return ""
}

// grade measures what the checks that have passed show about the change.
func (h *submission) grade(ctx context.Context, b *schema.Board, passed []schema.Trial) (*schema.Grading, error) {
	grader := proof.NewGrader(h.Ledger, h.Team.Team, b, h.task, h.session, check.AtSubmit)
	g, err := grader.Grade(ctx, h.change.Artifacts, passed, h.actor.IsUser())
	if err != nil {
		return nil, err
	}
	if h.changedNothing(b) {
		g.Holds = append(g.Holds, schema.Hold{Cause: schema.HoldNoChange})
	}
	if err := h.warnOfProof(g); err != nil {
		return nil, err
	}
	g.Holds = append(g.Holds, h.secrets...)
	return g, nil
}

// record journals the submission, unless the task has changed while its checks ran.
func (h *submission) record(ctx context.Context, request schema.Event) error {
	t, e := h.task, h.actor.Sign(request.CausedBy(h.causes...))
	if err := change.Pin(ctx, h.Ledger.Repo, e.Artifacts); err != nil {
		return fmt.Errorf("keeping the change from git's garbage collection: %w", err)
	}
	if err := ctx.Err(); err != nil { // the steps so far may have been cut short
		return err
	}
	needsUser := false
	err := h.write(ctx, h.actor, func(tx *ledger.Tx) error {
		now := tx.Board.Task(t.ID)
		changed := now.Claimed != t.Claimed || !slices.Equal(now.Checks, t.Checks)
		if now.State == schema.InProgress && now.Owner == h.actor.Name && changed {
			return tx.Refuse(e, schema.Refuse(schema.CodeStale, "submit it again", "%s changed while its checks ran", t.ID))
		}
		if err := h.refuseUnread(h.actor, now); err != nil {
			return tx.Refuse(e, err)
		}
		if _, err := tx.Do(e); err != nil {
			return err
		}
		now = tx.Board.Task(t.ID)
		needsUser = now.State == schema.Review && slices.Contains(tx.Board.Missing(now), schema.Human)
		return nil
	})
	if err == nil && needsUser {
		h.notify(ctx, h.actor, t, "waits for your approval")
	}
	return err
}
