package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/coder/acp-go-sdk"
)

// Request is what an agent asks permission for.
type Request struct {
	Kind    string // read, edit, execute, fetch…
	Command string
	Edits   []Edit
}

// Edit is a file that a request touches, and its change if that is known.
type Edit struct{ Path, Old, New string }

// RequestPermission answers for once only: an "always" may outlive the task.
func (s *Session) RequestPermission(_ context.Context, r acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	c := s.noteCall(r.ToolCall)
	want := acp.PermissionOptionKindAllowOnce
	if err := s.Permit(c.request()); err != nil {
		s.noteRefusal(err)
		want = acp.PermissionOptionKindRejectOnce
	}
	for _, option := range r.Options {
		if option.Kind == want {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}

// request says what a call would do. Agents differ in where they put a command or a path, so it looks in every place.
func (c call) request() Request {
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
	path := cmp.Or(input.FilePath, input.SnakePath, input.Path)
	if path != "" && len(c.Content) == 0 {
		request.Edits = append(request.Edits, Edit{Path: path, New: input.Content})
	}
	for _, l := range c.Locations {
		request.Edits = append(request.Edits, Edit{Path: l.Path})
	}
	for _, content := range c.Content {
		if content.Type == "diff" {
			request.Edits = append(request.Edits, Edit{Path: content.Path, Old: content.OldText, New: content.NewText})
		}
	}
	return request
}
