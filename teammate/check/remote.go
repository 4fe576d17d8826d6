package check

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"baton/teammate"
	"baton/teammate/prose"
)

// This file runs a check on a joined machine.

// runRemote runs a check on a checker. It returns false if there is no checker, or the checker is lost or cannot run the check.
// Hooks, which are the user's own files, stay on the hub. So does a tree that only the hub can check out.
func (s *Session) runRemote(ctx context.Context, on target, c call, alone bool) (r result, ok bool) {
	team, queue := s.runner.Team, QueueOf(s.runner.Ledger)
	if on.tree == "" || len(c.env) > 0 || !slices.ContainsFunc(team.Checkers, queue.registered) {
		return r, false
	}
	if s.runner.Worktrees.HubOnly(ctx, on.tree) != "" {
		return r, false
	}
	order, err := s.runner.Worktrees.OrderFor(ctx, team, s.task.Branch, on.head, on.tree)
	if err != nil {
		s.runner.Ledger.WarnIf(fmt.Errorf("`%s` runs on the hub: %w", c.name, err))
		return r, false
	}
	release, err := s.acquire(ctx, c, alone)
	if err != nil { // the local run meets the same error, and reports it
		return r, false
	}
	report, ok := queue.send(ctx, teammate.CheckJob{
		ID:      rand.Text(),
		Order:   order,
		Command: c.command,
		Offline: s.role.Offline,
		Time:    team.Limits.Command.Time,
		Output:  team.Limits.Command.Output,
	}, team.Checkers)
	parallel := release()
	if report.Result.ExitCode == notFound {
		report.Failure = report.Result.Output
	}
	if report.Failure != "" {
		s.runner.Observer.Log(ctx, s.task.ID, report.Machine+" could not run `"+c.name+"`, so the hub does: "+prose.Tail(report.Failure, 1000))
	}
	return result{ran: report.Result, advice: report.Advice, parallel: parallel, remote: &report}, ok && report.Failure == ""
}
