// Package agent drives a coding agent over the Agent Client Protocol. Whatever
// the agent does, a call returns: it is bounded in silence, output and tool calls.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"baton/teammate/internal/config"

	"baton/teammate/internal/model"
)

const (
	watchInterval = 200 * time.Millisecond // between looks at the limits
	deathWait     = 100 * time.Millisecond // after a failure, to see whether the connection ends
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

	mu         sync.Mutex // guards all below
	lastOutput time.Time
	bytes      int              // of output, in the whole session
	calls      map[string]*call // of the whole session, by id
	turnCalls  []*call          // of this turn, in order
	turn       Turn
	alive      func()
}

// counted is the agent's output, which ends when there has been too much.
type counted struct {
	output  io.Reader
	session *Session
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.output.Read(p)
	s := c.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastOutput = time.Now()
	s.bytes += n
	if s.bytes > s.MaxOutput {
		return 0, io.ErrShortBuffer
	}
	return n, err
}

// Start opens a session with the agent at the other end of two pipes.
func Start(ctx context.Context, in io.Writer, out io.Reader, o Options) (*Session, error) {
	s := &Session{Options: o, calls: map[string]*call{}, lastOutput: time.Now()}
	gate, opened := io.Pipe() // nothing may be read before the logger is set
	s.conn = acp.NewClientSideConnection(s, in, io.MultiReader(gate, counted{output: out, session: s}))
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	_ = opened.Close()
	err := s.watch(ctx, nil, s.handshake)
	return s, err
}

func (s *Session) handshake(ctx context.Context) error {
	if _, err := s.conn.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}); err != nil {
		return err
	}
	server := acp.McpServerStdio{Name: "baton", Command: s.Server[0], Args: s.Server[1:], Env: []acp.EnvVariable{}}
	res, err := s.conn.NewSession(ctx, acp.NewSessionRequest{Cwd: s.Dir, McpServers: []acp.McpServer{{Stdio: &server}}})
	if err != nil {
		return err
	}
	s.id = res.SessionId
	return nil
}

// watch runs f within the session's limits, and puts a failure into words.
func (s *Session) watch(ctx context.Context, interrupt func() bool, f func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan error, 1)
	go func() { done <- f(ctx) }()
	tick := time.Tick(watchInterval)
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case err := <-done:
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return s.explain(err)
		case <-tick:
			if err := s.overLimit(); err != nil {
				return err
			}
			if interrupt != nil && interrupt() {
				interrupt = nil // once is enough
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
		return fmt.Errorf("the agent flooded its output past %d bytes (%s)", s.MaxOutput, config.LimitCommandOutput)
	case len(s.calls) > s.MaxCalls:
		return fmt.Errorf("the agent made more than %d tool calls (ten times %s)", s.MaxCalls, config.LimitTaskTurns)
	case time.Since(s.lastOutput) > s.Silence:
		return fmt.Errorf("the agent hung: nothing came for %s (%s)", s.Silence, config.LimitModelSilence)
	}
	return nil
}

// explain says why a call to the agent failed, if it did.
func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	}
	if limit := s.overLimit(); limit != nil {
		return limit
	}
	if r, ok := errors.AsType[*acp.RequestError](err); ok && r.Code == acp.NewAuthRequired(nil).Code {
		return fmt.Errorf("the agent is not logged in; run it once by hand to log in: %w", err)
	}
	select {
	case <-s.conn.Done():
		return fmt.Errorf("the agent died, flooded its output or does not speak ACP: %w", err)
	case <-time.After(deathWait):
		return fmt.Errorf("the agent failed: %w", err)
	}
}

// Prompt runs one turn. It calls alive when the agent first answers, and ends
// the turn early if interrupt says so.
func (s *Session) Prompt(ctx context.Context, text string, alive func(), interrupt func() bool) (Turn, error) {
	alive = sync.OnceFunc(alive)
	s.beginTurn(alive)
	err := s.watch(ctx, interrupt, func(ctx context.Context) error {
		res, err := s.conn.Prompt(ctx, acp.PromptRequest{SessionId: s.id, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})
		if res.Usage != nil {
			s.noteTokens(int(res.Usage.TotalTokens))
		}
		return err
	})
	if err == nil {
		alive()
	}
	return s.endTurn(text), err
}
