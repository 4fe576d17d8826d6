package check

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/prose"
)

// This file runs a check on a joined machine.

// runRemote is [Session.run] on a checker. If none is there, or it is lost or cannot run the check, sent is false.
// A hook is the user's own file, and never goes. Nor does a tree that only the hub can lay out.
func (s *Session) runRemote(ctx context.Context, on subject, p probe, alone bool) (r result, crowded, sent bool) {
	team, queue := s.runner.Team, QueueOf(s.runner.Ledger)
	if on.tree == "" || len(p.env) > 0 || !slices.ContainsFunc(team.Checkers, queue.registered) {
		return r, false, false
	}
	if s.runner.Worktrees.HubOnly(ctx, on.tree) != "" {
		return r, false, false
	}
	order, err := s.runner.Worktrees.OrderFor(ctx, team, s.task.Branch, on.head, on.tree)
	if err != nil {
		s.runner.Ledger.WarnIf(fmt.Errorf("`%s` runs on the hub: %w", p.name, err))
		return r, false, false
	}
	leave, err := s.runner.acquire(ctx, alone)
	if err != nil {
		return r, false, false
	}
	done := markRunning(s.runner.Ledger, s.runner.Member, s.task.ID, p.name)
	back, ok := queue.send(ctx, teammate.CheckJob{
		ID:      rand.Text(),
		Order:   order,
		Command: p.command,
		Offline: s.role.Offline,
		Time:    team.Limits.Command.Time,
		Output:  team.Limits.Command.Output,
	}, team.Checkers)
	done()
	crowded = leave()
	if back.Result.ExitCode == notFound {
		back.Failure = back.Result.Output
	}
	if back.Failure != "" {
		s.runner.Observer.Log(ctx, s.task.ID, back.Machine+" could not run `"+p.name+"`, so the hub does: "+prose.Tail(back.Failure, 1000))
	}
	if !ok || back.Failure != "" {
		return r, false, false
	}
	r = result{Run: schema.Run{Verdict: schema.VerdictUnclear, Tree: on.tree}, ran: back.Result, advice: back.Advice, remote: &back}
	if r.ran.Fault == "" {
		r.Verdict = schema.VerdictPassed
	}
	return r, crowded, true
}
