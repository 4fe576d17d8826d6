package worker

// This file answers an agent's requests for permission.

import (
	"context"
	"fmt"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/agent"
	"baton/teammate/tool"
)

// toolFor maps a kind of request in the protocol to the tool that a role needs for it.
var toolFor = map[string]string{
	"edit": tool.WriteFile, "delete": tool.WriteFile, "move": tool.WriteFile, "execute": tool.Run, "fetch": tool.Fetch,
}

// permit answers the agent's request for permission from the role and the rules.
func (p *agentRun) permit(ctx context.Context, r agent.Request) error {
	if ctx.Err() != nil { // the claim has ended
		return context.Cause(ctx)
	}
	attempt, needs := p.job.Attempt, toolFor[r.Kind]
	if !p.roleAllows(needs) {
		message := fmt.Sprintf("a %s may not %s here", p.job.Config.Role.Name, r.Kind)
		return attempt.Refuse(ctx, schema.Refusal{Code: schema.CodeNoTool, Message: message, Remedy: "do without it"})
	}
	if needs == tool.Run {
		return attempt.MayRun(ctx, r.Command)
	}
	for _, edit := range r.Edits {
		path, err := p.job.Inside(ctx, edit.Path)
		if err != nil {
			return err
		}
		if needs != tool.WriteFile {
			continue
		}
		if err := attempt.MayWrite(ctx, teammate.Edit{Path: path, Old: edit.Old, New: edit.New}); err != nil {
			return err
		}
	}
	return nil
}

func (p *agentRun) roleAllows(needs string) bool {
	role := p.job.Config.Role
	if needs == tool.WriteFile {
		return p.job.Mode != tool.Reviewing && (role.Can(tool.WriteFile) || role.Can(tool.EditFile))
	}
	return needs == "" || role.Can(needs)
}
