package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"baton/ledger"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/mergequeue"
	"baton/teammate/rule"
)

// EventWriter journals what happens around an actor's requests: checks, refusals, limits and landings.
// What has happened is recorded even if the caller's context has ended.
type EventWriter struct {
	Ledger *ledger.Ledger
	Actor  teammate.Actor
}

// Record journals an event as the actor's.
func (w EventWriter) Record(ctx context.Context, e schema.Event) (schema.Event, error) {
	return w.Ledger.Record(context.WithoutCancel(ctx), w.Actor.Sign(e))
}

// Log records something that happened, and changes nothing.
func (w EventWriter) Log(ctx context.Context, task, text string) {
	_, err := w.Record(ctx, schema.NewLog(task, text))
	w.Ledger.WarnIf(err)
}

// Checked records a run of a check. The event is baton's, whoever asked for the check.
func (w EventWriter) Checked(ctx context.Context, task string, run schema.CheckRecord) (event int, _ error) {
	e, err := w.Ledger.Record(context.WithoutCancel(ctx), schema.NewCheck(task, run).CausedBy(w.Actor.Causes...))
	return e.Seq, err
}

// RuleHit records what a rule has done.
func (w EventWriter) RuleHit(ctx context.Context, task string, hit rule.Hit) error {
	_, err := w.Record(ctx, schema.NewRuleHit(task, hit.Rule, string(hit.Stage), hit.Text))
	return err
}

// Refuse records the refusal of a request of the kind verb, and returns it. Any other error, or nil, is only returned.
func (w EventWriter) Refuse(ctx context.Context, verb schema.Kind, task string, refusal error) error {
	if violation, ok := errors.AsType[*rule.Violation](refusal); ok {
		return cmp.Or(w.RuleHit(ctx, task, violation.Hit), refusal)
	}
	if warning, ok := errors.AsType[*warning](refusal); ok {
		_, err := w.Record(ctx, schema.NewRefused(task, verb, refusal, warning.topics...))
		return cmp.Or(err, refusal)
	}
	if schema.Code(refusal) == "" {
		return refusal
	}
	return w.Ledger.Update(context.WithoutCancel(ctx), func(tx *ledger.Tx) error {
		return tx.Refuse(w.Actor.Sign(schema.Event{Kind: verb, Task: task}), refusal)
	})
}

// Stop records that a limit was reached, and returns the refusal.
func (w EventWriter) Stop(ctx context.Context, task string, reached teammate.LimitReached) error {
	return w.Ledger.Update(context.WithoutCancel(ctx), func(tx *ledger.Tx) error { return w.StopIn(tx, task, reached) })
}

// StopIn is [EventWriter.Stop] within a write.
func (w EventWriter) StopIn(tx *ledger.Tx, task string, reached teammate.LimitReached) error {
	remedy := "the user can say how to go on"
	if reached.Limit != "" {
		remedy = "the user can raise the limit in team.yaml"
	}
	refusal := schema.Refuse(schema.CodeLimit, remedy, "%s", reached)
	_, err := tx.Try(w.Actor.Sign(schema.NewLimit(task, string(reached.Limit), refusal.Error())))
	return cmp.Or(err, refusal)
}

// Write stores the events of the merge queue's steps, as [mergequeue.Journal] describes.
func (w EventWriter) Write(ctx context.Context, steps ...mergequeue.Step) (b *schema.Board, _ error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	err := w.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		for _, step := range steps {
			if err := runStep(ctx, tx, step); err != nil {
				return err
			}
		}
		b = tx.Board
		return nil
	})
	return b, err
}

func runStep(ctx context.Context, tx *ledger.Tx, step mergequeue.Step) error {
	events, err := step(ctx, tx.Board)
	if err != nil {
		return err
	}
	for _, e := range events {
		if _, err := tx.Do(e); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// store stores text as an artifact. For no text, it returns the zero artifact.
func store(l *ledger.Ledger, kind, text string) (schema.Artifact, error) {
	if text == "" {
		return schema.Artifact{}, nil
	}
	a, err := l.Put(kind, []byte(text))
	if err != nil {
		return schema.Artifact{}, fmt.Errorf("storing the %s: %w", kind, err)
	}
	return a, nil
}
