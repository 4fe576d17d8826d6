package supervisor

// This file plans a goal, without running its tasks.

import (
	"cmp"
	"context"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/plan"
	"baton/teammate/tasks"
)

// NamedTasks returns the tasks that a command's arguments name, or nil if the arguments are a goal.
func NamedTasks(ctx context.Context, s *tasks.Service, args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, nil
	}
	if !s.Ledger.Started() && !disk.Exists(s.Ledger.Path) { // a goal creates the file
		return new(schema.Board).NamedTasks(args)
	}
	view, err := s.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	return view.NamedTasks(args)
}

// Plan has the lead answer o.Goal, ask about it, or plan it. With script, it writes a flow instead.
func Plan(ctx context.Context, s *tasks.Service, user teammate.Actor, o Options, script bool) (plan.Plan, error) {
	ids, err := NamedTasks(ctx, s, []string{o.Goal})
	if err != nil {
		return plan.Plan{}, err
	}
	if len(ids) > 0 {
		return plan.Plan{}, schema.Refuse(schema.BadInput, "use baton run "+strings.Join(ids, " "), "%q names tasks, and is not a goal", o.Goal)
	}
	s, lib, err := checkEnvironment(s, user, o)
	if err != nil {
		return plan.Plan{}, err
	}
	if _, err := s.Target(ctx, o.Into); err != nil {
		return plan.Plan{}, err
	}
	models := newModels(s, o)
	defer models.stop()
	if err := models.readyPlanner(ctx, lib); err != nil {
		return plan.Plan{}, err
	}
	answer, err := plan.Ask(ctx, s, user, plan.Request{Goal: o.Goal, Script: script})
	pruneErr := s.Workspaces().Prune(context.WithoutCancel(ctx)) // the lead's worktree is removed, even after an interrupt
	return answer, cmp.Or(err, pruneErr)
}
