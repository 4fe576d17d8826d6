// Package flow runs Starlark scripts that add tasks and wait for them. A script
// has no I/O, clock or randomness of its own, so it can be run again from the
// top to resume.
package flow

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/plan/flow/internal/quietinit"
)

func init() { quietinit.Restore() }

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
	own, _ := fs.Glob(os.DirFS(root), Dir+"/*.star") // Glob fails only on a bad pattern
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
	raw, err := disk.ReadFS(os.DirFS(root), file, disk.MaxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		file = name + ".star"
		raw, err = builtin.ReadFile("flows/" + file)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil, schema.Refuse(schema.BadInput, schema.Suggest(name, Names(root)), "there is no flow %q", name)
	}
	if err != nil {
		return nil, schema.Finding{File: file, Line: 1, What: err.Error(), Fix: disk.Remedy(err)}.Refuse()
	}
	source, _, finding := disk.Decode(raw)
	if finding != nil {
		finding.File = file
		return nil, finding.Refuse()
	}
	return compile(name, file, source)
}

// Check reports what is wrong with a script, without running it.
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
		return nil, compileFinding(file, err).Refuse()
	}
	return &Script{Name: name, Source: source, program: program}, nil
}

// compileFinding returns the compiler's first error, with its line.
func compileFinding(file string, err error) schema.Finding {
	finding := schema.Finding{File: file, Line: 1, What: err.Error(), Fix: "correct the script"}
	if e, ok := errors.AsType[syntax.Error](err); ok {
		finding.Line = int(e.Pos.Line)
		finding.What = e.Msg
	}
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		finding.Line = int(list[0].Pos.Line)
		finding.What = list[0].Msg
	}
	return finding
}
