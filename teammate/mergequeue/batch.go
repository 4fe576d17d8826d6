package mergequeue

// This file lands tasks together: it checks the top of a batch once, and halves a batch that fails.

import (
	"context"
	"errors"
	"slices"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/config"
)

// A round takes some approved tasks as far as they can go.
type round struct {
	queue  Queue
	runner check.Runner

	waiting  []*landing
	suspects int // so many of the first that wait have failed together
	setbacks int // tries in a row in which something moved
	landed   bool
	errs     []error
}

func (r *round) run(ctx context.Context) error {
	for len(r.waiting) > 0 && ctx.Err() == nil {
		batch := r.stack(ctx)
		if len(batch) == 0 {
			continue
		}
		err := r.try(ctx, batch)
		moved := errors.Is(err, errMoved) || errors.Is(err, errStuck)
		if !moved {
			r.setbacks = 0
		}
		if moved && r.setbacks < maxTries {
			r.setbacks++
		} else if err != nil {
			r.drop(ctx, err, batch...)
		}
	}
	return errors.Join(append(r.errs, ctx.Err())...)
}

// drop takes tasks out of the round, with what kept them from landing, if anything did.
func (r *round) drop(ctx context.Context, why error, landings ...*landing) {
	for _, l := range landings {
		i := slices.Index(r.waiting, l)
		if i < 0 {
			continue
		}
		r.waiting = slices.Delete(r.waiting, i, i+1)
		if i < r.suspects {
			r.suspects--
		}
		r.errs = append(r.errs, r.queue.settle(ctx, l, why))
		if t, _ := r.queue.Ledger.Task(l.task.ID); t != nil && t.State == schema.Completed {
			r.landed = true
		}
	}
}

// size returns how many tasks the next batch may have.
func (r *round) size() int {
	team := r.queue.Team
	switch {
	case team.Land == config.LandBranch: // each has a branch of its own
		return 1
	case r.suspects > 0:
		return max(r.suspects/2, 1)
	}
	return team.Limits.Landing.Batch
}

// stack returns the next batch, each change on the one before. It deals with the tasks that need no place in one.
func (r *round) stack(ctx context.Context) (batch []*landing) {
	size := r.size()
	for _, l := range slices.Clone(r.waiting) {
		if len(batch) == size {
			break
		}
		err := r.place(ctx, l, batch)
		switch {
		case errors.Is(err, errNotOnThis):
		case errors.Is(err, errMoved) && r.setbacks < maxTries:
			r.setbacks++
		case err != nil || l.merged.Hash == "":
			r.drop(ctx, err, l)
		default:
			batch = append(batch, l)
		}
	}
	return batch
}

// place puts a task on top of a batch, or else deals with it.
func (r *round) place(ctx context.Context, l *landing, batch []*landing) error {
	l.merged = schema.Artifact{}
	if landable, err := l.load(r.runner); !landable {
		return err
	}
	if dealt, err := l.finishInPlace(ctx); dealt {
		return err
	}
	if len(batch) == 0 {
		return l.stackOn(ctx, l.tip)
	}
	below := batch[len(batch)-1]
	if below.task.Branch != l.task.Branch || below.tip != l.tip {
		return errNotOnThis
	}
	return l.stackOn(ctx, below.merged.Hash)
}

// try lands a batch, or takes out of the round what stands in its way, or narrows down which task that is.
func (r *round) try(ctx context.Context, batch []*landing) error {
	for _, step := range []func(context.Context, []*landing) (bool, error){r.clear, r.check, r.accept, r.commit} {
		if ok, err := step(ctx, batch); !ok {
			return err
		}
	}
	if r.queue.Team.Land == config.LandBranch {
		r.drop(ctx, batch[0].offer(ctx), batch[0])
		return nil
	}
	if err := advance(ctx, r.queue.Journal, batch); err != nil {
		return err
	}
	r.drop(ctx, nil, batch...)
	return nil
}

// clear reports whether the batch would harm none of the person's work. The tasks that would, wait.
func (r *round) clear(ctx context.Context, batch []*landing) (bool, error) {
	if r.queue.Team.Land == config.LandBranch {
		return true, nil
	}
	top := batch[len(batch)-1]
	var paths []string
	for _, l := range batch {
		paths = append(paths, l.merged.Paths...)
	}
	if top.obstacle(ctx, top.merged.Hash, paths) == "" {
		return true, nil
	}
	all := true
	for _, l := range batch {
		if why := l.obstacle(ctx, top.merged.Hash, l.merged.Paths); why != "" {
			r.drop(ctx, l.wait(ctx, "%s", why), l)
			all = false
		}
	}
	return all, nil
}

// check runs each task's checks on the top of the batch. A command that several have runs once.
func (r *round) check(ctx context.Context, batch []*landing) (bool, error) {
	top := batch[len(batch)-1].merged
	for _, l := range batch {
		l.session.NoRetry = r.suspects > 0 && len(batch) > 1 // nobody is blamed for this failure
		top.Paths = l.merged.Paths
		if err := l.check(ctx, []schema.Artifact{top}); err != nil {
			r.drop(ctx, err, l)
			return false, nil
		}
		l.session.NoRetry = false
		if l.outcome.Failed == "" {
			continue
		}
		if len(batch) > 1 {
			r.suspect(batch)
			return false, nil
		}
		r.drop(ctx, l.reject(ctx, l.outcome.Events, l.outcome.Failed), l)
		r.suspects = 0
		return false, nil
	}
	return true, nil
}

// suspect puts a batch that has failed first in line, to be halved.
func (r *round) suspect(batch []*landing) {
	others := slices.DeleteFunc(r.waiting, func(l *landing) bool { return slices.Contains(batch, l) })
	r.waiting = slices.Concat(batch, others)
	r.suspects = len(batch)
}

// accept reports whether every task of a batch that has passed can land.
func (r *round) accept(ctx context.Context, batch []*landing) (all bool, _ error) {
	all = true
	for _, l := range batch {
		ok, err := l.accept(ctx)
		if errors.Is(err, errMoved) {
			return false, err
		}
		if !ok {
			r.drop(ctx, err, l)
			all = false
		}
	}
	return all, nil
}

// commit makes the batch's commits, and reports whether it could.
func (r *round) commit(ctx context.Context, batch []*landing) (bool, error) {
	parent := batch[0].tip
	policy := policyOf(ctx, batch[0].repo)
	for _, l := range batch {
		if err := l.commit(ctx, parent, policy); err != nil {
			r.drop(ctx, err, l)
			return false, nil
		}
		parent = l.merged.Hash
	}
	if err := batch[0].repo.Pin(ctx, parent); err != nil {
		return false, err
	}
	err := disk.Step("land.committed", parent)
	return err == nil, err
}
