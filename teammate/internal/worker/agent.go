package worker

// This file lets an agent that speaks the Agent Client Protocol fill the seat.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"

	"baton/schema"
	"baton/teammate/internal/agent"
	"baton/teammate/internal/config"
	"baton/teammate/internal/loop"
	"baton/teammate/internal/model"
	"baton/teammate/internal/sandbox"
	"baton/teammate/internal/seat"
	"baton/teammate/internal/tool"
)

// A proxy is another program at work on a teammate's job.
type proxy struct {
	job     *tool.Job
	command string
	shell   sandbox.Shell
	mail    []schema.Message // that it is being shown
}

// delegate has the teammate's agent do the job.
func delegate(ctx context.Context, job *tool.Job, serve Serve) error {
	self := job.Charter.Teammate
	preset := agent.Find(self.Agent)
	if err := preset.Installed(); err != nil {
		return err
	}
	shell := job.Shell()
	shell.Write = slices.Concat(shell.Write, preset.Settings(), self.Allow.Write)
	shell.Reveal = slices.Concat(shell.Reveal, self.Allow.Read)
	shell.Env = slices.Concat(shell.Env, preset.Env(), self.Allow.Env)
	mail, err := job.Desk.Inbox(ctx)
	if err != nil {
		return err
	}
	plain := cmp.Or(self.Protocol, preset.Protocol) == config.ProtocolStdin
	opening, err := loop.Introduce(ctx, job, loop.Style{NoTools: plain})
	if err != nil {
		return err
	}
	p := &proxy{job: job, command: preset.Command, shell: shell, mail: mail}
	prompt := loop.System(job) + "\n" + opening.Text + letters(mail)
	if plain {
		return p.runPlain(ctx, prompt, opening.Pages)
	}
	return p.runACP(ctx, prompt, serve)
}

func letters(mail []schema.Message) (text string) {
	for _, m := range mail {
		text += "\n" + loop.Letter(m, 16000) + "\n"
	}
	return text
}

func (p *proxy) record(ctx context.Context, messages []model.Message, summary string, tokens int) error {
	turn := loop.NewTurn(p.job, messages, p.mail)
	turn.Summary = summary
	turn.Model = p.job.Charter.Teammate.Agent
	turn.Tokens = tokens
	return p.job.Desk.RecordTurn(context.WithoutCancel(ctx), turn) // the turn may have ended the claim
}

func (p *proxy) runACP(ctx context.Context, prompt string, serve Serve) error {
	process, err := p.shell.Pipe(p.job.Dir, p.command)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, process.End)()
	err = p.connect(ctx, process, prompt, serve)
	lastWords := process.Stop()
	_, setback := errors.AsType[loop.Setback](err)
	explained := setback || schema.Code(err) != "" || ctx.Err() != nil
	if err == nil || explained || lastWords == "" {
		return err
	}
	return fmt.Errorf("%w. It printed: %s", err, lastWords)
}

// connect opens a session, with baton's tools, and drives it.
func (p *proxy) connect(ctx context.Context, process *sandbox.Piped, prompt string, serve Serve) error {
	// The agent's MCP server runs in its sandbox, so it only relays to this process.
	socket := filepath.Join(process.Temp, "mcp")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	go accept(context.WithoutCancel(ctx), listener, serve)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	limits := p.job.Charter.Limits
	session, err := agent.Start(ctx, process.In, process.Out, agent.Options{
		Dir:       p.job.Dir,
		Server:    []string{self, "mcp", "--relay", socket},
		Permit:    func(r agent.Request) error { return p.permit(ctx, r) },
		Silence:   limits.Model.Silence,
		MaxOutput: limits.Command.Output,
		MaxCalls:  10 * limits.Task.Turns,
	})
	if err != nil {
		return err
	}
	prompt += "\nThe tools submit, approve, reject, block and send are those of the MCP server baton. " +
		"The task is already yours, and its id is " + p.job.Task.ID + ". Do not commit.\n"
	return p.drive(ctx, session, prompt)
}

func accept(ctx context.Context, listener net.Listener, serve Serve) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() { _ = serve(ctx, conn) }() // the agent sees its server end
	}
}

// drive takes the agent through turns until the task has moved on. The end of a
// turn is not a submission.
func (p *proxy) drive(ctx context.Context, session *agent.Session, prompt string) error {
	desk := p.job.Desk
	nudges := 0
	for n := 1; ; n++ {
		if err := desk.StartTurn(ctx, n); err != nil {
			return err
		}
		turn, err := p.turn(ctx, session, prompt)
		if err != nil {
			return err
		}
		now, err := desk.Task(ctx, p.job.Task.ID)
		if err != nil || now.Owner != p.job.Task.Owner || now.State != p.job.Task.State {
			return err
		}
		p.mail, err = desk.Inbox(ctx)
		switch {
		case err != nil:
			return err
		case len(p.mail) > 0:
			prompt = letters(p.mail)
		case nudges == loop.MaxNudges:
			return loop.Setback("the agent ended its turn without finishing the task. It said: " + schema.Line(turn.Summary.Content, 500))
		default:
			nudges++
			prompt = turn.Refused + loop.WordsAlone + loop.Urge(p.job.Mode, p.finishers())
		}
	}
}

// finishers lists the tools by which the agent can end its job.
func (p *proxy) finishers() []string {
	if p.job.Mode == tool.Reviewing {
		return []string{tool.Approve, tool.Reject, tool.Block}
	}
	return []string{tool.Submit, tool.Block}
}

func (p *proxy) turn(ctx context.Context, session *agent.Session, prompt string) (agent.Turn, error) {
	mail := p.mail
	// The agent may submit within the turn, so its mail counts as read once it shows life.
	alive := func() { _ = p.job.Desk.Ack(ctx, mail) } // what stays unread is shown again
	steered := func() bool { return p.steeredBeyond(ctx, mail) }
	turn, err := session.Prompt(ctx, prompt, alive, steered)
	if err := p.record(ctx, turn.Transcript, loop.Summarize(turn.Summary), turn.Tokens); err != nil {
		return turn, err
	}
	return turn, err
}

// steeredBeyond reports whether the person has said something besides what was given.
func (p *proxy) steeredBeyond(ctx context.Context, given []schema.Message) bool {
	mail, _ := p.job.Desk.Inbox(ctx)
	return slices.ContainsFunc(mail, func(m schema.Message) bool {
		old := slices.ContainsFunc(given, func(g schema.Message) bool { return g.ID == m.ID })
		return m.From == schema.Human && !old
	})
}

// toolFor maps a kind of request in the protocol to the tool that a role needs for it.
var toolFor = map[string]string{
	"edit": tool.WriteFile, "delete": tool.WriteFile, "move": tool.WriteFile, "execute": tool.Run, "fetch": tool.Fetch,
}

// permit answers the agent's request for permission from the role and the rules.
func (p *proxy) permit(ctx context.Context, r agent.Request) error {
	desk, needs := p.job.Desk, toolFor[r.Kind]
	if !p.may(needs) {
		message := fmt.Sprintf("a %s may not %s here", p.job.Charter.Role.Name, r.Kind)
		return desk.Refuse(ctx, schema.Refusal{Code: schema.CodeNoTool, Message: message, Remedy: "do without it"})
	}
	if needs == tool.Run {
		return desk.MayRun(ctx, r.Command)
	}
	for _, edit := range r.Edits {
		path, err := p.job.Inside(ctx, edit.Path)
		if err != nil {
			return err
		}
		if needs != tool.WriteFile {
			continue
		}
		if err := desk.MayWrite(ctx, seat.Edit{Path: path, Old: edit.Old, New: edit.New}); err != nil {
			return err
		}
	}
	return nil
}

func (p *proxy) may(needs string) bool {
	role := p.job.Charter.Role
	if needs == tool.WriteFile {
		return p.job.Mode != tool.Reviewing && (role.Can(tool.WriteFile) || role.Can(tool.EditFile))
	}
	return needs == "" || role.Can(needs)
}
