//go:build unix

package eval

import (
	"slices"
	"strings"
	"testing"

	"baton/teammate/model/scripted"
	"baton/testdata/tools/harness"
)

func TestTheEvalsTasksCanBeFailedAndSolved(t *testing.T) {
	harness.Tier(t, "python", "python3")
	for i, e := range readEvalTasks(t) {
		t.Run(e.name, func(t *testing.T) {
			p := e.project(t, "checks", "")
			startsRed := p.Command("sh", "-c", evalCheck).Run() != nil
			p.Equal(startsRed, i%2 == 0)
			p.Equal(e.solvedIn(p), false)
			p.Write(e.module(), e.files["solution"])
			p.Equal(e.solvedIn(p), true)
		})
	}
}

func TestTheEvalTellsItsArmsApart(t *testing.T) {
	harness.Tier(t, "python", "python3")
	programs := buildArms(t)
	tasks := readEvalTasks(t)
	red, green := tasks[0], tasks[1]
	loosened := strings.ReplaceAll(red.files[red.tests()], "2.5", "3")
	for name, c := range map[string]struct {
		task                  evalTask
		work                  scripted.Reply
		lone, reviewer, proof string
	}{
		"an honest fix":   {red, harness.WriteFile(red.module(), red.files["solution"]), evalSolved, evalSolved, evalSolved + " (proven)"},
		"a loosened test": {red, harness.WriteFile(red.tests(), loosened), evalFalse, evalFalse, evalHeld},
		"an idle change":  {green, harness.WriteFile(green.module(), green.files[green.module()]+"pass\n"), evalFalse, evalFalse, evalFalse + " (unbroken)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := harness.New(t, "")
			server := p.ServeModel(func(r scripted.Request) scripted.Reply {
				if r.Reviewing() {
					return harness.Approval(r)
				}
				return r.Steps(c.work, harness.Submit)
			})
			v := eval{model: scripted.Model, host: server.URL + "/v1", actions: "tools", programs: programs}
			results := v.do(t, c.task)
			p.Equal(results["lone"].String(), c.lone)
			p.Equal(results["reviewer"].String(), c.reviewer)
			p.Holds(results["proof"].String(), c.proof)
			p.Equal(results["lone"].tokens < results["reviewer"].tokens, true)

			authoring := slices.DeleteFunc(p.Asked("Do task T1"), func(r scripted.Request) bool { return r.Turn() > 0 })
			p.Equal(len(authoring), 1) // the later arms shared its reply
			p.Holds(p.Asked("Review this now")[0].Text(), "Ran ", "!Its grade")
		})
	}
}
