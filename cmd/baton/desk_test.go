//go:build unix

package main

import (
	"testing"

	"baton/schema"
)

func TestAddOverMCPHasTheGuardsOfTheTool(t *testing.T) {
	const noPush = "-- .baton/rules/history.md --\n---\ndeny_run: 'git +push'\n---\nNever push.\n"
	criterion := []string{"it works"}
	for name, c := range map[string]struct {
		files         string
		accept, check []string
		want          string
	}{
		"a check that a rule denies": {files: noPush, accept: criterion, check: []string{"git push origin main"}, want: "Never push"},
		"no criterion":               {want: "needs a criterion"},
		"a check with no sandbox":    {files: "-- .baton/team.yaml --\nsandbox: off\n", accept: criterion, check: []string{"true"}, want: "only in the sandbox"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, one+c.files)
			guest := p.connect("guest")
			p.holds(guest.call("add", "title", "More", "accept", c.accept, "check", c.check), c.want)
			p.holds(p.read("tasks.md"), "!More")
			p.holds(guest.call("add", "title", "More", "accept", criterion), `"id":"T2"`)
		})
	}
}

func TestAGoalIsPlannedByAModelAndNeverByTheAgent(t *testing.T) {
	p := parallel(t, "-- agent.sh --\ntouch x\n")
	p.holds(p.exits(1, "run", "--agent", "sh agent.sh", "Add a file x"), "planning a goal needs a model", "write the tasks yourself")
	p.equal(len(p.events("add")), 0)
}

func TestACommitNamesItsReviewerAsItIsWritten(t *testing.T) {
	p := parallel(t, one+"-- .baton/team.yaml --\nteammates: [{role: coder}, {name: baton-fan, role: reviewer}]\n")
	p.script(diligent)
	p.run(0)
	p.holds(p.sh("git log -1"), "baton-fan", "!checks-fan")
}

func TestAFlowSaysWhatItLacksBeforeAnythingRuns(t *testing.T) {
	p := parallel(t, one)
	p.script(diligent)
	stdout, err := p.command("baton", "flow", "verify", "goal=Export it").Output()
	p.equal(codeOf(err), 2)
	p.equal(string(stdout), "")
	p.holds(p.exits(2, "flow", "verify", "goal=Export it"), `give criteria="a; b"`, "!landed")
	p.equal(len(p.events("start")), 0)
}

func TestAWholeRunCrossesTheDeskAsJSON(t *testing.T) {
	p := parallel(t, one+"-- .baton/rules/history.md --\n---\ndeny_run: 'git +push'\n---\nNever push.\n")
	p.env = append(p.env, "BATON_DESK=json")
	replies := []reply{
		shell("git push"), use("send", "to", "human", "text", "Starting."), write("a.txt", "one\n"), done,
		use("reject", "issues", []string{"a.txt should say two"}),
		write("a.txt", "two\n"), done,
		use("approve", "evidence", []string{"a.txt says two"}),
	}
	p.scriptAll(func(request) reply { return replies[min(len(p.asked()), len(replies))-1] })
	p.run(0)
	p.equal(p.task("T1").State, schema.Completed)
	p.equal(p.read("a.txt"), "two\n")
	p.equal(len(p.asked("a.txt should say two")) > 0, true)
	p.equal(len(p.events("rule")), 1)
	p.holds(p.baton("inbox"), "Starting.")
}
