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

// TestEval measures whether a team does better than a lone author whose word is taken.
func TestEval(t *testing.T) {
	tier(t, "eval", "python3")
	archive, err := txtar.ParseFile("../../testdata/eval/tasks.txt")
	if err != nil {
		t.Fatal(err)
	}
	type score struct {
		solved, wrong, tokens int
		took                  time.Duration
	}
	scores := map[string]*score{"lone": {}, "team": {}}
	for _, f := range archive.Files[:*evalTasks] {
		lines := strings.Split(string(f.Data), "\n")
		python := func(test string) string {
			return fmt.Sprintf(`python3 -B -c "from %s import %[1]s; %s"`, f.Name, strings.ReplaceAll(test, "$", `\$`))
		}
		for _, way := range []string{"lone", "team"} {
			fields := map[string]string{"lone": "  - check: ´true´\n  - review: checks\n", "team": "  - check: ´" + python(lines[1]) + "´\n"}[way]
			p := newProject(t, "- [ ] "+lines[0]+"\n"+fields+"-- .baton/team.yaml --\nlimits: {task: {attempts: 2, turns: 6}}\ncontext: "+*evalContext+"\n")
			p.env = append(p.env, "OLLAMA_HOST="+os.Getenv("OLLAMA_HOST"))
			began := time.Now()
			if out, err := p.command("baton", "run", "--model", *evalModel, "--actions", *evalActions).CombinedOutput(); err != nil && codeOf(err) != exitUnfinished {
				t.Fatalf("%v\n%s", err, out)
			}
			task, s := p.task("T1"), scores[way]
			s.took, s.tokens = s.took+time.Since(began), s.tokens+task.Tokens
			outcome := "not completed: " + schema.Line(task.Reason, 120)
			if task.State == schema.Completed && p.command("sh", "-c", python(lines[1]+"; "+lines[2])).Run() == nil {
				s.solved, outcome = s.solved+1, "solved"
			} else if task.State == schema.Completed {
				s.wrong, outcome = s.wrong+1, "completed, and fails its hidden test"
			}
			t.Logf("%-10s %s: %s (%d rejections)", f.Name, way, outcome, len(p.events("reject")))
			p.baton("verify")
		}
	}
	for way, s := range scores {
		t.Logf("%s: %d of %d solved, %d false completions, %d tokens, %s", way, s.solved, *evalTasks, s.wrong, s.tokens, s.took.Round(time.Second))
	}
}
