// Package model talks to language models, through Ollama's API or OpenAI's.
//
// A [Client] either returns a whole reply or says why there is none. It never
// lets a server shorten the conversation: that is the caller's job.
package model

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"baton/teammate/internal/config"
)

const maxReplyTokens = 8192

// request is what a backend is asked for one reply.
type request struct {
	messages []Message
	tools    []Tool
	format   json.RawMessage // if set, it asks for JSON of this schema instead of tool calls
}

// A backend is one server.
type backend interface {
	// describe returns the model's context length, or 0, and whether it has tools.
	describe(ctx context.Context, name string) (window int, tools bool, err error)
	// chat calls alive at each sign of life.
	chat(ctx context.Context, c *Client, req request, alive func()) (Reply, error)
}

// Client is one model, on one or more hosts.
type Client struct {
	config.Model
	Window int // tokens of context, the reply included

	// Note, if set, hears of retries and changes of host.
	Note func(string)

	hosts   []*host
	sticky  *host  // the host that has this conversation in its cache
	locks   string // the folder through which processes share slots
	silence time.Duration
	retries int
	calls   int // tool calls so far, which numbers those that come with no id
}

// MaxReply returns how many tokens of the window are kept for a reply.
func (c *Client) MaxReply() int { return min(c.Window/4, maxReplyTokens) }

// actsThroughSchema reports whether the model answers in constrained JSON, in place of tool calls.
func (c *Client) actsThroughSchema() bool { return c.Actions == config.ActionsSchema }

// Chat asks for the next message, and tries again where that may help. A model
// that acts through a schema is held to one call of one of the tools.
func (c *Client) Chat(ctx context.Context, messages []Message, tools []Tool) (Reply, error) {
	req := request{messages: messages, tools: tools}
	if c.actsThroughSchema() && len(tools) > 0 {
		req = request{messages: inWords(messages, tools), format: oneOf(tools)}
	}
	reply, err := c.insist(ctx, req)
	return c.tidy(reply), err
}

// Dictate asks a model that acts through a schema for text, in place of an action.
func (c *Client) Dictate(ctx context.Context, messages []Message) (Reply, error) {
	reply, err := c.insist(ctx, request{messages: inWords(messages, nil)})
	reply.Role = Assistant
	reply.Content = afterThinking(reply.Content)
	reply.Calls = nil
	return reply, err
}

// tidy recovers calls that came as text, and gives each an id.
func (c *Client) tidy(r Reply) Reply {
	r.Role = Assistant
	if len(r.Calls) == 0 {
		r.Calls, r.Content = Recover(r.Content)
	}
	for i := range r.Calls {
		call := &r.Calls[i]
		c.calls++
		if call.ID == "" {
			call.ID = fmt.Sprintf("call%05d", c.calls)
		}
		call.Args = object(call.Name, call.Args)
	}
	return r
}
