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
			if c.files == noPush { // with no sandbox, every check is refused
				p.confined()
			}
			guest := p.connect("guest")
			p.Holds(guest.call("add", "title", "More", "accept", c.accept, "check", c.check), c.want)
			p.Holds(p.Read("tasks.md"), "!More")
			p.Holds(guest.call("add", "title", "More", "accept", criterion), `"id":"T2"`)
		})
	}
}

func TestAGoalIsPlannedByAModelAndNeverByTheAgent(t *testing.T) {
	p := parallel(t, "-- agent.sh --\ntouch x\n")
	p.Holds(p.Exits(1, "run", "--agent", "sh agent.sh", "Add a file x"), "planning a goal needs a model", "write the tasks yourself")
	p.Equal(len(p.Events("add")), 0)
}

func TestACommitNamesItsReviewerAsItIsWritten(t *testing.T) {
	p := parallel(t, one+"-- .baton/team.yaml --\nteammates: [{role: coder}, {name: baton-fan, role: reviewer}]\n")
	p.Script(diligent)
	p.Run(0)
	p.Holds(p.Sh("git log -1"), "baton-fan", "!checks-fan")
}

func TestAFlowSaysWhatItLacksBeforeAnythingRuns(t *testing.T) {
	p := parallel(t, one)
	p.Script(diligent)
	stdout, err := p.Command("baton", "flow", "verify", "goal=Export it").Output()
	p.Equal(codeOf(err), 2)
	p.Equal(string(stdout), "")
	p.Holds(p.Exits(2, "flow", "verify", "goal=Export it"), `give criteria="a; b"`, "!landed")
	p.Equal(len(p.Events("start")), 0)
}

func TestAWholeRunWorksWithItsCallsEncodedAsJSON(t *testing.T) {
	p := parallel(t, one+"-- .baton/rules/history.md --\n---\ndeny_run: 'git +push'\n---\nNever push.\n")
	p.Env = append(p.Env, "BATON_WIRE=json")
	replies := []reply{
		shell("git push"), use("send", "to", "human", "text", "Starting."), write("a.txt", "one\n"), done,
		use("reject", "issues", []string{"a.txt should say two"}),
		write("a.txt", "two\n"), done,
		use("approve", "evidence", []string{"a.txt says two"}),
	}
	p.ScriptAll(func(request) reply { return replies[min(len(p.Asked()), len(replies))-1] })
	p.Run(0)
	p.Equal(p.Task("T1").State, schema.Completed)
	p.Equal(p.Read("a.txt"), "two\n")
	p.Equal(len(p.Asked("a.txt should say two")) > 0, true)
	p.Equal(len(p.Events("rule")), 1)
	p.Holds(p.Baton("inbox"), "Starting.")
}
