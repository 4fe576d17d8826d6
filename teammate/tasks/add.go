package tasks

import (
	"context"
	"os"
	"slices"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
)

// heldPlan is the reason on a planned task that the user has not released.
const heldPlan = "planned, and held for you: edit it, then delete its state line, or release the plan with baton plan --yes"

// Add adds a task at the end of the file, which it creates if there is none.
func (s *Service) Add(ctx context.Context, actor teammate.Actor, spec schema.Spec) (*schema.Task, error) {
	return s.AddOnce(ctx, actor, spec, "")
}

// AddOnce is [Service.Add], unless a task has been added with that key: then it returns that one.
func (s *Service) AddOnce(ctx context.Context, actor teammate.Actor, spec schema.Spec, key string) (*schema.Task, error) {
	if err := s.guardAdd(ctx, actor, spec); err != nil {
		return nil, err
	}
	spec, err := s.validate(spec)
	if err != nil {
		return nil, err
	}
	if err := createFile(s.Ledger); err != nil {
		return nil, err
	}
	e := actor.Sign(schema.NewAdd("", spec, "")).WithKey(key)
	var id string
	err = s.write(ctx, actor, func(tx *ledger.Tx) (err error) {
		id, err = s.add(actor, tx, e)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.Ledger.Task(id)
}

// guardAdd refuses a task that a model may not add, by whichever way it asks.
func (s *Service) guardAdd(ctx context.Context, actor teammate.Actor, spec schema.Spec) error {
	if !actor.IsModel() {
		return nil
	}
	if len(spec.Accept) == 0 {
		return schema.Refuse(schema.BadInput, "give at least one", "a task needs a criterion")
	}
	if len(spec.Checks) > 0 && s.Team.Policy().Unconfined() != nil {
		return schema.Refuse(schema.BadInput, "leave the check out, and say it as a criterion",
			"a teammate's checks run only in the sandbox, and there is none")
	}
	for _, command := range spec.Checks {
		if err := s.MayRun(ctx, actor, command); err != nil {
			return err
		}
	}
	return nil
}

func createFile(l *ledger.Ledger) error {
	if l.Started() || disk.Exists(l.Path) {
		return nil
	}
	f, err := os.OpenFile(l.Path, os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return f.Close()
}

func (s *Service) add(actor teammate.Actor, tx *ledger.Tx, e schema.Event) (id string, err error) {
	if id, done := tx.Board.Keys[e.Key]; done {
		return id, nil
	}
	for i, id := range e.Spec.After {
		t, err := tx.Board.Lookup(id)
		if err != nil {
			return "", err
		}
		e.Spec.After[i] = t.ID
	}
	if err := s.limitGrowth(actor, tx, &e); err != nil {
		return "", err
	}
	e, err = tx.Add(e)
	if err != nil || actor.Kind != teammate.Planner {
		return e.Task, err
	}
	_, err = tx.Do(schema.NewPlanBlock(e.Task, heldPlan))
	return e.Task, err
}

// limitGrowth keeps tasks from spawning tasks for ever.
func (s *Service) limitGrowth(actor teammate.Actor, tx *ledger.Tx, e *schema.Event) error {
	if !actor.IsModel() {
		return nil
	}
	depth := 1
	originID := ""
	if origin := tx.Board.Task(actor.Task); origin != nil {
		depth = origin.Depth + 1
		originID = origin.ID
		e.Causes = append(e.Causes, schema.Ref(origin.Last))
	}
	*e = e.WithOrigin(originID, depth)
	limits := s.Team.Limits.Run
	if depth > limits.Depth {
		return s.Events(actor).StopIn(tx, originID,
			teammate.Exceeded(config.LimitRunDepth, "tasks keep spawning tasks: this one would be %d steps from the user's", depth))
	}
	full := limits.Tasks > 0 && tx.Board.Added >= limits.Tasks
	if full && (actor.InRun() || s.Ledger.Running()) {
		return s.Events(actor).StopIn(tx, originID,
			teammate.Exceeded(config.LimitRunTasks, "teammates have added %d tasks in this run", tx.Board.Added))
	}
	return nil
}

// ReleasePlan lets the planned tasks that are held be claimed: those with the
// given ids, or else all. It returns their ids.
func (s *Service) ReleasePlan(ctx context.Context, actor teammate.Actor, only ...string) ([]string, error) {
	released, err := s.unblockAll(ctx, actor, "the plan was released", func(t *schema.Task) bool {
		return t.Planned && (len(only) == 0 || slices.Contains(only, t.ID))
	})
	return idsOf(released), err
}
