package tasks

import (
	"context"
	"os"
	"slices"
	"strconv"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/seat"
)

// heldPlan is the reason on a planned task that the person has not released.
const heldPlan = "planned, and held for you: edit it, then delete its state line, or release the plan with baton plan --yes"

// Add adds a task at the end of the file, which it creates if there is none.
func (d *Desk) Add(ctx context.Context, spec schema.Spec) (*schema.Task, error) {
	return d.AddOnce(ctx, spec, "")
}

// AddOnce is [Desk.Add], unless a task has been added with that key: then it returns that one.
func (d *Desk) AddOnce(ctx context.Context, spec schema.Spec, key string) (*schema.Task, error) {
	if err := d.guardAdd(ctx, spec); err != nil {
		return nil, err
	}
	spec, err := vet(d.site, spec)
	if err != nil {
		return nil, err
	}
	if err := createFile(d.site.Ledger); err != nil {
		return nil, err
	}
	e := d.clerk.Request(schema.Add, "", "")
	e.Spec = &spec
	e.Key = key
	var id string
	err = d.write(ctx, func(tx *ledger.Tx) (err error) {
		id, err = d.add(tx, e)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.site.Task(id)
}

// guardAdd refuses a task that a model may not add, by whichever way it asks.
func (d *Desk) guardAdd(ctx context.Context, spec schema.Spec) error {
	if !d.live {
		return nil
	}
	if len(spec.Accept) == 0 {
		return schema.Refuse(schema.BadInput, "give at least one", "a task needs a criterion")
	}
	if len(spec.Checks) > 0 && d.site.Unconfined() != nil {
		return schema.Refuse(schema.BadInput, "leave the check out, and say it as a criterion",
			"a teammate's checks run only in the sandbox, and there is none")
	}
	for _, command := range spec.Checks {
		if err := d.MayRun(ctx, command); err != nil {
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

func (d *Desk) add(tx *ledger.Tx, e schema.Event) (id string, err error) {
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
	if err := d.boundGrowth(tx, &e); err != nil {
		return "", err
	}
	e, err = tx.Add(e)
	if err != nil || !d.plans {
		return e.Task, err
	}
	cause := map[string]string{schema.MetaCause: schema.CausePlan}
	_, err = tx.Do(schema.Event{Kind: schema.Block, Actor: schema.Baton, Task: e.Task, Text: heldPlan, Meta: cause})
	return e.Task, err
}

// boundGrowth keeps tasks from spawning tasks for ever.
func (d *Desk) boundGrowth(tx *ledger.Tx, e *schema.Event) error {
	if !d.live {
		return nil
	}
	depth := 1
	e.Meta = map[string]string{}
	if origin := tx.Board.Task(d.trail.current()); origin != nil {
		depth = origin.Depth + 1
		e.Meta[schema.MetaOrigin] = origin.ID
		e.Causes = append(e.Causes, schema.Ref(origin.Last))
	}
	e.Meta[schema.MetaDepth] = strconv.Itoa(depth)
	limits := d.site.Team.Limits.Run
	if depth > limits.Depth {
		return d.clerk.StopIn(tx, e.Meta[schema.MetaOrigin],
			seat.Past(config.LimitRunDepth, "tasks keep spawning tasks: this one would be %d removes from the person's", depth))
	}
	full := limits.Tasks > 0 && tx.Board.Added >= limits.Tasks
	if full && (d.managed || d.site.Running()) {
		return d.clerk.StopIn(tx, e.Meta[schema.MetaOrigin],
			seat.Past(config.LimitRunTasks, "teammates have added %d tasks in this run", tx.Board.Added))
	}
	return nil
}

// ReleasePlan lets the planned tasks that are held be claimed: those with the
// given ids, or else all. It returns their ids.
func (d *Desk) ReleasePlan(ctx context.Context, only ...string) (ids []string, err error) {
	err = d.write(ctx, func(tx *ledger.Tx) error {
		for _, t := range tx.Board.Tasks {
			wanted := len(only) == 0 || slices.Contains(only, t.ID)
			if !t.Planned || !wanted {
				continue
			}
			e := d.clerk.Request(schema.Answer, t.ID, "the plan was released")
			e.Free = true
			if _, err := tx.Do(e); err != nil {
				return err
			}
			ids = append(ids, t.ID)
		}
		return nil
	})
	return ids, err
}
