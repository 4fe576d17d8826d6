package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/model/scripted"
	"baton/teammate/plan"
	"baton/teammate/plan/flow"
	"baton/teammate/tasks"
	"baton/teammate/tool"
	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

const goal = "Let customers export their orders"

var submit = scripted.Call(tool.Submit, "summary", "The plan")

// add returns a call that adds a sound task. It has no check, since a model may set none without a sandbox.
// Later pairs replace its arguments.
func add(title string, pairs ...any) scripted.Reply {
	sound := []any{"title", title, "accept", []string{"export prints one row for each order"}, "files", []string{"export.go"}}
	return scripted.Call(tool.AddTask, append(sound, pairs...)...)
}

// ask plans the goal with a lead that gives those replies, and counts the lead's turns.
func ask(t *testing.T, team string, script bool, replies ...scripted.Reply) (r *fixture.Repo, _ plan.Plan, turns int, _ error) {
	r = fixture.New(t, "# Tasks\n")
	requests := make(chan struct{}, 100)
	server, err := scripted.Serve(func(request scripted.Request) scripted.Reply {
		requests <- struct{}{}
		return request.Steps(replies...)
	})
	r.Check(err)
	defer server.Close()
	r.Write(".baton/team.yaml", fmt.Sprintf("model: %s\nhosts: [%q]\n%s", scripted.Model, server.URL, team))
	s := tasks.New(r.Ledger)
	p, err := plan.Ask(t.Context(), s, s.Actor(schema.Human, teammate.Command), plan.Request{Goal: goal, Script: script})
	return r, p, len(requests), err
}

func TestWhatTheLeadMakesOfAGoal(t *testing.T) {
	type replies = []scripted.Reply
	answer := scripted.Call("answer", "text", "They already can.")
	sound := add("Write CSV")
	for _, c := range []struct {
		name    string
		replies replies // each is needed, and the last one ends the plan
		kind    string
		titles  []string
	}{
		{"an answer", replies{answer}, "answer", nil},
		{"a question", replies{scripted.Call(tool.Block, "reason", "Which format?")}, "question", nil},
		{"an answer after tasks submits them", replies{sound, answer}, "work", []string{"Write CSV"}},
		{"an empty plan is refused", replies{submit, sound, submit}, "work", []string{"Write CSV"}},
		{"a duplicate is refused", replies{sound, add("write csv."), submit}, "work", []string{"Write CSV"}},
		{"an echo of the prompt is refused", replies{add("First decide what the goal is"), add("coder"), sound, submit}, "work", []string{"Write CSV"}},
		{"the goal alone is refused", replies{scripted.Call(tool.AddTask, "title", "Export", "accept", goal), sound, submit}, "work", []string{"Write CSV"}},
		{"no files is refused once", replies{add("Export", "files", []string{}), submit, submit}, "work", []string{"Export"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r, p, turns, err := ask(t, "", false, c.replies...)
			r.Check(err)
			var titles []string
			for _, id := range p.Tasks {
				titles = append(titles, r.Task(id).Title)
			}
			if p.Kind != c.kind || !slices.Equal(titles, c.titles) || turns != len(c.replies) {
				t.Errorf("got %s %q in %d turns, want %s %q in %d", p.Kind, titles, turns, c.kind, c.titles, len(c.replies))
			}
		})
	}
}

func TestAPlanStopsAtItsLimits(t *testing.T) {
	r, p, _, err := ask(t, "limits: {flow: {tasks: 1}}", false, add("Write CSV"), add("Write JSON"))
	r.Refused(err, schema.CodeLimit)
	if len(p.Tasks) != 1 {
		t.Errorf("the plan has the tasks %v, want one", p.Tasks)
	}
	r, _, turns, err := ask(t, "", false, add("coder"))
	r.Refused(err, schema.CodeLimit)
	if turns != 5 {
		t.Errorf("the lead had %d turns, want a first try and four corrections", turns)
	}
}

func TestOnlyAValidFlowIsSaved(t *testing.T) {
	write := func(name, script string) scripted.Reply {
		return scripted.Call(tool.WriteFlow, "name", name, "script", script)
	}
	const source = `task("Write CSV")`
	r, p, _, err := ask(t, "", true, write("../out", source), write("broken", "task("), write("idle", "print(1)"), write("export", source))
	r.Check(err)
	if saved := r.Sh("ls " + flow.Dir); p.Kind != "flow" || saved != "export.star" {
		t.Errorf("got a plan of kind %s, and the files %q", p.Kind, saved)
	}
}
