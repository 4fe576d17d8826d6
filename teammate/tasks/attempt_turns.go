package tasks

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/scheduler"
)

// This file follows what an attempt's model reads and spends.

// DiffPage returns a page of a task's change, counted from 1, and notes that the model has seen it.
func (a *Attempt) DiffPage(ctx context.Context, id string, n int) (string, error) {
	t, err := a.Service.Task(ctx, id)
	if err != nil {
		return "", err
	}
	return a.page(ctx, t, n)
}

func (a *Attempt) page(ctx context.Context, t *schema.Task, n int) (string, error) {
	text, _, err := a.Service.page(ctx, t, n)
	if err == nil {
		a.saw(t, n)
	}
	return text, err
}

func (a *Attempt) saw(t *schema.Task, page int) {
	submission := schema.Digest(t.Artifacts)
	a.update(func(actor *teammate.Actor) {
		pages := actor.PagesSeen[submission]
		if slices.Contains(pages, page) {
			return
		}
		seen := map[string][]int{}
		maps.Copy(seen, actor.PagesSeen)
		seen[submission] = append(slices.Clip(pages), page)
		actor.PagesSeen = seen
	})
}

// ReviewBrief returns what a reviewer is told besides the task. A bare one leaves it to the caller to show the change.
func (a *Attempt) ReviewBrief(ctx context.Context, bare bool) (teammate.Review, error) {
	claim, err := a.Claimed()
	if err != nil {
		return teammate.Review{}, err
	}
	review := a.Service.reviewBrief(ctx, claim, bare)
	if review.Pages > 0 {
		a.saw(claim, 1)
	}
	return review, nil
}

// Ack is [Service.Ack], and notes how deep a reply would be. The user's word starts a new chain of replies.
func (a *Attempt) Ack(ctx context.Context, messages []schema.Message) error {
	actor, err := a.live()
	if err != nil {
		return err
	}
	a.update(func(actor *teammate.Actor) {
		for _, m := range messages {
			actor.MailDepth = max(actor.MailDepth, m.Depth)
			if m.From == schema.Human {
				actor.MailDepth = 0
			}
		}
	})
	return a.Service.Ack(ctx, actor, messages)
}

// StartTurn refuses a turn, counted from 1, that the limits do not allow.
func (a *Attempt) StartTurn(ctx context.Context, turn int) error {
	actor, err := a.live()
	if err != nil {
		return err
	}
	l, limits := a.Service.Ledger, a.Service.Team.Limits
	if err := l.Sync(ctx); err != nil { // a note saved a moment ago must not miss this turn
		return err
	}
	b, err := l.Board()
	if err != nil {
		return err
	}
	_, runSpent := scheduler.RunSpent(b, limits)
	reached, taskSpent := scheduler.TaskSpent(b.Task(actor.Task), limits)
	switch {
	case runSpent && actor.InRun():
		return schema.Refuse(teammate.CodeSpent, "the next run goes on from here", "the run's budget is spent")
	case turn > limits.Task.Turns:
		return a.Stop(ctx, teammate.Exceeded(config.LimitTaskTurns, "%d turns were not enough", limits.Task.Turns))
	case taskSpent:
		return a.Stop(ctx, reached)
	}
	return nil
}

// RecordTurn journals a turn. That event is the cause of what the actor does next.
func (a *Attempt) RecordTurn(ctx context.Context, turn teammate.Turn) error {
	actor, err := a.live()
	if err != nil {
		return err
	}
	record := schema.TurnRecord{Model: turn.Model, Summary: turn.Summary, Tokens: turn.Tokens, Coordination: turn.Coordination}
	if !turn.Step {
		record.Usage = a.Service.Team.Priced(turn.Model, turn.Usage)
	}
	record.Transcript, err = store(a.Service.Ledger, schema.Transcript, turn.Transcript)
	if err != nil {
		return err
	}
	e, err := a.Service.Events(actor).Record(ctx, schema.NewTurn(actor.Task, record).CausedBy(turn.Mail...))
	if err != nil {
		return fmt.Errorf("recording a turn: %w", err)
	}
	a.update(func(actor *teammate.Actor) { actor.Causes = []string{schema.Ref(e.Seq)} })
	return nil
}

// Announce says what the actor is doing.
func (a *Attempt) Announce(_ context.Context, state teammate.Activity) error {
	actor, err := a.live()
	if err == nil {
		a.Service.Members.Announce(actor.Name, state, a.seen)
	}
	return err
}
