package loop

import (
	"context"
	"slices"

	"baton/teammate/internal/model"
	"baton/teammate/internal/tool"
)

// weak is the manner of a model that answers in a schema. One so weak cannot
// choose well, so it is offered only the few actions that make sense now, and
// their arguments are held to what they could be.
type weak struct {
	job    *tool.Job
	client *model.Client

	last       string // the tool that was called last
	failures   int    // calls that went wrong
	idleWrites int    // since the last submit, writes that changed nothing
	changed    bool   // a file has been written since the last submit
	refused    bool   // the last submit did not go through
	planned    bool   // a task has been added
}

// It takes a diff's old lines for the new, and repeats the author's summary as its verdict.
func (*weak) filesAlone() bool { return true }

// It copies what it wrote before, and mends nothing.
func (*weak) resumes() bool { return false }

// Its schema leaves it no way to answer in prose.
func (*weak) cue() string { return "" }

func (w *weak) needless() []string {
	names := []string{tool.Handoff, tool.Remember, tool.Search, tool.ListFiles, tool.CancelTask}
	writes := w.job.Charter.Role.Can(tool.WriteFile)
	if writes {
		names = append(names, tool.EditFile)
	}
	if writes || w.job.Mode != tool.Authoring {
		names = append(names, tool.Run)
	}
	if w.job.Mode != tool.Chatting {
		names = append(names, tool.Send)
	}
	return names
}

func (w *weak) saw(call model.Call, result tool.Result, err error) {
	w.last = call.Name
	if call.Name == tool.Submit {
		w.changed = false
		w.refused = err != nil
		w.idleWrites = 0
	}
	switch {
	case err != nil:
		w.failures++
	case result.Effect == tool.Wrote:
		w.changed = true
	case result.Effect == tool.Idle:
		w.idleWrites++
	case call.Name == tool.AddTask:
		w.planned = true
	}
}

// ask asks for one action.
func (w *weak) ask(ctx context.Context, h *history, tools []tool.Tool) (model.Reply, error) {
	choices := w.choices(ctx, tools)
	named := w.job.Named()
	if len(choices) == 1 && choices[0].Name == tool.WriteFile && len(named) == 1 {
		return w.dictate(ctx, h, named[0]) // there is nothing to choose
	}
	reply, err := w.client.Chat(ctx, h.messages(), tool.Offer(choices))
	if err != nil || len(reply.Calls) == 0 {
		return reply, err
	}
	reply.Content = ""
	reply.Calls = reply.Calls[:1]
	if reply.Calls[0].Name != tool.WriteFile {
		return reply, nil
	}
	h.aside(reply.Message)
	file, err := w.dictate(ctx, h, tool.ParseArgs(reply.Calls[0].Args).Text("path"))
	file.Usage = file.Usage.Plus(reply.Usage)
	return file, err
}

// choices returns the tools for its next action.
func (w *weak) choices(ctx context.Context, tools []tool.Tool) (choices []tool.Tool) {
	files, _ := w.job.Files(ctx, "")
	for _, t := range tools {
		if !w.sensible(t.Name, files) {
			continue
		}
		t.Params = slices.Clone(t.Params)
		if t.Name == tool.WriteFile {
			t.Params = t.Params[:1] // the text is dictated
		}
		for i := range t.Params {
			w.narrow(&t.Params[i], t.Name, files)
		}
		choices = append(choices, t)
	}
	return choices
}

func (w *weak) sensible(name string, files []string) bool {
	stuck := w.idleWrites > 1
	named := len(w.job.Named())
	switch name {
	case tool.Submit:
		return w.maySubmit(stuck)
	case tool.WriteFile:
		return !stuck && (!w.changed || named != 1)
	case tool.ReadFile:
		return w.last != name && named == 0 && len(files) > 0
	case tool.Block:
		return w.failures > 2 || stuck || w.job.Mode == tool.Planning
	}
	return true
}

func (w *weak) maySubmit(stuck bool) bool {
	if w.job.Mode == tool.Planning {
		return w.planned
	}
	role := w.job.Charter.Role
	codes := role.Writes == nil && role.Can(tool.WriteFile)
	return !codes || w.changed || stuck
}

// narrow holds a parameter to what it could be. Such a model may say nothing, or never stop.
func (w *weak) narrow(p *tool.Param, toolName string, files []string) {
	switch {
	case p.Name == "path":
		w.narrowPath(p, toolName, files)
	case toolName == tool.AddTask && p.Name == "files": // it cannot mend a task once that is added
		p.Optional = false
		p.MinItems = 1
		p.MaxItems = 3
		p.Items = &tool.Param{Type: "string", Pattern: pathPattern}
	case toolName == tool.AddTask && p.Name == "check" && w.job.Charter.Shell.Unconfined() == nil:
		p.Optional = false
		p.MaxItems = 1
	case p.Name == "summary":
		p.MaxLength = 400
	case toolName == tool.Approve:
		p.MinItems = len(w.job.Task.Criteria())
		p.MaxItems = p.MinItems
		p.Items = &sentence
	case p.Items != nil && !p.Optional:
		p.MinItems = 1
		p.MaxItems = 3
		p.Items = &sentence
	}
}

func (w *weak) narrowPath(p *tool.Param, toolName string, files []string) {
	const mostPaths = 100
	var paths []string
	switch toolName {
	case tool.ReadFile:
		paths = files
	case tool.WriteFile:
		paths = w.job.Named()
	}
	if len(paths) > 0 && len(paths) < mostPaths {
		p.Enum = paths
	} else {
		p.Pattern = pathPattern
	}
}

const pathPattern = "^[A-Za-z0-9_][A-Za-z0-9_./-]*$"

var sentence = tool.Param{Type: "string", MinLength: 16, MaxLength: 160}
