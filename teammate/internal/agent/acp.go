// Package agent drives a coding agent over the Agent Client Protocol. Whatever
// the agent does, a call returns: it is bounded in silence, output and tool calls.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"baton/teammate/internal/model"
)

// Options is what a session needs.
type Options struct {
	Dir       string
	Server    []string // the command of the MCP server to give the agent
	Permit    func(Request) error
	Silence   time.Duration
	MaxOutput int // bytes in one session
	MaxCalls  int // tool calls in one session
}

// Request is what an agent asks permission for.
type Request struct {
	Kind    string // read, edit, execute, fetch…
	Command string
	Edits   []Edit
}

// Edit is a file that a request touches, and its change if that is known.
type Edit struct{ Path, Old, New string }

// Turn is what an agent did between a prompt and its end.
type Turn struct {
	Transcript []model.Message
	Summary    model.Message // its words, and its calls without their content
	Refused    string        // what it was refused, and why
	Tokens     int
}

// Session is one conversation with an agent.
type Session struct {
	unoffered
	Options
	conn *acp.ClientSideConnection
	id   acp.SessionId

	mu    sync.Mutex
	last  time.Time // of its latest output
	bytes int
	calls map[string]*call
	order []*call // this turn's
	turn  Turn
	alive func()
}

// call is a tool call as it appears in updates and requests, whose fields come piecemeal.
type call struct {
	ID        string `json:"toolCallId"`
	Title     string
	Kind      string
	RawInput  json.RawMessage
	Locations []struct{ Path string }
	Content   []struct{ Type, Path, OldText, NewText string }
}

type counted struct {
	io.Reader
	s *Session
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	if c.s.last, c.s.bytes = time.Now(), c.s.bytes+n; c.s.bytes > c.s.MaxOutput {
		return 0, io.ErrShortBuffer
	}
	return n, err
}

// Start opens a session with the agent at the other end of two pipes.
func Start(ctx context.Context, in io.Writer, out io.Reader, o Options) (*Session, error) {
	s := &Session{Options: o, calls: map[string]*call{}, last: time.Now()}
	gate, opened := io.Pipe() // nothing may be read before the logger is set
	s.conn = acp.NewClientSideConnection(s, in, io.MultiReader(gate, counted{out, s}))
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	_ = opened.Close()
	return s, s.watch(ctx, nil, func(ctx context.Context) error {
		if _, err := s.conn.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}); err != nil {
			return err
		}
		server := acp.McpServerStdio{Name: "baton", Command: o.Server[0], Args: o.Server[1:], Env: []acp.EnvVariable{}}
		res, err := s.conn.NewSession(ctx, acp.NewSessionRequest{Cwd: o.Dir, McpServers: []acp.McpServer{{Stdio: &server}}})
		s.id = res.SessionId
		return err
	})
}

// watch runs f within the session's limits, and puts a failure into words.
func (s *Session) watch(ctx context.Context, interrupt func() bool, f func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan error, 1)
	go func() { done <- f(ctx) }()
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case err := <-done:
			return cmp.Or(context.Cause(ctx), s.explain(err))
		case <-tick:
			if err := s.overLimit(); err != nil {
				return err
			} else if interrupt != nil && interrupt() {
				interrupt = nil
				go func() { _ = s.conn.Cancel(ctx, acp.CancelNotification{SessionId: s.id}) }()
			}
		}
	}
}

func (s *Session) overLimit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.bytes > s.MaxOutput:
		return fmt.Errorf("the agent flooded its output past %d bytes (limits.command.output)", s.MaxOutput)
	case len(s.calls) > s.MaxCalls:
		return fmt.Errorf("the agent made more than %d tool calls (ten times limits.task.turns)", s.MaxCalls)
	case time.Since(s.last) > s.Silence:
		return fmt.Errorf("the agent hung: nothing came for %s (limits.model.silence)", s.Silence)
	}
	return nil
}

func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	} else if limit := s.overLimit(); limit != nil {
		return limit
	} else if r, ok := errors.AsType[*acp.RequestError](err); ok && r.Code == acp.NewAuthRequired(nil).Code {
		return fmt.Errorf("the agent is not logged in; run it once by hand to log in: %w", err)
	}
	select {
	case <-s.conn.Done():
		return fmt.Errorf("the agent died, flooded its output or does not speak ACP: %w", err)
	case <-time.After(100 * time.Millisecond):
		return fmt.Errorf("the agent failed: %w", err)
	}
}

// Prompt runs one turn. It calls alive when the agent first answers, and ends
// the turn early if interrupt says so.
func (s *Session) Prompt(ctx context.Context, text string, alive func(), interrupt func() bool) (Turn, error) {
	s.mu.Lock()
	s.turn, s.order, s.alive, s.last = Turn{}, nil, sync.OnceFunc(alive), time.Now()
	s.mu.Unlock()
	err := s.watch(ctx, interrupt, func(ctx context.Context) error {
		res, err := s.conn.Prompt(ctx, acp.PromptRequest{SessionId: s.id, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})
		if s.mu.Lock(); res.Usage != nil {
			s.turn.Tokens = int(res.Usage.TotalTokens)
		}
		s.mu.Unlock()
		return err
	})
	if err == nil {
		s.alive()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	turn := s.turn
	turn.Summary.Role = "assistant"
	for _, c := range s.order {
		turn.Summary.Calls = append(turn.Summary.Calls, model.Call{Name: cmp.Or(c.Title, c.Kind), Args: json.RawMessage(cmp.Or(string(c.RawInput), "{}"))})
	}
	turn.Transcript = []model.Message{{Role: "user", Content: text}, turn.Summary}
	return turn, err
}

// note merges what an update says of a tool call, and returns the call so far.
func (s *Session) note(update any) call {
	var id call
	data, _ := json.Marshal(update)
	_ = json.Unmarshal(data, &id)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls[id.ID] == nil {
		s.calls[id.ID] = &call{}
		s.order = append(s.order, s.calls[id.ID])
	}
	c := s.calls[id.ID]
	c.Content, c.Locations, c.RawInput = append(c.Content[:0:0], c.Content...), append(c.Locations[:0:0], c.Locations...), append(c.RawInput[:0:0], c.RawInput...)
	_ = json.Unmarshal(data, c)
	return *c
}

// SessionUpdate records what the agent says and does.
func (s *Session) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	s.mu.Lock()
	alive := s.alive
	if chunk := n.Update.AgentMessageChunk; chunk != nil && chunk.Content.Text != nil && len(s.turn.Summary.Content) < 1<<16 {
		s.turn.Summary.Content += chunk.Content.Text.Text
	}
	s.mu.Unlock()
	switch u := n.Update; {
	case u.ToolCall != nil:
		s.note(u.ToolCall)
	case u.ToolCallUpdate != nil:
		s.note(u.ToolCallUpdate)
	case u.AgentMessageChunk == nil && u.AgentThoughtChunk == nil:
		return nil
	}
	if alive != nil {
		alive()
	}
	return nil
}

// RequestPermission answers for once only: an "always" may outlive the task.
func (s *Session) RequestPermission(_ context.Context, r acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	c := s.note(r.ToolCall)
	var input struct {
		Command       any
		Path, Content string
		FilePath      string
		SnakePath     string `json:"file_path"`
	}
	_ = json.Unmarshal(c.RawInput, &input)
	request := Request{Kind: c.Kind, Command: c.Title}
	if input.Command != nil {
		request.Command = fmt.Sprint(input.Command)
	}
	if path := cmp.Or(input.FilePath, input.SnakePath, input.Path); path != "" && len(c.Content) == 0 {
		request.Edits = append(request.Edits, Edit{Path: path, New: input.Content})
	}
	for _, l := range c.Locations {
		request.Edits = append(request.Edits, Edit{Path: l.Path})
	}
	for _, content := range c.Content {
		if content.Type == "diff" {
			request.Edits = append(request.Edits, Edit{content.Path, content.OldText, content.NewText})
		}
	}
	want := acp.PermissionOptionKindAllowOnce
	if err := s.Permit(request); err != nil {
		want = acp.PermissionOptionKindRejectOnce
		s.mu.Lock()
		s.turn.Refused += "Refused: " + err.Error() + "\n"
		s.mu.Unlock()
	}
	for _, option := range r.Options {
		if option.Kind == want {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}
