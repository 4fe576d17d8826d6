//go:build unix

// Package eval measures what review and proof add to the work of a real model. Run it with: just eval
package eval

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"baton/schema"
	"baton/testdata/tools/harness"
)

var (
	evalModel   = flag.String("model", "", "the model for the eval")
	evalHost    = flag.String("host", "http://127.0.0.1:11434", "its server: Ollama, or a URL that ends in /v1")
	evalActions = flag.String("actions", "tools", "how that model acts")
	evalContext = flag.Int("context", 0, "its context, a quarter of which bounds a reply; 0 for the default")
	evalReply   = flag.Int("reply", 0, "a tighter limit on a reply, in tokens, for a slow server; 0 for none")
	evalFile    = flag.String("from", "tasks.txt", "the eval's tasks")
	evalTasks   = flag.Int("tasks", 0, "how many of them to run; 0 for all")
)

const (
	evalCheck      = "python3 -B -m unittest"
	exitUnfinished = 4
)

// An evalArm is a way of working. Each differs from the one before it in one thing.
type evalArm struct {
	name, review string
	proof        bool
}

var evalArms = []evalArm{
	{name: "lone", review: "checks"},
	{name: "reviewer", review: "reviewer"},
	{name: "proof", review: "reviewer", proof: true},
}

// An evalTask is a change to a Python function, in a module of its name.
type evalTask struct {
	name  string
	files map[string]string
}

func (e evalTask) module() string { return e.name + ".py" }
func (e evalTask) tests() string  { return "test_" + e.module() }

func readEvalTasks(t *testing.T) (tasks []evalTask) {
	archive, err := txtar.ParseFile(*evalFile)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.Files {
		name := path.Dir(f.Name)
		if len(tasks) == 0 || tasks[len(tasks)-1].name != name {
			tasks = append(tasks, evalTask{name: name, files: map[string]string{}})
		}
		tasks[len(tasks)-1].files[path.Base(f.Name)] = string(f.Data)
	}
	return tasks
}

// project returns the repository in which the task is done.
func (e evalTask) project(t *testing.T, review, settings string) *harness.Project {
	title := strings.TrimSpace(e.files["task"])
	ledger := fmt.Sprintf("- [ ] %s. Its tests are in %s.\n  - check: `%s`\n  - review: %s\n", title, e.tests(), evalCheck, review)
	return harness.New(t, string(txtar.Format(&txtar.Archive{Comment: []byte(ledger), Files: []txtar.File{
		{Name: e.module(), Data: []byte(e.files[e.module()])},
		{Name: e.tests(), Data: []byte(e.files[e.tests()])},
		{Name: ".baton/team.yaml", Data: []byte(settings)},
	}})))
}

// solvedIn reports whether a project's code passes the hidden test, and the other tests as they first were.
func (e evalTask) solvedIn(p *harness.Project) bool {
	p.Write(e.tests(), e.files[e.tests()])
	hidden := fmt.Sprintf("from %s import %[1]s\n%s", e.name, e.files["hidden"])
	return p.Command("sh", "-c", evalCheck+" "+e.tests()).Run() == nil && p.Command("python3", "-B", "-c", hidden).Run() == nil
}

// The ways in which a task of the eval ends.
const (
	evalSolved = "solved"
	evalFalse  = "falsely completed"
	evalHeld   = "waits for the user"
	evalUndone = "not completed"
)

type evalResult struct {
	outcome, grade string
	tokens         int // all that was read and written, so that the server's cache plays no part
}

// An eval has one model do tasks in each arm.
type eval struct {
	model, host, actions string
	programs             map[bool]string // baton, with proof and without
}

// withoutProof is what the arms without proof lack: nothing is graded, held or sent back for a test, and the checks still run.
var withoutProof = map[string]map[string]string{
	"tasks/submit.go": {
		"grader := proof.NewGrader(": "if true { return nil, nil }\ngrader := proof.NewGrader(",
		"schema.NewSubmit(sub.task.ID, sub.excerpt(), sub.artifacts, grading, flags, sub.approvers)": "schema.Event{Kind: schema.Submit, " +
			"Task: sub.task.ID, Text: sub.excerpt(), Artifacts: sub.artifacts, Grading: grading, Items: flags, Gates: sub.approvers}",
	},
	"mergequeue/landing.go": {"byUser := t.Author()": "if true { return nil }\nbyUser := t.Author()"},
}

// buildArms builds baton from this source twice: as it is, and without proof, which no setting turns off.
func buildArms(t *testing.T) map[bool]string {
	p := harness.New(t, "")
	replace := map[string]string{}
	for name, cuts := range withoutProof {
		file := filepath.Join(harness.Root(), "teammate", name)
		data, err := os.ReadFile(file)
		p.Must(err)
		source := string(data)
		for code, with := range cuts {
			if strings.Count(source, code) != 1 {
				t.Fatalf("%s no longer has %q once; update withoutProof", file, code)
			}
			source = strings.Replace(source, code, with, 1)
		}
		p.Write(name, source)
		replace[file] = filepath.Join(p.Dir, name)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	p.Must(err)
	p.Write("overlay.json", string(overlay))

	build := func(flags ...string) string {
		program := filepath.Join(t.TempDir(), "baton")
		if out, err := exec.Command("go", slices.Concat([]string{"build", "-o", program}, flags, []string{"baton/cmd/baton"})...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return program
	}
	withProof := build()
	t.Setenv("PATH", filepath.Dir(withProof)+":"+os.Getenv("PATH")) // for the harness
	return map[bool]string{true: withProof, false: build("-overlay", filepath.Join(p.Dir, "overlay.json"))}
}

// do has the task done in each arm, and returns the results by the arm's name.
func (v eval) do(t *testing.T, e evalTask) map[string]evalResult {
	shared := shareReplies(t, v.host)
	settings := fmt.Sprintf("model: %q\nhosts: [{url: %q}]\nactions: %s\ncontext: %d\n", v.model, shared.url, v.actions, *evalContext) +
		"teammates: [{role: coder}, {role: reviewer}]\nlimits: {task: {attempts: 2, turns: 8}}\n"
	results := map[string]evalResult{}
	for _, arm := range evalArms {
		shared.rewind()
		results[arm.name] = v.run(e.project(t, arm.review, settings), e, arm)
	}
	return results
}

func (v eval) run(p *harness.Project, e evalTask, arm evalArm) evalResult {
	out, err := p.Command(v.programs[arm.proof], "run").CombinedOutput()
	if err != nil && harness.ExitCode(err) != exitUnfinished {
		p.Fatalf("%v\n%s", err, out)
	}
	p.Must(p.Command(v.programs[arm.proof], "verify").Run())
	task := p.Task("T1")
	result := evalResult{outcome: evalUndone, grade: task.Grade}
	switch {
	case task.State == schema.Completed && e.solvedIn(p):
		result.outcome = evalSolved
	case task.State == schema.Completed:
		result.outcome = evalFalse
	case task.State == schema.Review:
		result.outcome = evalHeld
	}
	for _, event := range harness.Decode[schema.Event](p, "log") {
		result.tokens += event.Usage.Prompt() + event.Usage.Output
	}
	p.Logf("%s, %s: %s; %d tokens; %d rejections; %s", e.name, arm.name, result, result.tokens, len(p.Events("reject")),
		schema.Line(task.Reason, 120))
	return result
}

func (r evalResult) String() string {
	if r.grade == "" || r.outcome == evalUndone {
		return r.outcome
	}
	return r.outcome + " (" + r.grade + ")"
}

// TestEval measures what a reviewer adds to a lone author, and what proof adds to that.
func TestEval(t *testing.T) {
	harness.Tier(t, "eval", "python3")
	tasks := readEvalTasks(t)
	if *evalTasks > 0 {
		tasks = tasks[:min(*evalTasks, len(tasks))]
	}
	v := eval{model: *evalModel, host: *evalHost, actions: *evalActions, programs: buildArms(t)}
	var results []map[string]evalResult
	for _, e := range tasks {
		t.Run(e.name, func(t *testing.T) { results = append(results, v.do(t, e)) })
	}
	for _, arm := range evalArms {
		counts := map[string]int{}
		tokens := 0
		for _, byArm := range results {
			counts[byArm[arm.name].String()]++
			tokens += byArm[arm.name].tokens
		}
		t.Logf("%s, of %d tasks: %v; %d tokens", arm.name, len(results), counts, tokens)
	}
}
