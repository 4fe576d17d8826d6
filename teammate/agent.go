package teammate

// This file lets another program fill a seat: an agent that speaks the Agent
// Client Protocol, or a plain command that reads the brief.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/internal/agent"
	"baton/teammate/internal/model"
)

// delegate has the teammate's agent do the job.
func (j *job) delegate(ctx context.Context) error {
	preset := agent.Find(j.self.Agent)
	if err := findAgent(preset.Command); err != nil {
		return err
	}
	p := j.policy(j.a.Worktree, j.part.Offline)
	p.Write = slices.Concat(p.Write, preset.Settings(), j.self.Allow.Write)
	p.Reveal, p.Env = slices.Concat(p.Reveal, j.self.Allow.Read), slices.Concat(p.Env, preset.Env(), j.self.Allow.Env)
	mail, err := j.Inbox()
	if err != nil {
		return err
	}
	prompt := j.system() + "\n" + j.opening() + letters(mail)
	if cmp.Or(j.self.Protocol, preset.Protocol) == "stdin" {
		for n := 2; j.mode == reviewing; n++ { // it cannot ask for the other pages
			page, err := j.DiffPage(j.a.Task, n)
			if err != nil {
				break
			}
			prompt += "\n" + page
		}
		result, err := j.shell(ctx, p, j.a.Worktree, preset.Command, strings.Replace(prompt, "finish with submit", "end when it is done", 1)+j.plainEnding())
		if err != nil {
			return err
		}
		return j.takeOutput(ctx, prompt, result.Output, result.Fault, mail)
	}
	c, err := j.startPiped(p, j.a.Worktree, preset.Command)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, c.End)()
	err = j.drive(ctx, c, prompt, mail)
	if words := c.stop(); err != nil && ctx.Err() == nil && words != "" && schema.Code(err) == "" {
		if _, retry := errors.AsType[setback](err); !retry {
			return fmt.Errorf("%w. It printed: %s", err, words)
		}
	}
	return err
}

// findAgent refuses a command whose program is not installed.
func findAgent(command string) error {
	program, _, _ := strings.Cut(strings.TrimSpace(command), " ")
	if _, err := exec.LookPath(program); err != nil && !strings.ContainsAny(program, `/="'$(`) {
		return schema.Refuse(schema.BadInput, "install it, or correct agent in team.yaml", "the agent %s is not on PATH", program)
	}
	return nil
}

func letters(mail []schema.Message) (text string) {
	for _, m := range mail {
		text += "\n" + letter(m, 16000) + "\n"
	}
	return text
}

func (j *job) plainEnding() string {
	if j.mode == authoring {
		return "\nYou have no baton tools: change the files, print a summary, and exit with status 0.\n"
	}
	return "\nYou have no baton tools: print your verdict as " + `{"name":"approve","arguments":{"evidence":["…"]}} or {"name":"reject","arguments":{"issues":["…"]}}` + "\n"
}

// takeOutput acts on what a plain command printed.
func (j *job) takeOutput(ctx context.Context, prompt, output, fault string, mail []schema.Message) error {
	if err := j.record([]model.Message{{Role: "user", Content: prompt}, {Role: "assistant", Content: output}}, "ran "+j.self.Agent, 0, mail); err != nil {
		return err
	} else if fault != "" {
		return setback(fmt.Sprintf("the agent failed (%s): %s", fault, tail(output, 500)))
	} else if err := j.Ack(mail); err != nil {
		return err
	} else if j.mode == authoring {
		return j.submitFor(ctx, tail(output, 8000))
	}
	// A command that echoes its input must not be taken to have given the example verdict.
	calls, _ := model.Recover(strings.ReplaceAll(tail(strings.ReplaceAll(output, prompt, ""), 8000), strings.TrimSpace(j.plainEnding()), ""))
	calls = slices.DeleteFunc(calls, func(c model.Call) bool { return c.Name != "approve" && c.Name != "reject" })
	if len(calls) != 1 {
		return setback("the agent gave no one verdict. It said: " + tail(output, 500))
	}
	j.tools = builtinTools()
	if _, err := j.dispatch(ctx, calls[0]); err != nil {
		return setback(err.Error())
	}
	return nil
}

// drive takes an ACP agent through turns until the task has moved on. The end
// of a turn is not a submission.
func (j *job) drive(ctx context.Context, c *piped, prompt string, mail []schema.Message) error {
	// The agent's MCP server runs in its sandbox, so it only relays to this process.
	socket := filepath.Join(c.Temp, "mcp")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = j.serve(context.WithoutCancel(ctx), j.Seat, conn) }()
		}
	}()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	session, err := agent.Start(ctx, c.in, c.out, agent.Options{
		Dir: j.a.Worktree, Server: []string{self, "mcp", "--relay", socket}, Permit: j.permitAgent,
		Silence: j.team.Limits.Model.Silence, MaxOutput: j.team.Limits.Command.Output, MaxCalls: 10 * j.team.Limits.Task.Turns,
	})
	if err != nil {
		return err
	}
	prompt += fmt.Sprintf("\nThe tools submit, approve, reject, block and send are those of the MCP server baton. The task is already yours, and its id is %s. Do not commit.\n", j.a.ID)
	for turn, nudges := 1, 0; nudges <= maxNudges; turn++ {
		if err := j.withinLimits(turn); err != nil {
			return err
		}
		// The agent may submit within the turn, so its mail counts as read once it shows life.
		result, err := session.Prompt(ctx, prompt, func() { j.warn(j.Ack(mail)) }, func() bool { return j.steeredNow(mail) })
		if recordErr := j.record(result.Transcript, summarize(result.Summary), result.Tokens, mail); err != nil || recordErr != nil {
			return cmp.Or(recordErr, err)
		}
		if t, err := j.task(j.a.ID); err != nil || t.Owner != j.Name || t.State != j.a.State {
			return err
		}
		if mail, err = j.Inbox(); err != nil {
			return err
		}
		if prompt = letters(mail); len(mail) == 0 {
			nudges++
			j.tools = slices.DeleteFunc(builtinTools(), func(t tool) bool {
				return !slices.Contains([]string{"submit", "approve", "reject", "block"}, t.name) || t.modes&j.mode == 0
			})
			prompt = result.Refused + j.nudge(model.Reply{Message: model.Message{Content: "words"}})
		}
		if nudges > maxNudges {
			return setback("the agent ended its turn without finishing the task. It said: " + schema.Line(result.Summary.Content, 500))
		}
	}
	return nil
}

// steeredNow reports whether the person has said something beyond what was given.
func (j *job) steeredNow(given []schema.Message) bool {
	mail, _ := j.Inbox()
	return slices.ContainsFunc(mail, func(m schema.Message) bool {
		return m.From == schema.Human && !slices.ContainsFunc(given, func(g schema.Message) bool { return g.ID == m.ID })
	})
}

// permitAgent answers an agent's request for permission from the role and the rules.
func (j *job) permitAgent(r agent.Request) error {
	needs := map[string]string{"edit": "write_file", "delete": "write_file", "move": "write_file", "execute": "run", "fetch": "fetch"}[r.Kind]
	if needs != "" && !j.part.Can(needs) && (needs != "write_file" || !j.part.Can("edit_file")) || needs == "write_file" && j.mode == reviewing {
		return j.refuse(schema.Turn, j.a.ID, schema.Refuse("no_tool", "do without it", "a %s may not %s here", j.part.Name, r.Kind))
	}
	if needs == "run" {
		return j.denied(j.lib, j.a.ID, r.Command)
	}
	for _, edit := range r.Edits {
		path, err := j.inside(edit.Path)
		if err == nil && needs == "write_file" {
			err = j.permit(path, edit.Old, edit.New)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
