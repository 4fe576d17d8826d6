package flow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"baton/schema"
)

const maxOutput = 1 << 20

// A run is one pass through a script.
type run struct {
	ctx   context.Context
	host  Host
	added map[string]int // how often each spec has been asked for
}

// Run runs the script, and returns what it printed.
func (s *Script) Run(ctx context.Context, host Host, args map[string]string, steps int) (string, error) {
	output, err := s.run(ctx, host, args, steps)
	return output, explain(err, "the tasks that it added are kept, and it goes on from them when you run it again")
}

// Try runs the script up to its first call to the team, and reports any error in the script or its arguments.
func (s *Script) Try(args map[string]string, steps int) error {
	_, err := s.run(context.Background(), noTeam{}, args, steps)
	if errors.Is(err, errNoTeam) || errors.Is(err, ErrSteps) { // a limit is for the run to record
		return nil
	}
	return explain(err, "baton flow "+s.Name+" --print shows its arguments")
}

var errNoTeam = errors.New("there is no team yet")

// noTeam is a host that ends a script at its first call.
type noTeam struct{}

func (noTeam) Add(context.Context, schema.Spec, string) (string, error) { return "", errNoTeam }
func (noTeam) Wait(context.Context, []string) ([]Result, error)         { return nil, errNoTeam }
func (noTeam) Cancel(context.Context, string, string) error             { return errNoTeam }

func (s *Script) run(ctx context.Context, host Host, args map[string]string, steps int) (string, error) {
	var output strings.Builder
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, text string) {
		if output.Len() < maxOutput {
			output.WriteString(text + "\n")
		}
	}}
	thread.SetMaxExecutionSteps(uint64(steps))
	defer context.AfterFunc(ctx, func() { thread.Cancel("stopped") })()
	dict := starlark.NewDict(len(args))
	for _, key := range slices.Sorted(maps.Keys(args)) {
		_ = dict.SetKey(starlark.String(key), starlark.String(args[key])) // a string is always a valid key
	}
	r := &run{ctx: ctx, host: host, added: map[string]int{}}
	_, err := s.program.Init(thread, starlark.StringDict{
		"task":   starlark.NewBuiltin("task", r.task),
		"wait":   starlark.NewBuiltin("wait", r.wait),
		"cancel": starlark.NewBuiltin("cancel", r.cancel),
		"args":   dict,
	})
	failure, failed := errors.AsType[*starlark.EvalError](err)
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case failed && steps > 0 && thread.ExecutionSteps() >= uint64(steps):
		err = fmt.Errorf("%s: %w", where(failure), ErrSteps)
	}
	return strings.TrimSpace(output.String()), err
}

// explain turns a script's own failure into a refusal with its place. A rule's refusal stays as it is.
func explain(err error, remedy string) error {
	failure, failed := errors.AsType[*starlark.EvalError](err)
	byRule := schema.HasRemedy(err) && schema.Code(err) != schema.BadInput
	if !failed || byRule {
		return err
	}
	return schema.Refuse(schema.BadInput, remedy, "%s: %s", where(failure), failure.Msg)
}

// where returns the innermost line of the script at which it failed.
func where(failure *starlark.EvalError) (place string) {
	for _, frame := range failure.CallStack {
		if frame.Pos.Line > 0 {
			place = fmt.Sprintf("%s:%d", frame.Pos.Filename(), frame.Pos.Line)
		}
	}
	return place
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
	var key string // stands for the title and the body, by which a task is found again
	if len(args) > 0 {
		if err := starlark.UnpackPositionalArgs(fn.Name(), args, nil, 1, &spec.Title); err != nil {
			return nil, err
		}
	}
	scalars := map[string]*string{
		"title": &spec.Title, "body": &spec.Body, "role": &spec.Role, "for": &spec.For, "priority": &spec.Priority, "exec": &spec.Exec, "key": &key,
	}
	lists := map[string]*[]string{
		"after": &spec.After, "files": &spec.Files, "accept": &spec.Accept, "check": &spec.Checks, "review": &spec.Review, "note": &spec.Notes,
	}
	for _, pair := range kwargs {
		field := strings.TrimSuffix(string(pair[0].(starlark.String)), "_") // "for" is a keyword
		values, err := texts(pair[1])
		switch {
		case err != nil:
			return nil, fmt.Errorf("task: %s: %w", field, err)
		case scalars[field] != nil:
			*scalars[field] = strings.Join(values, "\n")
		case lists[field] != nil:
			*lists[field] = values
		default:
			known := slices.Concat(slices.Sorted(maps.Keys(scalars)), slices.Sorted(maps.Keys(lists)))
			return nil, fmt.Errorf("task: there is no field %q; %s", field, schema.Suggest(field, known))
		}
	}
	title, body := spec.Title, spec.Body
	if key != "" {
		title, body = key, ""
	}
	content := schema.Sum(fmt.Appendf(nil, "%q", [][]string{
		{title, body, spec.Role, spec.For, spec.Priority, spec.Exec},
		spec.After, spec.Files, spec.Accept, spec.Checks, spec.Review, spec.Notes,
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
			"id": starlark.String(res.ID), "title": starlark.String(res.Title),
			"state": starlark.String(res.State), "report": starlark.String(res.Report),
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
