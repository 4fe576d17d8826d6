// Package agent drives a coding agent over the Agent Client Protocol. Whatever
// the agent does, a call returns: it is bounded in silence, output and tool calls.
package agent

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"baton/teammate/config"
	"baton/teammate/model"
)

const (
	watchInterval = 200 * time.Millisecond // between checks of the limits
	cancelWait    = 2 * time.Second        // for a cancelled agent to report its usage
)

// Options is what a session needs.
type Options struct {
	Preset    Preset
	Dir       string
	Server    []string // the command of the MCP server to give the agent
	Permit    func(Request) error
	Stderr    func() string // returns the agent's standard error so far
	Silence   time.Duration
	MaxOutput int // bytes in one session
	MaxCalls  int // tool calls in one session
}

// Listener follows a turn while it runs.
type Listener struct {
	Alive     func()                // the agent has begun to answer
	Step      func([]model.Message) // it has finished a call: what it said, the call, and the result
	Interrupt func() bool           // whether to end the turn early
}

// Session is one conversation with an agent.
type Session struct {
	unsupported
	Options
	conn *acp.ClientSideConnection

	mu         sync.Mutex // guards all below
	id         acp.SessionId
	advice     string
	lastOutput time.Time
	stderr     string
	stderrAt   time.Time        // when it last changed
	bytes      int              // of output, in the whole session
	dollars    float64          // that the whole session has cost
	calls      map[string]*call // of the whole session, by id
	turn       turn
}

// limitedOutput reads the agent's output, and fails once the session's limit is passed.
type limitedOutput struct {
	output  io.Reader
	session *Session
}

func (c limitedOutput) Read(p []byte) (int, error) {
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
	s.conn = acp.NewClientSideConnection(s, in, io.MultiReader(gate, limitedOutput{output: out, session: s}))
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	_ = opened.Close() // closing a pipe cannot fail
	done := make(chan error, 1)
	go func() { done <- s.handshake(ctx) }()
	return s, s.watch(ctx, done, func() {})
}

// watch waits for a call to the agent to return, enforces the session's limits, and explains a failure.
func (s *Session) watch(ctx context.Context, done <-chan error, meanwhile func()) error {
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
			meanwhile()
		}
	}
}

func (s *Session) overLimit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.bytes > s.MaxOutput:
		return LimitError{config.LimitCommandOutput, fmt.Sprintf("the agent flooded its output past %d bytes", s.MaxOutput)}
	case len(s.calls) > s.MaxCalls:
		return LimitError{config.LimitTaskTurns, fmt.Sprintf("the agent made more than %d tool calls, ten times the limit on turns", s.MaxCalls)}
	}
	return s.silence()
}

// Prompt runs one turn. If ctx ends, as it does when the agent submits its task,
// the agent is cancelled, and has a moment to report its usage.
func (s *Session) Prompt(ctx context.Context, text string, l Listener) (Turn, error) {
	alive := sync.OnceFunc(l.Alive)
	s.beginTurn(text, alive)
	lasting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	done := make(chan error, 1)
	go func() {
		defer close(done)
		done <- s.ask(lasting, text)
	}()
	interrupt := sync.OnceFunc(func() {
		go func() { _ = s.conn.Cancel(lasting, acp.CancelNotification{SessionId: s.id}) }() // the agent may have stopped reading
	})
	err := s.watch(ctx, done, func() {
		s.flushSteps(l.Step)
		if l.Interrupt() {
			interrupt()
		}
	})
	if ctx.Err() != nil {
		interrupt()
		select {
		case <-done:
		case <-time.After(cancelWait):
		}
	}
	if err == nil {
		alive()
	}
	s.flushSteps(l.Step)
	return s.endTurn(), err
}

// ask sends a prompt, and notes how the turn ended.
func (s *Session) ask(ctx context.Context, text string) error {
	res, err := s.conn.Prompt(ctx, acp.PromptRequest{SessionId: s.id, Prompt: []acp.ContentBlock{acp.TextBlock(text)}})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn.Usage = s.turn.Usage.Plus(usageOf(res.Usage))
	s.turn.Cut = res.StopReason == acp.StopReasonMaxTokens || res.StopReason == acp.StopReasonMaxTurnRequests
	s.turn.Declined = res.StopReason == acp.StopReasonRefusal
	return err
}
