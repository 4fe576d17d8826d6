// Package loop is one conversation with a model. The model's words change
// nothing: only a tool call does, and every way of going round has a limit.
package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/model"
	"baton/teammate/prose"
	"baton/teammate/tool"
)

const (
	// MaxNudges is how often a reply with no call is asked for again.
	MaxNudges = 2

	maxChat      = 4 // calls to the model for one batch of mail
	maxOverflows = 8 // in one turn
	lastTurns    = 3 // of which the model is warned
)

// AttemptError ends an attempt, and leaves the task for another.
type AttemptError string

func (s AttemptError) Error() string { return string(s) }

// A Protocol is how a model acts: by calling tools, or by answering in a schema.
type Protocol interface {
	// needless lists the tools that the model does better without.
	needless() []string
	// filesAlone reports whether it reviews best from the files, with no diff.
	filesAlone() bool
	// resumes reports whether it does better for having its earlier attempts before it.
	resumes() bool
	// cue returns the words that end an opening.
	cue() string
	// ask gets the model's next reply.
	ask(ctx context.Context, h *history, tools []tool.Tool) (model.Reply, error)
	// saw is told how each call went.
	saw(call model.Call, result tool.Result, err error)
}

// callNow keeps a small model from explaining the work in place of doing it. It is the best of the wordings that were measured.
const callNow = "Reply with a tool call, and no prose."

// native is the manner of a model that calls tools.
type native struct{ client *model.Client }

func (native) needless() []string                 { return nil }
func (native) filesAlone() bool                   { return false }
func (native) resumes() bool                      { return true }
func (native) cue() string                        { return callNow }
func (native) saw(model.Call, tool.Result, error) {}

func (n native) ask(ctx context.Context, h *history, tools []tool.Tool) (model.Reply, error) {
	return n.client.Chat(ctx, h.messages(), tool.Offer(tools))
}

// Conversation is a model's work on one job.
type Conversation struct {
	Job     *tool.Job
	Toolset *tool.Toolset
	Client  *model.Client

	// Heard is mail that the teammate has read while it had no task. A job on mail adds to it.
	Heard []schema.Message

	protocol Protocol
	history  history
	tally    tally
	talks    bool // it has replied with no call, so each result ends with the cue
}

// Open opens a charter's model. Whatever keeps it from opening is an outage, unless it pauses the run.
func Open(ctx context.Context, settings teammate.WorkerConfig) (*model.Client, error) {
	client, err := model.Open(ctx, settings.Model, settings.Limits, settings.LockDir)
	if err != nil && !errors.Is(err, model.ErrOutage) && !schema.IsInfrastructure(err) {
		return nil, fmt.Errorf("%w: %s", model.ErrOutage, err.Error())
	}
	return client, err
}

// Run talks until a call has ended the job.
func (c *Conversation) Run(ctx context.Context) error {
	defer c.Toolset.Close()
	defer c.Toolset.EndBackground()
	if err := c.start(ctx); err != nil {
		return err
	}
	err := c.talk(ctx)
	if deadEnd(err) {
		c.forget(ctx)
	}
	return err
}

// deadEnd reports whether going on with a conversation would only end in the same error.
func deadEnd(err error) bool {
	_, setback := errors.AsType[AttemptError](err)
	its := func(kind error) bool { return errors.Is(err, kind) }
	return setback || slices.ContainsFunc([]error{model.ErrOverflow, model.ErrBadRequest, model.ErrGarbled, model.ErrRefused}, its)
}

func (c *Conversation) talk(ctx context.Context) error {
	chatting := c.Job.Mode == tool.Chatting
	nudges := 0
	for turn := 1; !chatting || turn <= maxChat; turn++ {
		if err := c.Job.Attempt.StartTurn(ctx, turn); err != nil {
			return err
		}
		c.warn(turn)
		reply, mail, err := c.ask(ctx)
		switch {
		case err != nil:
			return err
		case len(reply.Calls) > 0:
			nudges = 0
			if ended, err := c.act(ctx, reply.Calls); ended || err != nil {
				return err
			}
		case chatting:
			return c.answerPerson(ctx, mail, reply.Content)
		case nudges == MaxNudges:
			return AttemptError("the model stopped without calling a tool. It said: " + cmp.Or(schema.Line(schema.Mask(reply.Content), 1000), "nothing"))
		default:
			nudges++
			c.talks = true
			c.history.add(model.Message{Role: model.User, Content: c.nudge(reply)})
		}
	}
	return nil
}

func (c *Conversation) start(ctx context.Context) error {
	c.Client.ForgetHost()
	c.Client.Note = func(text string) { c.log(ctx, text) }
	c.protocol = native{c.Client}
	if c.Client.Actions == config.ActionsSchema {
		c.protocol = &weak{job: c.Job, client: c.Client}
	}
	c.Toolset.Drop(c.protocol.needless()...)
	if err := c.Toolset.Connect(ctx); err != nil {
		return err
	}
	opening, err := Introduce(ctx, c.Job, Style{FilesAlone: c.protocol.filesAlone(), Heard: c.Heard})
	if err != nil {
		return err
	}
	if opening.Pages < 2 {
		c.Toolset.Drop(tool.ReadDiff)
	}
	c.open(ctx, opening.Text)
	return nil
}

// open begins the conversation, or takes the task's own up again.
func (c *Conversation) open(ctx context.Context, opening string) {
	h := &c.history
	h.start(System(c.Job))
	if c.resume(ctx) {
		opening = goingOn + opening
	}
	if opening != "" {
		h.tell(kindOpening, opening+c.protocol.cue())
	}
	c.Toolset.Shown = h.shown
	h.budget = bytesPerToken*(c.Client.Window-c.Client.MaxReply()) - sizeOf(tool.Offer(c.Toolset.Tools))
}

// warn tells the model when a fifth of its turns is left, and at each of the last few.
func (c *Conversation) warn(turn int) {
	most := c.Job.Config.Limits.Task.Turns
	left := most - turn + 1
	if c.Job.Mode == tool.Chatting || turn == 1 || left > lastTurns && left != most/5 {
		return
	}
	c.history.remark(fmt.Sprintf("[%d of your %d turns are left, counting this one. Finish with %s, or call block to say where you stand.]",
		left, most, finisher(c.Job.Mode)))
}

func (c *Conversation) log(ctx context.Context, text string) {
	_ = c.Job.Attempt.Log(ctx, text) // the next call that matters tells of a desk that fails
}

// ask makes one call to the model, with whatever mail and steering has come.
// That counts as read only once the model has answered.
func (c *Conversation) ask(ctx context.Context) (model.Reply, []schema.Message, error) {
	attempt := c.Job.Attempt
	mail, err := attempt.Inbox(ctx)
	if err != nil {
		return model.Reply{}, nil, err
	}
	mail = c.history.deliver(mail)
	_ = attempt.Announce(ctx, teammate.Asking)
	reply, err := c.askFitting(ctx)
	_ = attempt.Announce(ctx, teammate.Working)
	if err != nil {
		return reply, nil, err
	}
	c.history.add(reply.Message)
	c.keep(ctx)
	turn := NewTurn(c.Job, c.history.unrecorded(), mail)
	turn.Transcript = c.Client.Redact(turn.Transcript)
	turn.Summary = c.Client.Redact(Summarize(reply.Message))
	turn.Model = c.Client.Name
	turn.Usage = reply.Usage
	turn.Tokens = reply.Usage.Tokens()
	if err := attempt.RecordTurn(ctx, turn); err != nil {
		return reply, nil, err
	}
	if c.Job.Mode == tool.Chatting {
		c.Heard = append(c.Heard, mail...)
	}
	return reply, mail, attempt.Ack(ctx, mail)
}

// askFitting asks, with less history each time that the server finds it too long.
func (c *Conversation) askFitting(ctx context.Context) (model.Reply, error) {
	for overflows := 0; ; overflows++ {
		if dropped := c.history.fit(); dropped > 0 {
			c.log(ctx, fmt.Sprintf("compacted the context: %d older messages were dropped or shortened", dropped))
		}
		reply, err := c.protocol.ask(ctx, &c.history, c.Toolset.Tools)
		if !errors.Is(err, model.ErrOverflow) {
			return reply, err
		}
		if overflows == maxOverflows || c.history.room() == 0 {
			c.log(ctx, "the context overflowed, and nothing more can be left out")
			return reply, fmt.Errorf("%w; shorten the task, or raise context in team.yaml", err)
		}
		c.log(ctx, "the context overflowed; trying again with less")
		c.history.shrink()
	}
}

// act runs a reply's calls, until one ends the job. The model wrote them all before it saw any result,
// so after a failure it has to look again before it submits or approves.
func (c *Conversation) act(ctx context.Context, calls []model.Call) (ended bool, err error) {
	failed := "" // the first call that did
	for _, call := range calls {
		var result tool.Result
		if failed != "" && (call.Name == tool.Submit || call.Name == tool.Approve) {
			result = skipped(call.Name, failed)
		} else {
			result, err = c.call(ctx, call)
		}
		if err != nil || result.Effect == tool.Ended {
			return true, err
		}
		if result.Effect == tool.Failed || result.Unexpected {
			failed = cmp.Or(failed, schema.Line(call.Name, 40), "a tool")
		}
		c.history.add(model.Result(call, result.Text, result.Effect == tool.Failed))
		c.keep(ctx)
	}
	return false, nil
}

func skipped(name, failed string) tool.Result {
	const text = "Error: %s was skipped, since %s did not go as planned earlier in the same reply. Read that result, deal with it, and call %[1]s again."
	return tool.Result{Text: fmt.Sprintf(text, name, failed), Effect: tool.Failed}
}

// call runs one tool call, and returns what to tell the model. An error ends the job.
func (c *Conversation) call(ctx context.Context, call model.Call) (tool.Result, error) {
	repeats := c.tally.made(call)
	if repeats >= maxRepeats {
		what := Summarize(model.Message{Calls: []model.Call{call}})
		return tool.Result{}, c.Job.Attempt.Stop(ctx, teammate.Exceeded("", "the model made the same call %d times: %s", maxRepeats, what))
	}
	c.Toolset.Room = c.history.budget
	result, err := c.Toolset.Call(ctx, call)
	c.protocol.saw(call, result, err)
	if err == nil && result.Effect == tool.Ended {
		return result, nil
	}
	if ctx.Err() != nil {
		return tool.Result{}, context.Cause(ctx)
	}
	if err != nil {
		if fatal := c.judge(ctx, call, err); fatal != nil {
			return tool.Result{}, fatal
		}
		result = tool.Result{Text: strings.TrimSpace("Error: " + err.Error() + "\n" + result.Text), Effect: tool.Failed}
	}
	if repeats > 2 {
		result.Text += "\nYou have made this same call before. Do something different."
	}
	result.Text = prose.Clip(c.Client.Redact(result.Text), max(c.history.budget/2, prose.PageSize+200))
	if c.talks {
		result.Text += "\n" + c.protocol.cue()
	}
	return result, nil
}

// judge returns the error that ends the job, if a call has been refused once too often.
func (c *Conversation) judge(ctx context.Context, call model.Call, refusal error) error {
	strikes := c.tally.refused(call, refusal)
	plans := call.Name == tool.AddTask || call.Name == tool.WriteFlow
	switch code := schema.Code(refusal); {
	case code == schema.CodeLimit || schema.IsInfrastructure(refusal):
		return refusal
	case code == schema.CodeUnchanged && strikes > 1:
		return c.Job.Attempt.Stop(ctx, teammate.Exceeded("", "the artifact that was rejected keeps being submitted unchanged"))
	case code == schema.CodeCheckFailed && strikes >= maxFailures:
		return AttemptError(fmt.Sprintf("%d submissions were refused alike: %v", maxFailures, refusal))
	case plans && strikes > maxBadTasks:
		return c.Job.Attempt.Stop(ctx, teammate.Exceeded("", "the plan is still not valid after %d corrections: %v", maxBadTasks, refusal))
	}
	return nil
}

func (c *Conversation) nudge(reply model.Reply) string {
	why := WordsAlone
	if reply.Cut {
		why = "Your reply was cut off for its length: do less in one call. "
	} else if reply.Content == "" {
		why = "Your reply was empty. "
	}
	form := "Nothing in that reply was written or run. "
	if c.Client.CallsInText() {
		form = `Nothing in that reply was written or run; a call has the form {"name": …, "arguments": {…}}, with no words around it. `
	}
	offered := tool.Names(c.Toolset.Tools)
	next := Urge(c.Job.Mode, offered)
	if showsCode := strings.Contains(reply.Content, "```"); showsCode && slices.Contains(offered, tool.EditFile) {
		next = "The files are as they were. To put that code in one, call edit_file." // told how to finish, it submits without the code
	}
	return why + form + next + "\n" + c.protocol.cue()
}

// answerPerson sends the prose that answers the person's mail to the person.
func (c *Conversation) answerPerson(ctx context.Context, mail []schema.Message, answer string) error {
	fromPerson := func(m schema.Message) bool { return m.From == schema.Human }
	if strings.TrimSpace(answer) == "" || !slices.ContainsFunc(mail, fromPerson) {
		return nil
	}
	_, err := c.Job.Attempt.Send(ctx, teammate.Letter{To: schema.Human, Text: answer})
	return err
}
