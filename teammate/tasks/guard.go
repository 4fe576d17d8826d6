package tasks

import (
	"context"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/rule"
)

// This file applies the rules to a tool call, before it acts.

func (s *Service) judge(actor teammate.Actor, lib *config.Library) rule.Judge {
	return rule.Judge{Rules: lib.Rules, Role: lib.Roles[actor.Role], Tests: s.Team.Tests}
}

// MayWrite refuses an edit that the role or a rule forbids.
func (a *Attempt) MayWrite(ctx context.Context, edit teammate.Edit) error {
	actor, err := a.live()
	if err != nil {
		return err
	}
	lib, err := a.Service.Team.Usable()
	if err != nil {
		return err
	}
	tree := a.Service.Worktrees.Find(actor.Name)
	if schema.Match(a.Service.Ledger.OffLimits(), edit.Path) || tree != nil && tree.IsCopied(edit.Path) {
		err = rule.OffLimits(rule.AtTool, edit.Path)
	} else {
		err = a.Service.judge(actor, lib).Edit(edit)
	}
	return a.Service.Events(actor).Refuse(ctx, schema.Turn, actor.Task, err)
}

// MayRun refuses a command that a rule denies.
func (s *Service) MayRun(ctx context.Context, actor teammate.Actor, command string) error {
	lib, err := s.Team.Usable()
	if err != nil {
		return err
	}
	return s.Events(actor).Refuse(ctx, schema.Turn, actor.Task, s.judge(actor, lib).Command(command))
}
