package model

import (
	"encoding/json"

	"baton/schema"
)

// The roles of messages.
const (
	System     = "system"
	User       = "user"
	Assistant  = "assistant"
	ToolResult = "tool"
)

// Message is one step of a conversation. It survives JSON, so a conversation can be stored and taken up again.
type Message struct {
	Role     string `json:"role"` // system, user, assistant or tool
	Content  string `json:"content,omitempty"`
	Thinking string `json:"thinking,omitempty"`
	Calls    []Call `json:"calls,omitempty"`

	Answers *Call `json:"answers,omitempty"` // the call that a tool message answers
	Failed  bool  `json:"failed,omitempty"`  // that call was refused

	Original *Original `json:"original,omitempty"` // of a model's turn
}

// Original is a model's turn as its provider sent it, with reasoning and
// signatures. Only this package looks inside. Whoever keeps a conversation may
// shorten or drop any message: what a provider would then refuse is not sent.
type Original struct {
	Source  string          `json:"source"`            // the API and the model that it came from
	Turn    json.RawMessage `json:"turn"`              // in that API's form
	Digest  string          `json:"said"`              // a digest of its message, which tells whether that has been edited
	Context string          `json:"context,omitempty"` // a digest of all that came before it, where a signature covers that
}

// Call is a model's use of a tool.
type Call struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"arguments,omitempty"`
}

// Result returns the message that answers a call.
func Result(call Call, text string, failed bool) Message {
	return Message{Role: ToolResult, Content: text, Answers: &Call{ID: call.ID, Name: call.Name}, Failed: failed}
}

// Plain returns m as a transcript holds it: without ids, and without what only its provider can read.
func (m Message) Plain() Message {
	plain := Message{Role: m.Role, Content: m.Content, Thinking: m.Thinking}
	for _, call := range m.Calls {
		plain.Calls = append(plain.Calls, Call{Name: call.Name, Args: call.Args})
	}
	return plain
}

// Tool is something that a model may call.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
}

// Reply is a model's answer.
type Reply struct {
	Message
	Usage schema.Usage
	Cut   bool // it ran into the limit on output; a call that this cut short is left out
}
