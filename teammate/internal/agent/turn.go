package agent

// This file records what an agent says and does in a turn.

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/coder/acp-go-sdk"

	"baton/teammate/internal/model"
)

// maxWords is how many bytes of an agent's words a turn keeps, give or take a chunk.
const maxWords = 1 << 16

// call is a tool call as it appears in updates and requests, whose fields come piecemeal.
type call struct {
	ID        string `json:"toolCallId"`
	Title     string
	Kind      string
	RawInput  json.RawMessage
	Locations []struct{ Path string }
	Content   []struct{ Type, Path, OldText, NewText string }
}

func (s *Session) beginTurn(alive func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = Turn{}
	s.turnCalls = nil
	s.alive = alive
	s.lastOutput = time.Now()
}

// endTurn returns what has happened since the prompt.
func (s *Session) endTurn(prompt string) Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	turn := s.turn
	turn.Summary.Role = "assistant"
	for _, c := range s.turnCalls {
		args := cmp.Or(string(c.RawInput), "{}")
		turn.Summary.Calls = append(turn.Summary.Calls, model.Call{Name: cmp.Or(c.Title, c.Kind), Args: json.RawMessage(args)})
	}
	turn.Transcript = []model.Message{{Role: "user", Content: prompt}, turn.Summary}
	return turn
}

// SessionUpdate records what the agent says and does.
func (s *Session) SessionUpdate(_ context.Context, n acp.SessionNotification) error {
	s.mu.Lock()
	alive := s.alive
	s.mu.Unlock()
	switch u := n.Update; {
	case u.ToolCall != nil:
		s.noteCall(u.ToolCall)
	case u.ToolCallUpdate != nil:
		s.noteCall(u.ToolCallUpdate)
	case u.AgentMessageChunk != nil:
		s.noteWords(u.AgentMessageChunk.Content)
	case u.AgentThoughtChunk != nil: // not kept, but a sign of life
	default:
		return nil
	}
	if alive != nil {
		alive()
	}
	return nil
}

// noteCall merges what an update says of a tool call, and returns the call so far.
func (s *Session) noteCall(update any) call {
	data, _ := json.Marshal(update)
	var news call
	_ = json.Unmarshal(data, &news)

	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.calls[news.ID]
	if c == nil {
		c = &call{}
		s.calls[news.ID] = c
		s.turnCalls = append(s.turnCalls, c)
	}
	// Unmarshal writes into the slices that it finds, and a copy returned earlier still shares them.
	c.Content = slices.Clone(c.Content)
	c.Locations = slices.Clone(c.Locations)
	c.RawInput = slices.Clone(c.RawInput)
	_ = json.Unmarshal(data, c)
	return *c
}

func (s *Session) noteWords(content acp.ContentBlock) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if content.Text != nil && len(s.turn.Summary.Content) < maxWords {
		s.turn.Summary.Content += content.Text.Text
	}
}

func (s *Session) noteRefusal(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn.Refused += "Refused: " + reason.Error() + "\n"
}

func (s *Session) noteTokens(tokens int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn.Tokens = tokens
}
