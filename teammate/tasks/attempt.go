package tasks

import (
	"context"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/check"
	"baton/teammate/scheduler"
	"baton/teammate/workspace"
)

// Attempt holds the state of one claim: the task, what its model has read, and the events that cause its next request.
// It is a [teammate.Attempt], and is safe for concurrent use.
type Attempt struct {
	Service *Service // with the settings that the attempt began with

	claim   *schema.Task // as it was claimed; nil if the attempt has no claim of its own
	seen    int          // the last event that its coordinator had looked at
	changes <-chan struct{}
	ended   atomic.Bool

	mu    sync.Mutex
	actor teammate.Actor
}

var _ teammate.Attempt = (*Attempt)(nil)

// NewAttempt returns an attempt with no claim of its own, as the planner has. That of an MCP client follows the task that it last claimed.
func (s *Service) NewAttempt(actor teammate.Actor) *Attempt {
	return &Attempt{Service: s, actor: actor}
}

// ID returns the id by which [Coordinator.Attempt] finds the attempt.
func (a *Attempt) ID() int {
	if a.claim == nil {
		return teammate.NoClaim
	}
	return teammate.Assignment{Task: a.claim}.AttemptID()
}

// Actor returns the attempt's actor, with what it has done and read so far.
func (a *Attempt) Actor() teammate.Actor {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.actor
}

// update changes the actor. Copies of the old one may be in use, so change must replace its slices and maps.
func (a *Attempt) update(change func(*teammate.Actor)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.actor)
}

// live returns the actor, unless another attempt has begun.
func (a *Attempt) live() (teammate.Actor, error) {
	actor := a.Actor()
	if a.ended.Load() {
		return actor, schema.Refuse(schema.CodeStale, "take a task first", "that attempt of %s's has ended", actor.Name)
	}
	return actor, nil
}

// Claimed returns the task as it was claimed, unless the attempt has none, or has ended.
func (a *Attempt) Claimed() (*schema.Task, error) {
	actor, err := a.live()
	if err == nil && a.claim == nil {
		err = schema.Refuse(schema.CodeStale, "take a task first", "%s has claimed no task", actor.Name)
	}
	return a.claim, err
}

// actorFor returns the actor for a verb on a task. A teammate may move only the task of its attempt, while that very claim lasts.
func (a *Attempt) actorFor(ctx context.Context, verb schema.Kind, id string) (teammate.Actor, error) {
	actor := a.Actor()
	if actor.Kind != teammate.Worker {
		return actor, nil
	}
	events := a.Service.Events(actor)
	claim, err := a.Claimed()
	if err != nil {
		return actor, events.Refuse(ctx, verb, "", err)
	}
	now, err := a.Service.Ledger.Task(id)
	if err != nil {
		return actor, err
	}
	if now.ID != claim.ID || !a.lasts(now) {
		return actor, events.Refuse(ctx, verb, now.ID, schema.Refuse(schema.CodeNotOwner, "leave it alone", "%s does not hold %s", actor.Name, now.ID))
	}
	return actor, nil
}

// lasts reports whether the claimed task, as it is now, is still under the attempt's claim.
func (a *Attempt) lasts(now *schema.Task) bool {
	return now.Owner == a.claim.Owner && now.State == a.claim.State && now.Claimed == a.claim.Claimed
}

// Claim is [Service.Claim] for an agent that chooses its own tasks.
func (a *Attempt) Claim(ctx context.Context, want teammate.ClaimRequest) (teammate.Assignment, error) {
	actor, err := a.live()
	if err != nil {
		return teammate.Assignment{}, err
	}
	got, err := a.Service.Claim(ctx, actor, want)
	if got.Task != nil {
		a.update(func(actor *teammate.Actor) { actor.Task = got.ID })
	}
	if err == nil && got.State == schema.Review && !actor.InRun() {
		_, _ = a.page(ctx, got.Task, 1) // the brief holds this page, or else says why it cannot
	}
	return got, err
}

// Prepare fills the worktree: for the claimed task, unless that has had all its attempts, or with no claim from the branch's tip.
func (a *Attempt) Prepare(ctx context.Context) (teammate.Workspace, error) {
	actor, err := a.live()
	if err != nil {
		return teammate.Workspace{}, err
	}
	s, t := a.Service, a.claim
	if t == nil {
		return s.prepareAtTip(ctx, actor.Name)
	}
	if reached, exhausted := scheduler.AttemptsSpent(t, s.Team.Limits); exhausted {
		return teammate.Workspace{}, a.Stop(ctx, reached)
	}
	prepared, err := s.Workspaces().prepare(ctx, occupant{name: actor.Name}, t)
	return prepared, check.SetupFault(err)
}

func (s *Service) prepareAtTip(ctx context.Context, member string) (teammate.Workspace, error) {
	b, err := s.Ledger.Board()
	if err != nil {
		return teammate.Workspace{}, err
	}
	target, err := s.Target(ctx, b.Into)
	if err != nil {
		return teammate.Workspace{}, err
	}
	return s.Workspaces().checkout(ctx, occupant{name: member, branch: target.Branch}, workspace.Order{Commit: target.Tip})
}

// Files lists the files in the worktree that can be part of a change.
func (a *Attempt) Files(ctx context.Context) ([]string, error) {
	tree := a.Service.Worktrees.Find(a.Actor().Name)
	if tree == nil {
		return nil, fs.ErrNotExist
	}
	paths, err := tree.Files(ctx)
	offLimits := a.Service.Ledger.OffLimits()
	return slices.DeleteFunc(paths, func(path string) bool { return schema.Match(offLimits, path) || tree.IsCopied(path) }), err
}

// AwaitLoss returns nil within a moment of the end of the claim.
func (a *Attempt) AwaitLoss(ctx context.Context) error {
	claim, err := a.Claimed()
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		if now, err := a.Service.Ledger.Task(claim.ID); err == nil && !a.lasts(now) {
			return nil
		}
		wait(ctx, nil, 200*time.Millisecond) // in a busy team, most events are other teammates'
		wait(ctx, a.changes, time.Hour)
	}
	return context.Cause(ctx)
}

// Requeue releases the claimed task, and the attempt does not count against its limit.
func (a *Attempt) Requeue(ctx context.Context, reason string) error {
	claim, err := a.Claimed()
	if err != nil {
		return err
	}
	actor, err := a.actorFor(ctx, schema.Release, claim.ID)
	if err != nil {
		return err
	}
	_, err = a.Service.endClaim(ctx, actor, schema.NewFreeRelease(claim.ID, reason))
	return err
}

// Finish saves any work in the worktree that the journal lacks.
func (a *Attempt) Finish(ctx context.Context) error {
	claim, err := a.Claimed()
	if err != nil {
		return err
	}
	return a.Service.Workspaces().saveUnrecorded(ctx, claim.Owner)
}
