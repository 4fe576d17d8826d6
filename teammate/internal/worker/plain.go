package worker

// This file lets a plain command fill the seat: it reads the brief, and exits.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/internal/agent"
	"baton/teammate/internal/loop"
	"baton/teammate/internal/model"
	"baton/teammate/internal/prose"
	"baton/teammate/internal/tool"
)

// What a plain command is told of how to end.
const (
	authorEnding   = "You have no baton tools: change the files, print a summary, and exit with status 0."
	reviewerEnding = "You have no baton tools: print your verdict as " +
		`{"name":"approve","arguments":{"evidence":["…"]}} or {"name":"reject","arguments":{"issues":["…"]}}`
)

func (p *proxy) runPlain(ctx context.Context, prompt string, pages int) error {
	job := p.job
	for n := 2; n <= pages; n++ { // it cannot ask for the other pages
		page, err := job.Desk.DiffPage(ctx, job.Task.ID, n)
		if err != nil {
			return err
		}
		prompt += "\n" + schema.MaskKnown(page)
	}
	ending := authorEnding
	if job.Mode == tool.Reviewing {
		ending = reviewerEnding
	}
	result, err := p.shell.Run(ctx, job.Dir, p.preset.Script(), prompt+"\n"+ending+"\n")
	if err != nil {
		return err
	}
	result.Output = schema.MaskKnown(result.Output) // a secret that has been cut short is no longer found
	exchange := []model.Message{{Role: model.User, Content: prompt}, {Role: model.Assistant, Content: result.Output}}
	mail := p.mail
	if err := p.record(ctx, exchange, "ran "+job.Charter.Teammate.Agent, &schema.Usage{}); err != nil {
		return err
	}
	if result.Fault != "" {
		if excuse := agent.Excuse(strings.ReplaceAll(result.Output, prompt, "")); excuse != nil {
			return excuse
		}
		return loop.Setback(fmt.Sprintf("the agent failed (%s): %s", result.Fault, prose.Tail(result.Output, 500)))
	}
	if err := job.Desk.Ack(ctx, mail); err != nil {
		return err
	}
	if job.Mode == tool.Authoring {
		return submitFor(ctx, job, prose.Tail(result.Output, 8000))
	}
	return p.takeVerdict(ctx, prompt, result.Output)
}

func (p *proxy) takeVerdict(ctx context.Context, prompt, output string) error {
	// A command that echoes its input must not be taken to have given the example verdict.
	own := strings.ReplaceAll(output, prompt, "")
	own = strings.ReplaceAll(prose.Tail(own, 8000), reviewerEnding, "")
	calls, _ := model.Recover(own)
	calls = slices.DeleteFunc(calls, func(c model.Call) bool { return c.Name != tool.Approve && c.Name != tool.Reject })
	if len(calls) != 1 {
		return loop.Setback("the agent gave no one verdict. It said: " + prose.Tail(output, 500))
	}
	if _, err := tool.NewKit(p.job).Call(ctx, calls[0]); err != nil {
		return loop.Setback(err.Error())
	}
	return nil
}
