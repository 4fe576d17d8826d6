//go:build unix

package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"baton/schema"
)

var (
	evalModel   = flag.String("model", "", "the model for the eval, on $OLLAMA_HOST")
	evalActions = flag.String("actions", "tools", "how that model acts")
	evalContext = flag.String("context", "0", "its context, a quarter of which bounds a reply; 0 for the default")
	evalTasks   = flag.Int("tasks", 20, "how many of the eval's tasks to run")
)

// The ways of working that the eval compares.
const (
	evalLone = "lone" // an author whose word is taken
	evalTeam = "team" // an author, a check and a reviewer
)

// An evalTask is a Python function to write, in a module of its name.
type evalTask struct {
	name, title     string
	visible, hidden string // tests
}

// python returns a command that runs a test of the function.
func (e evalTask) python(test string) string {
	return fmt.Sprintf(`python3 -B -c "from %s import %[1]s; %s"`, e.name, strings.ReplaceAll(test, "$", `\$`))
}

// files returns the project in which the task is done one way.
func (e evalTask) files(way string) string {
	fields := "  - check: ´" + e.python(e.visible) + "´\n"
	if way == evalLone {
		fields = "  - check: ´true´\n  - review: checks\n"
	}
	settings := "limits: {task: {attempts: 2, turns: 6}}\ncontext: " + *evalContext + "\n"
	return "- [ ] " + e.title + "\n" + fields + "-- .baton/team.yaml --\n" + settings
}

type evalScore struct {
	solved, wrong, tokens int
	took                  time.Duration
}

// attempt has the model do a task one way, and counts how it went.
func (s *evalScore) attempt(t *testing.T, e evalTask, way string) {
	p := newProject(t, e.files(way))
	p.env = append(p.env, "OLLAMA_HOST="+os.Getenv("OLLAMA_HOST"))
	began := time.Now()
	out, err := p.command("baton", "run", "--model", *evalModel, "--actions", *evalActions).CombinedOutput()
	if err != nil && codeOf(err) != exitUnfinished {
		t.Fatalf("%v\n%s", err, out)
	}
	task := p.task("T1")
	s.took += time.Since(began)
	s.tokens += task.Tokens
	var outcome string
	switch {
	case task.State != schema.Completed:
		outcome = "not completed: " + schema.Line(task.Reason, 120)
	case p.command("sh", "-c", e.python(e.visible+"; "+e.hidden)).Run() == nil:
		outcome = "solved"
		s.solved++
	default:
		outcome = "completed, and fails its hidden test"
		s.wrong++
	}
	t.Logf("%-10s %s: %s (%d rejections)", e.name, way, outcome, len(p.events("reject")))
	p.baton("verify")
}

// TestEval measures whether a team does better than a lone author whose word is taken.
func TestEval(t *testing.T) {
	tier(t, "eval", "python3")
	archive, err := txtar.ParseFile("../../testdata/eval/tasks.txt")
	if err != nil {
		t.Fatal(err)
	}
	scores := map[string]*evalScore{evalLone: {}, evalTeam: {}}
	for _, f := range archive.Files[:*evalTasks] {
		lines := strings.Split(string(f.Data), "\n")
		task := evalTask{name: f.Name, title: lines[0], visible: lines[1], hidden: lines[2]}
		for _, way := range []string{evalLone, evalTeam} {
			scores[way].attempt(t, task, way)
		}
	}
	for way, s := range scores {
		t.Logf("%s: %d of %d solved, %d false completions, %d tokens, %s", way, s.solved, *evalTasks, s.wrong, s.tokens, s.took.Round(time.Second))
	}
}
