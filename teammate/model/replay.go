package model

// This file makes a conversation fit to send. Providers want their own turns
// back as they came, and refuse one whose signature no longer holds.

import (
	"encoding/json"
	"slices"
	"strings"

	"baton/schema"
)

// Placeholders for content that providers require.
const (
	noResult     = "This call has no result: the conversation broke off there."
	noText       = "(nothing)"
	continueText = "Go on."
)

// A step is a message, with what may be sent back of its [Original].
type step struct {
	Message
	turn   json.RawMessage // nil if the message has no original that this model can read
	edited bool            // the message no longer says what the turn says
	stale  bool            // the conversation changed, so the signature of this step or a later one is invalid
}

// pairResults puts one result right after each call, drops results that answer no call,
// and makes sure that the conversation does not end with the model's turn.
func pairResults(messages []Message) []Message {
	var out []Message
	for i, m := range messages {
		if m.Role == ToolResult {
			continue
		}
		out = append(out, m)
		out = append(out, resultsOf(m.Calls, messages[i+1:])...)
	}
	if len(out) > 0 && out[len(out)-1].Role == Assistant {
		out = append(out, Message{Role: User, Content: continueText})
	}
	return out
}

// resultsOf finds the result of each call, among the messages before the model's next turn.
func resultsOf(calls []Call, later []Message) (results []Message) {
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

// stepsOf decides which originals in a prompt can be sent back to a source.
// It also returns the digest of the whole prompt, which is the next turn's context.
func (c *Client) stepsOf(q prompt, source string) (steps []step, context string) {
	head, _ := json.Marshal([]any{q.tools, q.format}) // an invalid schema fails when the request is encoded
	context = schema.Sum(head)
	broken := 0 // the steps up to the last turn whose signature does not hold
	for _, m := range q.messages {
		s := step{Message: m}
		if o := m.Original; o != nil && o.Source == source && !c.refused[digest("", m)] {
			s.turn = o.Turn
			s.edited = o.Digest != digest("", m)
		}
		s.stale = m.Role == Assistant && (s.turn == nil || s.edited || m.Original.Context != context)
		steps = append(steps, s)
		empty := blank(m.Content) && len(m.Calls) == 0 // the original of an empty reply is never sent, so it invalidates no other step
		if s.stale && !empty {
			broken = len(steps)
		}
		context = digest(context, m)
	}
	for i := range broken {
		steps[i].stale = true
	}
	return steps, context
}

// dropOriginals stops sending the originals of these messages, and reports whether any was still being sent.
func (c *Client) dropOriginals(messages []Message) (changed bool) {
	for _, m := range messages {
		if m.Original != nil && !c.refused[digest("", m)] {
			c.refused[digest("", m)] = true
			changed = true
		}
	}
	return changed
}

// digest hashes a message together with the digest before it. Storing the message as JSON does not change the result.
func digest(before string, m Message) string {
	const length = 24
	hashed := Message{Role: m.Role, Content: string([]rune(m.Content)), Calls: m.Calls, Failed: m.Failed}
	if m.Answers != nil {
		hashed.Answers = &Call{ID: m.Answers.ID}
	}
	data, _ := json.Marshal(hashed) // a call's arguments have been made valid JSON
	return schema.Sum(append(data, before...))[:length]
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// orPlaceholder returns text, unless that is blank.
func orPlaceholder(text string) string {
	if blank(text) {
		return noText
	}
	return text
}

// splitSystem separates the system prompt from the rest of a conversation.
func splitSystem(steps []step) (system string, rest []step) {
	if len(steps) > 1 && steps[0].Role == System {
		return steps[0].Content, steps[1:]
	}
	return "", steps
}

// argumentText returns a call's arguments as the same text, whether or not they have been stored.
func argumentText(call Call) string {
	text, _ := json.Marshal(argumentObject(call.Name, call.Args)) // it is valid JSON
	return string(text)
}
