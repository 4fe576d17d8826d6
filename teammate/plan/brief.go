package plan

// This file writes what the lead is told.

import (
	"context"
	"slices"

	"baton/teammate/config"
	"baton/teammate/plan/flow"
	"baton/teammate/prose"
	"baton/teammate/tool"
)

// brief writes the job's brief, and gives the validator the words that are baton's own.
// The goal comes late, since a small model answers what it has read last.
func (p *planner) brief(ctx context.Context, job *tool.Job, tools *tool.Toolset, r Request) error {
	found, err := survey(ctx, job, r.Goal)
	if err != nil {
		return err
	}
	lib := p.service.Team.Library()
	roles := describeRoles(lib)
	mayCheck := p.service.Team.Policy().Unconfined() == nil
	instructions := r.instructions(mayCheck)
	for _, c := range p.service.Team.Checks {
		job.Checks = append(job.Checks, c.Run)
	}

	var d prose.Document
	d.Section("Roles", prose.Bullets(roles))
	if r.Script {
		d.Section("Flows", flow.Manual)
	}
	d.WriteString(found)
	d.Section("Checks that run for every task", prose.Bullets(job.Checks))
	d.Section("The goal", r.Goal)
	d.Section("How the last plan went", r.Feedback)
	d.Section("What to do", instructions)
	job.Brief = d.String()

	prompt := slices.Concat(roles, describeTools(tools), []string{job.Config.Role.Prompt, instructions})
	p.validator = newValidator(r.Goal, prompt, lib.RoleNames(), mayCheck)
	return nil
}

func (r Request) instructions(mayCheck bool) string {
	const sort = "First decide what the goal is. If it is a question, find out and call answer. " +
		"If it is too unclear to plan, call block with your question. If it is work, "
	if r.Script {
		return sort + "call write_flow with a script for it."
	}
	check := " and a check: a shell command that fails until it is done"
	if !mayCheck {
		check = ""
	}
	return sort + "read the files that it will change, add its tasks with add_task, then call submit. " +
		"Give each task criteria that say how this repository will behave once it is done, with its files" + check + "."
}

func describeRoles(lib *config.Library) (roles []string) {
	for _, name := range lib.RoleNames() {
		if lib.Roles[name].Can(tool.Submit) && name != config.Planner {
			roles = append(roles, name+": "+lib.Roles[name].Description)
		}
	}
	return roles
}

func describeTools(tools *tool.Toolset) (texts []string) {
	for _, t := range tools.Tools {
		texts = append(texts, t.About)
		for _, param := range t.Params {
			texts = append(texts, param.Description)
		}
	}
	return texts
}
