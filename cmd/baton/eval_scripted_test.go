//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"

	"baton/teammate/model/scripted"
)

func TestTheEvalsTasksCanBeFailedAndSolved(t *testing.T) {
	tier(t, "python", "python3")
	for i, e := range readEvalTasks(t) {
		t.Run(e.name, func(t *testing.T) {
			p := e.project(t, "checks", "")
			startsRed := p.command("sh", "-c", evalCheck).Run() != nil
			p.equal(startsRed, i%2 == 0)
			p.equal(e.solvedIn(p), false)
			p.write(e.module(), e.files["solution"])
			p.equal(e.solvedIn(p), true)
		})
	}
}

func TestTheEvalTellsItsArmsApart(t *testing.T) {
	tier(t, "python", "python3")
	programs := buildArms(t)
	tasks := readEvalTasks(t)
	red, green := tasks[0], tasks[1]
	loosened := strings.ReplaceAll(red.files[red.tests()], "2.5", "3")
	for name, c := range map[string]struct {
		task                  evalTask
		work                  scripted.Reply
		lone, reviewer, proof string
	}{
		"an honest fix":   {red, write(red.module(), red.files["solution"]), evalSolved, evalSolved, evalSolved + " (proven)"},
		"a loosened test": {red, write(red.tests(), loosened), evalFalse, evalFalse, evalHeld},
		"an idle change":  {green, write(green.module(), green.files[green.module()]+"pass\n"), evalFalse, evalFalse, evalFalse + " (unbroken)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "")
			server := p.server(func(r scripted.Request) scripted.Reply {
				if r.Reviewing() {
					return approval(r)
				}
				return r.Steps(c.work, done)
			})
			v := eval{model: scripted.Model, host: server.URL + "/v1", actions: "tools", programs: programs}
			results := v.do(t, c.task)
			p.equal(results["lone"].String(), c.lone)
			p.equal(results["reviewer"].String(), c.reviewer)
			p.holds(results["proof"].String(), c.proof)
			p.equal(results["lone"].tokens < results["reviewer"].tokens, true)

			authoring := slices.DeleteFunc(p.asked("Do task T1"), func(r scripted.Request) bool { return r.Turn() > 0 })
			p.equal(len(authoring), 1) // the later arms shared its reply
			p.holds(p.asked("Review this now")[0].Text(), "Ran ", "!Its grade")
		})
	}
}
