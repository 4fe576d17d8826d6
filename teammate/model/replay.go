package model

// This file makes a conversation fit to send. Providers want their own turns
// back as they came, and refuse one whose signature no longer holds.

import (
	"encoding/json"
	"slices"
	"strings"

	"baton/schema"
)

// What stands in where providers refuse a gap.
const (
	noResult = "This call has no result: the conversation broke off there."
	noText   = "(nothing)"
	goOn     = "Go on."
)

// A step is a message, with what may be sent back of its [Original].
type step struct {
	Message
	turn   json.RawMessage // nil if it has none that this model can read
	edited bool            // the message no longer says what the turn says
	moved  bool            // a signature that covers the conversation does not hold here, or in a later step
}

// mend puts one result right after each call, leaves out results that answer nothing, and lets the user speak last.
func mend(messages []Message) []Message {
	var out []Message
	for i, m := range messages {
		if m.Role == ToolResult {
			continue
		}
		out = append(out, m)
		out = append(out, resultsOf(m.Calls, messages[i+1:])...)
	}
	if len(out) > 0 && out[len(out)-1].Role == Assistant {
		out = append(out, Message{Role: User, Content: goOn})
	}
	return out
}

// resultsOf finds the result of each call, among the messages before the model's next turn.
func resultsOf(calls []Call, later []Message) (results []Message) {
	if len(calls) == 0 {
		return nil
	}
	if next := slices.IndexFunc(later, func(m Message) bool { return m.Role == Assistant }); next >= 0 {
		later = later[:next]
	}
	unused := slices.Clone(later)
	for _, call := range calls {
		i := slices.IndexFunc(unused, func(m Message) bool { return m.Answers != nil && m.Answers.ID == call.ID })
		if i < 0 {
			results = append(results, Result(call, noResult, true))
			continue
		}
		results = append(results, unused[i])
		unused = slices.Delete(unused, i, i+1)
	}
	return results
}

// stepsOf judges each turn of a question for a source. It also returns the digest of the whole, which is the next turn's context.
func (c *Client) stepsOf(q question, source string) (steps []step, context string) {
	head, _ := json.Marshal([]any{q.tools, q.format})
	context = schema.Sum(head)
	broken := 0 // the steps up to the last turn whose signature does not hold
	for _, m := range q.messages {
		s := step{Message: m}
		if o := m.Original; o != nil && o.Source == source && !c.refused[digest("", m)] {
			s.turn = o.Turn
			s.edited = o.Said != digest("", m)
		}
		s.moved = m.Role == Assistant && (s.turn == nil || s.edited || m.Original.Context != context)
		steps = append(steps, s)
		empty := blank(m.Content) && len(m.Calls) == 0 // such a reply never goes back as it came, so it moves nothing else
		if s.moved && !empty {
			broken = len(steps)
		}
		context = digest(context, m)
	}
	for i := range broken {
		steps[i].moved = true
	}
	return steps, context
}

// withdraw has each turn so far sent without its original from now on, and reports whether that changes any.
func (c *Client) withdraw(messages []Message) (changed bool) {
	for _, m := range messages {
		if m.Original != nil && !c.refused[digest("", m)] {
			c.refused[digest("", m)] = true
			changed = true
		}
	}
	return changed
}

// digest names what a message says, after what went before. Storing the message as JSON does not change it.
func digest(before string, m Message) string {
	const length = 24
	said := Message{Role: m.Role, Content: string([]rune(m.Content)), Calls: m.Calls, Failed: m.Failed}
	if m.Answers != nil {
		said.Answers = &Call{ID: m.Answers.ID}
	}
	data, _ := json.Marshal(said) // a call's arguments have been made valid JSON
	return schema.Sum(append(data, before...))[:length]
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// someText returns text, unless that is blank.
func someText(text string) string {
	if blank(text) {
		return noText
	}
	return text
}

// splitSystem parts the system prompt from the rest of a conversation.
func splitSystem(steps []step) (system string, rest []step) {
	if len(steps) > 1 && steps[0].Role == System {
		return steps[0].Content, steps[1:]
	}
	return "", steps
}

// argumentText returns a call's arguments as the same text, whether or not they have been stored.
func argumentText(call Call) string {
	text, err := json.Marshal(object(call.Name, call.Args))
	if err != nil {
		return "{}"
	}
	return string(text)
}
