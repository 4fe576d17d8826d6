package teammate

// This file is one conversation with a model. Its words change nothing: only a
// tool call does, and every way of going round has a limit.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/internal/config"
	"baton/teammate/internal/model"
)

// A mode is what a conversation is for. Each offers part of the role's tools.
type mode int

const (
	authoring mode = 1 << iota
	reviewing
	chatting // on mail, with no task
	planning // on a goal, with no task

	always = authoring | reviewing | chatting | planning
)

const (
	maxNudges   = 2 // after a reply with no call
	maxRepeats  = 7 // of one call, with nothing new between
	maxFailures = 4 // of the checks, with the same output
	maxChat     = 4 // calls to the model for one batch of mail
	maxBadTasks = 4
)

// A job is a teammate's work on one claim, one batch of mail, or one goal.
type job struct {
	*worker
	lib  *config.Library
	part schema.Role
	a    Assignment
	mode mode
	plan *Plan

	tools                []tool
	history              history
	repeats              map[string]int
	strikes              map[string]int // refusals, by code
	failures, idleWrites int
	changed              bool   // a file has been written since the last submit
	refused              bool   // the last submit did not go through
	last                 string // the tool that was called last
	done                 bool
}

func (j *job) converse(ctx context.Context) (err error) {
	if j.client == nil {
		if j.client, err = j.openModel(ctx, j.settings(j.lib)); err != nil {
			return fmt.Errorf("%w: %s", model.ErrOutage, strings.TrimPrefix(err.Error(), model.ErrOutage.Error()+": "))
		}
	}
	j.client.Unstick()
	j.client.Note = func(text string) { j.log(j.id(), text) }
	closeTools, err := j.equip(ctx)
	if err != nil {
		return err
	}
	defer closeTools()
	j.repeats, j.strikes = map[string]int{}, map[string]int{}
	j.history.start(j.system(), j.opening(), 3*(j.client.Window-j.client.MaxReply())-size(j.offered()))
	nudges := 0
	for turn := 1; !j.done; turn++ {
		if j.mode == chatting && turn > maxChat {
			return nil
		} else if err := j.withinLimits(turn); err != nil {
			return err
		}
		reply, mail, err := j.ask(ctx)
		if err != nil {
			return err
		}
		if len(reply.Calls) == 0 {
			if j.mode == chatting {
				return j.answerPerson(ctx, mail, reply.Content)
			} else if nudges++; nudges > maxNudges {
				return setback("the model stopped without calling a tool. It said: " + cmp.Or(schema.Line(reply.Content, 1000), "nothing"))
			}
			j.history.add(model.Message{Role: "user", Content: j.nudge(reply)})
			continue
		}
		nudges = 0
		for i := 0; i < len(reply.Calls) && !j.done; i++ {
			result, err := j.call(ctx, reply.Calls[i])
			if err != nil {
				return err
			}
			j.history.add(model.Message{Role: "tool", Content: j.client.Redact(result), Answers: &reply.Calls[i]})
		}
	}
	return nil
}

func (j *job) id() string {
	if j.a.Task == nil {
		return ""
	}
	return j.a.ID
}

func (j *job) withinLimits(turn int) error {
	b, err := j.Ledger.Board()
	if err != nil {
		return err
	}
	limits, t := j.team.Limits, b.Task(j.id())
	switch {
	case limits.Run.Tokens > 0 && b.Spent >= limits.Run.Tokens && j.Seat.worker:
		return errBudget
	case turn > limits.Task.Turns:
		return j.reached(j.id(), "%d turns were not enough (limits.task.turns)", limits.Task.Turns)
	case t != nil && limits.Task.Tokens > 0 && t.Tokens-t.Forgiven >= limits.Task.Tokens:
		return j.reached(t.ID, "it has used %d tokens (limits.task.tokens)", t.Tokens-t.Forgiven)
	}
	return nil
}

// ask makes one call to the model, with whatever mail and steering has come.
// That counts as read only once the model has answered.
func (j *job) ask(ctx context.Context) (reply model.Reply, mail []schema.Message, err error) {
	if err := j.Ledger.Sync(); err != nil { // a note saved a moment ago must not miss this call
		return reply, nil, err
	}
	if mail, err = j.Inbox(); err != nil {
		return reply, nil, err
	}
	// More than fits waits for the next call; the first always goes.
	for i, room := 0, j.history.budget/3; i < len(mail); i++ {
		if room -= len(mail[i].Text) + 100; room < 0 && i > 0 {
			mail = mail[:i]
		} else {
			j.history.tell(letter(mail[i], j.history.budget/3), mail[i].From == schema.Human)
		}
	}
	j.announce(asking, j.seen)
	for try := 0; ; try++ {
		if dropped := j.history.fit(); dropped > 0 {
			j.log(j.id(), fmt.Sprintf("compacted the context: %d older messages were dropped or shortened", dropped))
		}
		if j.client.Actions == "schema" {
			reply, err = j.act(ctx)
		} else {
			reply, err = j.client.Chat(ctx, j.history.messages(), j.offered())
		}
		if !errors.Is(err, model.ErrOverflow) || try == 3 {
			break
		}
		j.log(j.id(), "the context overflowed; trying again with less")
		j.history.shrink()
	}
	j.announce(working, j.seen)
	if errors.Is(err, model.ErrOverflow) {
		err = fmt.Errorf("%w; shorten the task, or raise context in team.yaml", err)
	}
	if err != nil {
		return reply, nil, err
	}
	j.history.add(reply.Message)
	if err := j.record(j.history.unrecorded(), summarize(reply.Message), reply.Tokens, mail); err != nil {
		return reply, nil, err
	}
	if j.mode == chatting {
		j.heard = append(j.heard, mail...)
		j.heard = j.heard[max(0, len(j.heard)-5):]
	}
	return reply, mail, j.Ack(mail)
}

// record journals a turn, with its part of the transcript. What the model then
// does has that event as its cause.
func (j *job) record(messages []model.Message, summary string, tokens int, mail []schema.Message) error {
	var transcript strings.Builder
	enc := json.NewEncoder(&transcript)
	enc.SetEscapeHTML(false)
	for _, m := range messages {
		if err := enc.Encode(m); err != nil {
			return err
		}
	}
	text := transcript.String()
	if j.client != nil {
		text, summary = j.client.Redact(text), j.client.Redact(summary)
	}
	e := j.request(schema.Turn, j.id(), summary)
	e.Tokens, e.Meta = tokens, map[string]string{"model": j.describe(j.lib)["model"]}
	if j.mode == chatting || j.mode == planning || j.part.Can("add_task") {
		e.Meta["coordination"] = "yes"
	}
	for _, m := range mail {
		e.Causes = append(e.Causes, m.ID)
	}
	if err := j.attach(&e, schema.Transcript, text); err != nil {
		return err
	}
	e, err := j.Ledger.Record(e)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.causes = []string{schema.Ref(e.Seq)}
	return err
}

// summarize says in a line what a reply does.
func summarize(m model.Message) string {
	var parts []string
	for _, call := range m.Calls {
		a := parseArgs(call.Args)
		parts = append(parts, schema.Line(call.Name+" "+cmp.Or(a.text("path"), a.text("command"), a.text("to"), a.text("url"), a.text("title")), 80))
	}
	return cmp.Or(strings.Join(parts, "; "), "said: "+schema.Line(m.Content, 200))
}

// call runs one tool call, and returns what to tell the model. An error ends the job.
func (j *job) call(ctx context.Context, call model.Call) (string, error) {
	key := call.Name + string(call.Args)
	if j.repeats[key] == 0 { // something new: what went before may now turn out differently
		for k := range j.repeats {
			j.repeats[k] = 1
		}
	}
	if j.repeats[key]++; j.repeats[key] >= maxRepeats {
		return "", j.reached(j.id(), "the model made the same call %d times: %s", maxRepeats, summarize(model.Message{Calls: []model.Call{call}}))
	}
	result, err := j.dispatch(ctx, call)
	code := schema.Code(err)
	if j.last = call.Name; call.Name == "submit" {
		j.changed, j.refused, j.idleWrites = false, err != nil, 0
	}
	if code == checkFailedCode { // one that fails in a new way is progress
		code = regexp.MustCompile(`\d+\.\d+ ?m?s`).ReplaceAllString(err.Error(), "") // but not one that only takes another time
	}
	if code != "" {
		j.strikes[call.Name+code]++
	}
	switch {
	case j.done:
		return result, nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case code == limitCode:
		return "", err
	case code == unchangedCode && j.strikes[call.Name+code] > 1:
		return "", j.reached(j.id(), "the artifact that was rejected keeps being submitted unchanged")
	case schema.Code(err) == checkFailedCode && j.strikes[call.Name+code] >= maxFailures:
		return "", setback(fmt.Sprintf("%d submissions were refused alike: %v", maxFailures, err))
	case (call.Name == "add_task" || call.Name == "write_flow") && j.strikes[call.Name+code] > maxBadTasks:
		return "", j.reached(j.id(), "the plan is still not valid after %d corrections: %v", maxBadTasks, err)
	case err != nil:
		result, j.failures = "Error: "+err.Error(), j.failures+1
	}
	if j.repeats[key] > 2 {
		result += "\nYou have made this same call before. Do something different."
	}
	return clip(result, max(j.history.budget/2, pageSize+200)), nil
}

func (j *job) dispatch(ctx context.Context, call model.Call) (string, error) {
	i := slices.IndexFunc(j.tools, func(t tool) bool { return t.name == call.Name })
	if i < 0 {
		return "", j.refuse(schema.Turn, j.id(), schema.Refuse("no_tool", "use one of "+j.toolNames(), "a %s has no tool %q here", j.part.Name, schema.Line(call.Name, 40)))
	}
	a := parseArgs(call.Args)
	for _, p := range j.tools[i].params {
		if !p.optional && !a.has(p.name) {
			return "", schema.Refuse(schema.BadInput, "call it again with "+p.name+": "+p.about, "%s needs the argument %s", call.Name, p.name)
		}
	}
	return j.tools[i].run(j, ctx, a)
}

func (j *job) toolNames() string {
	var names []string
	for _, t := range j.tools {
		names = append(names, t.name)
	}
	return strings.Join(names, ", ")
}

func (j *job) nudge(reply model.Reply) string {
	text := "Words change nothing here, and nobody reads them. "
	if reply.Cut {
		text = "Your reply was cut off for its length: do less in one call. "
	} else if reply.Content == "" {
		text = "Your reply was empty. "
	}
	finish := map[mode]string{authoring: "submit", reviewing: "approve or reject", planning: "submit, answer or block"}[j.mode]
	if j.self.Agent == "" { // an agent has tools of its own, and its text is not searched for calls
		text += `Nothing in that reply was written or run; a call has the form {"name": …, "arguments": {…}}. `
	}
	return text + "Call one of these tools: " + j.toolNames() + ". To finish, call " + finish + "."
}

// answerPerson sends the prose that answers the person's mail to the person.
func (j *job) answerPerson(ctx context.Context, mail []schema.Message, prose string) (err error) {
	if strings.TrimSpace(prose) != "" && slices.ContainsFunc(mail, func(m schema.Message) bool { return m.From == schema.Human }) {
		_, err = j.Send(ctx, Letter{To: schema.Human, Text: prose})
	}
	return err
}
