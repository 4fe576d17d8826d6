// Package tool holds a model's tools. Each is a function of an input struct,
// from which its schema comes. Those that move a task are calls to the attempt, and
// none can leave the worktree.
//
// To add one: write its input and its method, list it in [Kit.builtin], and add
// its name to config.Tools and to the roles that should have it.
package tool

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"baton/schema"
	"baton/teammate/model"
)

// The names of the tools that other packages tell apart.
const (
	ReadFile   = "read_file"
	ListFiles  = "list_files"
	Search     = "search"
	WriteFile  = "write_file"
	EditFile   = "edit_file"
	Run        = "run"
	ReadDiff   = "read_diff"
	Submit     = "submit"
	Approve    = "approve"
	Reject     = "reject"
	Handoff    = "handoff"
	Block      = "block"
	Send       = "send"
	AddTask    = "add_task"
	CancelTask = "cancel_task"
	Skill      = "skill"
	Remember   = "remember"
	Fetch      = "fetch"
	WebSearch  = "web_search"
	WriteFlow  = "write_flow"
)

// Effect is what a call has done to its job.
type Effect int

// The effects.
const (
	None   Effect = iota
	Wrote         // it changed a file
	Idle          // it wrote a file as that already was
	Ended         // the job is done
	Failed        // it was refused
)

// Result is what a call tells the model, and what it did. Beside an error, its text is a remark on that.
type Result struct {
	Text   string
	Effect Effect

	// Unexpected says that the call ran, and did not go as the model meant: a command failed, or a write removed unread lines.
	Unexpected bool
}

// Done is the result of a call that ends its job.
var Done = Result{Text: "Done.", Effect: Ended}

// Tool is something that a model may call.
type Tool struct {
	Name, About string
	Params      []Param

	modes Mode
	shape json.RawMessage // its schema, if it is another server's
	run   func(context.Context, json.RawMessage) (Result, error)
}

// New returns a tool whose parameters are the fields of In. A field's tags give
// its name (json), whether it is optional (omitempty), and its description
// (about), which is empty if the name says enough. One with no such tag is taken,
// and not offered. Every word here is sent with every call.
func New[In any](name, about string, run func(context.Context, In) (Result, error)) Tool {
	params := paramsOf(reflect.TypeFor[In]())
	return Tool{Name: name, About: about, Params: params, run: func(ctx context.Context, raw json.RawMessage) (Result, error) {
		args := ParseArgs(raw)
		for _, p := range params {
			if !p.Optional && args[p.Name] == nil {
				return Result{}, schema.Refuse(schema.BadInput, "call it again with "+namesOf(params), "%s needs the argument %s", name, p.Name)
			}
		}
		var in In
		args.fill(reflect.ValueOf(&in).Elem())
		return run(ctx, in)
	}}
}

func namesOf(params []Param) string {
	var names []string
	for _, p := range params {
		if !p.Optional {
			names = append(names, p.Name)
		}
	}
	return strings.Join(names, ", ")
}

// in returns t as a tool for jobs of those modes.
func (t Tool) in(modes Mode) Tool {
	t.modes = modes
	return t
}

// Offer returns tools as a model is shown them.
func Offer(tools []Tool) (offered []model.Tool) {
	for _, t := range tools {
		shape := t.shape
		if shape == nil {
			shape = schemaOf(t.Params)
		}
		offered = append(offered, model.Tool{Name: t.Name, Description: t.About, Schema: shape})
	}
	return offered
}

// Names lists the names of tools.
func Names(tools []Tool) (names []string) {
	for _, t := range tools {
		names = append(names, t.Name)
	}
	return names
}
