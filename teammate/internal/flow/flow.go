// Package flow runs Starlark scripts that add tasks and wait for them. A script
// has no I/O, clock or randomness of its own, so it can be run again from the
// top to resume.
package flow

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"baton/ledger"
	"baton/schema"
)

// Dir is where a repository keeps its flows.
const Dir = ".baton/flows"

// Manual tells a model how to write one.
const Manual = `A flow is a Starlark script, which is Python without imports, classes or exceptions.
task(title, body="", role="coder", after=[], files=[], accept=[], check=[]) adds a task and returns its id.
wait(ids) returns for each id a result with .id, .state ("completed" if it went well) and .report.
cancel(id, reason) gives a task up. args is a dict of the KEY=VALUE arguments. For example:
first = task("Add the parser", files=["parse.go"], accept=["it reads the sample"], check=["go test ./..."])
for r in wait([first, task("Document the parser", after=[first])]):
    print(r.id, r.state)`

//go:embed flows
var builtin embed.FS

// ErrSteps means that a script ran for too long.
var ErrSteps = errors.New("the script took too many steps")

// Result is how a task ended, or where it is stuck.
type Result struct {
	ID, Title, Report string
	State             schema.State
}

// Host is the team that a script works with.
type Host interface {
	// Add adds a task, or returns the one that was added with that key.
	Add(ctx context.Context, spec schema.Spec, key string) (id string, err error)
	Wait(ctx context.Context, ids []string) ([]Result, error)
	Cancel(ctx context.Context, id, reason string) error
}

// Script is a flow that has been compiled.
type Script struct {
	Name, Source string
	program      *starlark.Program
}

// Names lists the flows that a repository can run.
func Names(root string) (names []string) {
	own, _ := fs.Glob(os.DirFS(root), Dir+"/*.star")
	ours, _ := fs.Glob(builtin, "flows/*.star")
	for _, file := range slices.Concat(own, ours) {
		names = append(names, strings.TrimSuffix(path.Base(file), ".star"))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Load compiles the repository's flow of that name, or else the built-in one.
func Load(root, name string) (*Script, error) {
	name = strings.TrimSuffix(name, ".star")
	file := path.Join(Dir, name+".star")
	raw, err := fs.ReadFile(os.DirFS(root), file)
	if errors.Is(err, fs.ErrNotExist) {
		file = name + ".star"
		raw, err = builtin.ReadFile("flows/" + file)
	}
	if err != nil {
		return nil, schema.Refuse(schema.BadInput, schema.Suggest(name, Names(root)), "there is no flow %q", name)
	}
	source, finding := ledger.Decode(raw)
	if finding != nil {
		return nil, schema.Refuse(schema.BadInput, finding.Fix, "%s:%d: %s", file, finding.Line, finding.What)
	}
	return compile(name, file, source)
}

// Check says what is wrong with a script, short of running it.
func Check(name, source string) error {
	_, err := compile(name, name+".star", source)
	if err == nil && !strings.Contains(source, "task(") {
		return schema.Refuse(schema.BadInput, "call task() in it", "the script adds no task")
	}
	return err
}

func compile(name, file, source string) (*Script, error) {
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true}
	_, program, err := starlark.SourceProgramOptions(options, file, source, func(name string) bool {
		return slices.Contains([]string{"task", "wait", "cancel", "args"}, name)
	})
	if err != nil {
		return nil, schema.Refuse(schema.BadInput, "correct the script", "%v", err)
	}
	return &Script{name, source, program}, nil
}

type run struct {
	ctx   context.Context
	host  Host
	added map[string]int // how often each spec has been asked for
}

// Run runs the script, and returns what it printed.
func (s *Script) Run(ctx context.Context, host Host, args map[string]string, steps int) (string, error) {
	var output strings.Builder
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, text string) {
		if output.Len() < 1<<20 {
			output.WriteString(text + "\n")
		}
	}}
	thread.SetMaxExecutionSteps(uint64(steps))
	defer context.AfterFunc(ctx, func() { thread.Cancel("stopped") })()
	dict := starlark.NewDict(len(args))
	for _, key := range slices.Sorted(maps.Keys(args)) {
		_ = dict.SetKey(starlark.String(key), starlark.String(args[key]))
	}
	r := &run{ctx, host, map[string]int{}}
	_, err := s.program.Init(thread, starlark.StringDict{
		"task": starlark.NewBuiltin("task", r.task), "wait": starlark.NewBuiltin("wait", r.wait), "cancel": starlark.NewBuiltin("cancel", r.cancel), "args": dict,
	})
	failure, ok := errors.AsType[*starlark.EvalError](err)
	if !ok || ctx.Err() != nil {
		return strings.TrimSpace(output.String()), errors.Join(context.Cause(ctx), err)
	}
	where := ""
	for _, frame := range failure.CallStack {
		if frame.Pos.Line > 0 {
			where = fmt.Sprintf("%s:%d", frame.Pos.Filename(), frame.Pos.Line)
		}
	}
	switch code := schema.Code(err); {
	case steps > 0 && thread.ExecutionSteps() >= uint64(steps):
		err = fmt.Errorf("%s: %w", where, ErrSteps)
	case code == "" || code == schema.BadInput:
		err = schema.Refuse(schema.BadInput, "the tasks that it added are kept, and it goes on from them when you run it again", "%s: %s", where, failure.Msg)
	}
	return strings.TrimSpace(output.String()), err
}

// texts reads one value or a list of them. None is an empty list.
func texts(v starlark.Value) (out []string, err error) {
	values := []starlark.Value{v}
	if list, ok := v.(starlark.Iterable); ok {
		values = slices.Collect(starlark.Elements(list))
	}
	for _, value := range values {
		switch value := value.(type) {
		case starlark.String:
			out = append(out, string(value))
		case starlark.Int:
			out = append(out, value.String())
		case starlark.NoneType:
		default:
			return nil, fmt.Errorf("got a %s, want text or a list of texts", value.Type())
		}
	}
	return out, nil
}

func (r *run) task(_ *starlark.Thread, fn *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var spec schema.Spec
	if len(args) > 0 {
		if err := starlark.UnpackPositionalArgs(fn.Name(), args, nil, 1, &spec.Title); err != nil {
			return nil, err
		}
	}
	ones := map[string]*string{"title": &spec.Title, "body": &spec.Body, "role": &spec.Role, "for": &spec.For, "priority": &spec.Priority, "exec": &spec.Exec}
	lists := map[string]*[]string{"after": &spec.After, "files": &spec.Files, "accept": &spec.Accept, "check": &spec.Checks, "review": &spec.Review, "note": &spec.Notes}
	for _, pair := range kwargs {
		key := strings.TrimSuffix(string(pair[0].(starlark.String)), "_") // "for" is a keyword
		values, err := texts(pair[1])
		switch {
		case err != nil:
			return nil, fmt.Errorf("task: %s: %w", key, err)
		case ones[key] != nil:
			*ones[key] = strings.Join(values, "\n")
		case lists[key] != nil:
			*lists[key] = values
		default:
			return nil, fmt.Errorf("task: there is no field %q; %s", key, schema.Suggest(key, append(slices.Sorted(maps.Keys(ones)), slices.Sorted(maps.Keys(lists))...)))
		}
	}
	content := schema.Sum(fmt.Appendf(nil, "%q", [][]string{
		{spec.Title, spec.Body, spec.Role, spec.For, spec.Priority, spec.Exec}, spec.After, spec.Files, spec.Accept, spec.Checks, spec.Review, spec.Notes,
	}))
	r.added[content]++
	id, err := r.host.Add(r.ctx, spec, fmt.Sprintf("%.12s:%d", content, r.added[content]))
	return starlark.String(id), err
}

func (r *run) wait(_ *starlark.Thread, fn *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var given starlark.Value
	if err := starlark.UnpackArgs(fn.Name(), args, kwargs, "ids", &given); err != nil {
		return nil, err
	}
	ids, err := texts(given)
	if err != nil {
		return nil, fmt.Errorf("wait: %w", err)
	}
	results, err := r.host.Wait(r.ctx, ids)
	var values []starlark.Value
	for _, res := range results {
		values = append(values, starlarkstruct.FromStringDict(starlark.String("result"), starlark.StringDict{
			"id": starlark.String(res.ID), "title": starlark.String(res.Title), "state": starlark.String(res.State), "report": starlark.String(res.Report),
		}))
	}
	if _, one := given.(starlark.String); one && err == nil {
		return values[0], nil
	}
	return starlark.NewList(values), err
}

func (r *run) cancel(_ *starlark.Thread, fn *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var id, reason string
	if err := starlark.UnpackArgs(fn.Name(), args, kwargs, "id", &id, "reason", &reason); err != nil {
		return nil, err
	}
	return starlark.None, r.host.Cancel(r.ctx, id, reason)
}
