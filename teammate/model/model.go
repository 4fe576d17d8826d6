// Package model talks to language models, through Ollama's API, OpenAI's chat
// completions and Responses, and Anthropic's Messages. The clients are written
// by hand, since the official ones would double the binary.
//
// A [Client] either returns a whole reply or says why there is none. It never
// lets a server shorten the conversation: that is the caller's job.
package model

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"baton/teammate/config"
)

// A question is what the caller wants one reply to.
type question struct {
	messages []Message
	tools    []Tool
	format   json.RawMessage // if set, it asks for JSON of this schema instead of tool calls
}

// request is a question as it is put to one host.
type request struct {
	model  string // as the host names it
	steps  []step
	tools  []Tool
	format json.RawMessage

	window, maxReply int
	think            *bool
	thinking         thinking
	constrained      bool // the model acts through a schema
}

// answer is a reply as a backend has read it.
type answer struct {
	Reply
	turn json.RawMessage // what to send back for it; nil if its message is all that there is
}

// description is what a host knows of a model.
type description struct {
	config.Size
	affordable int // the window that Ollama has been given for it, or all of it if it runs elsewhere
	thinking   thinking
	noTools    bool
	doubt      error // why the model may not work, where only a real request can tell
}

// A backend is one server.
type backend interface {
	// lacks reports whether the server is known not to have a model.
	lacks(ctx context.Context, name string) (bool, error)
	describe(ctx context.Context, name string) (description, error)
	// chat calls alive at each sign of life.
	chat(ctx context.Context, req request, alive func()) (answer, error)
}

// Client is one model, on one or more hosts.
type Client struct {
	config.Model
	Window int   // tokens of context, the reply included
	Doubt  error // why its first request may fail, such as a key that was refused for a look at the model

	// Note, if set, hears of retries and changes of host.
	Note func(string)

	served     string // its name on the hosts, which has no provider before it
	replyLimit int    // the model's own, or 0
	thinking   thinking
	refused    map[string]bool // the digests of turns that a host would not take back as they came

	hosts   []*host
	sticky  *host  // the host that has this conversation in its cache
	locks   string // the folder through which processes share slots
	silence time.Duration
	retries int
}

// ReportsCost reports whether each reply comes with its charge.
func (c *Client) ReportsCost() bool { return c.hosts[0].provider.name == openRouter }

// actsThroughSchema reports whether the model answers in constrained JSON, in place of tool calls.
func (c *Client) actsThroughSchema() bool { return c.Actions == config.ActionsSchema }

// Chat asks for the next message, and tries again where that may help. A model
// that acts through a schema is held to one call of one of the tools.
func (c *Client) Chat(ctx context.Context, messages []Message, tools []Tool) (Reply, error) {
	q := question{messages: mend(messages), tools: tools}
	if c.actsThroughSchema() && len(tools) > 0 {
		q = question{messages: inWords(q.messages, tools), format: oneOf(tools)}
	}
	reply, err := c.insist(ctx, q)
	if err != nil {
		return Reply{}, err
	}
	return tidy(reply, messages, c.CallsInText()), nil
}

// Dictate asks a model that acts through a schema for text, in place of an action.
func (c *Client) Dictate(ctx context.Context, messages []Message) (Reply, error) {
	reply, err := c.insist(ctx, question{messages: inWords(messages, nil)})
	reply.Message = Message{Role: Assistant, Content: afterThinking(reply.Content), Thinking: reply.Thinking}
	return reply, err
}

// tidy makes each call usable, and with inText recovers those that came as text. It seals a reply that can go back as it came.
func tidy(r Reply, earlier []Message, inText bool) Reply {
	r.Role = Assistant
	asItCame := !r.Cut
	if last := len(r.Calls) - 1; r.Cut && last >= 0 && !json.Valid(r.Calls[last].Args) {
		r.Calls = r.Calls[:last]
	}
	if len(r.Calls) == 0 {
		if calls := Recover(r.Content); inText && len(calls) > 0 {
			r.Calls = calls
			r.Content = ""
		}
		asItCame = asItCame && len(r.Calls) == 0 && !blank(r.Content)
	}
	nextID := freshIDs(earlier)
	for i := range r.Calls {
		call := &r.Calls[i]
		if call.ID == "" {
			call.ID = nextID()
		}
		call.Args = object(call.Name, call.Args)
	}
	if r.Original != nil && asItCame {
		r.Original.Said = digest("", r.Message)
	}
	return r
}

// freshIDs returns a source of ids that no call in a conversation has. Some servers take only nine letters and digits.
func freshIDs(messages []Message) func() string {
	used := map[string]bool{}
	for _, m := range messages {
		for _, call := range m.Calls {
			used[call.ID] = true
		}
	}
	n := len(used)
	return func() string {
		for {
			n++
			if id := fmt.Sprintf("call%05d", n); !used[id] {
				return id
			}
		}
	}
}
