package worker

// This file has a job done by a plain command, which reads the brief and exits.

import (
	"context"
	"fmt"
	"strings"

	"baton/schema"
	"baton/teammate/agent"
	"baton/teammate/loop"
	"baton/teammate/model"
	"baton/teammate/prose"
	"baton/teammate/tool"
)

// These tell a plain command how to finish.
const (
	authorEnding   = "You have no baton tools: change the files, print a summary, and exit with status 0."
	reviewerEnding = "You have no baton tools: print nothing but your verdict, as " +
		`{"name":"approve","arguments":{"evidence":["…"]}} or {"name":"reject","arguments":{"issues":["…"]}}`
)

func (p *agentRun) runPlain(ctx context.Context, prompt string, pages int) error {
	job := p.job
	for n := 2; n <= pages; n++ { // the command cannot ask for the other pages
		page, err := job.Attempt.DiffPage(ctx, job.Task.ID, n)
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
	result.Output = schema.MaskKnown(result.Output) // before clipping, which could split a secret
	exchange := []model.Message{{Role: model.User, Content: prompt}, {Role: model.Assistant, Content: result.Output}}
	mail := p.mail
	if err := p.record(ctx, exchange, "ran "+job.Config.Teammate.Agent, &schema.Usage{}); err != nil {
		return err
	}
	if result.Fault != "" {
		if cause := agent.ClassifyExit(strings.ReplaceAll(result.Output, prompt, "")); cause != nil {
			return cause
		}
		return loop.AttemptError(fmt.Sprintf("the agent failed (%s): %s", result.Fault, strings.TrimSpace(prose.Tail(result.Output, 500)+"\n"+p.shell.Explain(result))))
	}
	if err := job.Attempt.Ack(ctx, mail); err != nil {
		return err
	}
	if job.Mode == tool.Authoring {
		return submitFor(ctx, job, prose.Tail(result.Output, 8000))
	}
	return p.takeVerdict(ctx, prompt, result.Output)
}

func (p *agentRun) takeVerdict(ctx context.Context, prompt, output string) error {
	verdict, given := verdictIn(output, prompt+reviewerEnding)
	if !given {
		return loop.AttemptError("the agent gave no single verdict, which has to end its output on a line of its own. It said: " + prose.Tail(output, 500))
	}
	if _, err := tool.NewToolset(p.job).Call(ctx, verdict); err != nil {
		return loop.AttemptError(err.Error())
	}
	return nil
}

// verdictIn returns the verdict that ends a plain reviewer's output. Other lines, such as its standard error, may come first.
// A call after such lines is a quotation, and no verdict, if it is fenced, follows a colon, or is in what the reviewer was shown.
func verdictIn(output, shown string) (_ model.Call, given bool) {
	calls := model.ParseCalls(output)
	if len(calls) == 0 {
		calls = closingCalls(strings.TrimSpace(prose.Tail(output, 64000)), shown)
	}
	if len(calls) != 1 || calls[0].Name != tool.Approve && calls[0].Name != tool.Reject {
		return model.Call{}, false
	}
	return calls[0], true
}

func closingCalls(output, shown string) []model.Call {
	offset := 0
	for line := range strings.Lines(output) {
		before, rest := strings.TrimSpace(output[:offset]), output[offset:]
		offset += len(line)
		if !strings.HasPrefix(line, "{") || !strings.HasSuffix(rest, "}") {
			continue
		}
		calls := model.ParseCalls(rest)
		if len(calls) == 0 {
			continue
		}
		fenced := strings.Count(before, "```")%2 == 1
		if fenced || strings.HasSuffix(before, ":") || strings.Contains(tool.WithoutSpace(shown), tool.WithoutSpace(rest)) {
			return nil
		}
		return calls
	}
	return nil
}
