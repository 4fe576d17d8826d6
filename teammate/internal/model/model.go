// Package model talks to language models, through Ollama's API or OpenAI's.
//
// A [Client] either returns a whole reply or says why there is none. It never
// lets a server shorten the conversation: that is the caller's job.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"baton/teammate/internal/config"
)

// Message is one step of a conversation.
type Message struct {
	Role     string `json:"role"` // system, user, assistant or tool
	Content  string `json:"content,omitempty"`
	Thinking string `json:"thinking,omitempty"`
	Calls    []Call `json:"calls,omitempty"`
	Answers  *Call  `json:"-"` // the call that a tool message answers
}

// Call is a model's use of a tool.
type Call struct {
	ID   string          `json:"-"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"arguments"`
}

// Tool is something that a model may call.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
}

// Reply is a model's answer.
type Reply struct {
	Message
	Tokens int
	Cut    bool // it ran into the limit on output
}

// The ways in which a call fails.
var (
	ErrOverflow = errors.New("the conversation does not fit the model's context")
	ErrOutage   = errors.New("the model cannot be reached")
	ErrGarbled  = errors.New("the model's server keeps failing on its output")
)

// failure is a backend's error, sorted by what to do about it.
type failure struct {
	error
	kind  error
	final bool          // asking this host again would not help
	after time.Duration // the server's Retry-After
}

// A backend is one server.
type backend interface {
	// describe returns the model's context length, or 0, and whether it has tools.
	describe(ctx context.Context, name string) (window int, tools bool, err error)
	// chat calls alive at each sign of life. A format asks for JSON of that schema instead of tool calls.
	chat(ctx context.Context, c *Client, messages []Message, tools []Tool, format json.RawMessage, alive func()) (Reply, error)
}

// Client is one model, on one or more hosts.
type Client struct {
	config.Model
	Window int // tokens of context, the reply included

	// Note, if set, hears of retries and changes of host.
	Note func(string)

	hosts   []*host
	sticky  *host
	locks   string
	silence time.Duration
	retries int
	calls   int
}

// MaxReply returns how many tokens of the window are kept for a reply.
func (c *Client) MaxReply() int { return min(c.Window/4, 8192) }

// Chat asks for the next message, and tries again where that may help. A model
// that acts through a schema is held to one call of one of the tools.
func (c *Client) Chat(ctx context.Context, messages []Message, tools []Tool) (Reply, error) {
	var format json.RawMessage
	if c.Actions == "schema" && len(tools) > 0 {
		messages, format, tools = inWords(messages, tools), oneOf(tools), nil
	}
	reply, err := c.insist(ctx, messages, tools, format)
	return c.tidy(reply), err
}

// Dictate asks a model that acts through a schema for text, in place of an action.
func (c *Client) Dictate(ctx context.Context, messages []Message) (Reply, error) {
	reply, err := c.insist(ctx, inWords(messages, nil), nil, nil)
	reply.Role, reply.Content, reply.Calls = "assistant", afterThinking(reply.Content), nil
	return reply, err
}

func (c *Client) insist(ctx context.Context, messages []Message, tools []Tool, format json.RawMessage) (Reply, error) {
	for try, pause := 0, 100*time.Millisecond; ; try, pause = try+1, min(pause*2, 30*time.Second) {
		h, release, err := c.acquire(ctx)
		if err != nil {
			return Reply{}, err
		}
		reply, err := c.ask(ctx, h, messages, tools, format)
		release()
		if ctx.Err() != nil {
			return Reply{}, context.Cause(ctx)
		} else if err == nil {
			return reply, nil
		}
		f, ok := errors.AsType[failure](err)
		if !ok {
			f = failure{error: err, kind: ErrOutage}
		}
		wait := max(f.after, pause+rand.N(pause/2))
		if errors.Is(f.kind, ErrOutage) {
			if h.down = time.Now().Add(max(f.after, 30*time.Second)); c.healthy() {
				f.final, wait = false, 0
			}
		}
		if f.final || try >= c.retries+len(c.hosts)-1 || try >= 3 && errors.Is(f.kind, ErrGarbled) || wait > c.silence {
			return Reply{}, fmt.Errorf("%w: %s: %s", f.kind, h.URL, h.redact(f.Error()))
		}
		if c.Note != nil {
			c.Note(fmt.Sprintf("%s failed, trying again: %s", h.URL, h.redact(f.Error())))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// ask makes one request. Waiting in a server's queue looks like silence, so the
// limit on that is generous; it does not run while the machine sleeps.
func (c *Client) ask(ctx context.Context, h *host, messages []Message, tools []Tool, format json.RawMessage) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(c.silence, func() { cancel(fmt.Errorf("nothing came for %s", c.silence)) })
	defer timer.Stop()
	reply, err := h.chat(ctx, c, messages, tools, format, func() { timer.Reset(c.silence) })
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply, err
}

// tidy recovers calls that came as text, and gives each an id.
func (c *Client) tidy(r Reply) Reply {
	r.Role = "assistant"
	if len(r.Calls) == 0 {
		r.Calls, r.Content = Recover(r.Content)
	}
	for i := range r.Calls {
		call := &r.Calls[i]
		if c.calls++; call.ID == "" {
			call.ID = fmt.Sprintf("call%05d", c.calls)
		}
		call.Args = object(call.Name, call.Args)
	}
	return r
}

// object returns arguments as a JSON object. Some models wrap it in a string,
// or in the whole call again; what is no object at all is kept, for the tool to refuse.
func object(name string, args json.RawMessage) json.RawMessage {
	var inner string
	if json.Unmarshal(args, &inner) == nil {
		args = json.RawMessage(inner)
	}
	var whole struct {
		Name, Function, Tool string
		Arguments            json.RawMessage
	}
	if json.Unmarshal(args, &whole) == nil && whole.Arguments != nil && cmp.Or(whole.Name, whole.Function, whole.Tool) == name {
		return object(name, whole.Arguments)
	}
	if len(args) == 0 {
		return json.RawMessage("{}")
	}
	if json.Unmarshal(args, new(map[string]json.RawMessage)) != nil {
		args, _ = json.Marshal(map[string]string{"unreadable": string(args)})
	}
	return args
}
