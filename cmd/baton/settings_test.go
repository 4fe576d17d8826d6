//go:build unix

package main

import (
	"os"
	"testing"

	"baton/schema"
)

func TestARunningTeamTakesUpItsSettings(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, "-- .baton/team.yaml --\nsettle: 0s\n")
	p.script(diligent)
	team := p.start("run", "--watch")
	p.eventually("the team is idle", func() bool { return p.member("coder-1").State == "idle" })

	p.write(".baton/team.yaml", "checks: ['test ! -e b']\n")
	p.baton("add", "b", "--exec", "touch b", "--check", "true")
	p.becomes("T1", schema.Blocked)
	p.holds(p.task("T1").Reason, "test ! -e b")

	p.write(".baton/team.yaml", "teammates: [{name: ada, role: coder}, reviewer]\ncontext: 9000\nlisten: 127.0.0.1:1\n")
	p.eventually("one is replaced", func() bool { return p.member("ada").State == "idle" && p.member("coder-1").State == "away" })
	p.baton("add", "Think")
	p.eventually("it lands", func() bool { return p.status().Counts[schema.Completed] == 1 })
	p.holds(p.asked("Review this now")[0].Body, `"num_ctx":9000`)
	p.baton("stop")
	p.holds(team.ends(4), "Took up the changes to team.yaml", "The change to listen needs a restart")
}

func TestABrokenSettingsFileChangesNothingInARun(t *testing.T) {
	p := parallel(t, "-- .baton/team.yaml --\nsettle: 0s\nchecks: ['test ! -e b']\n")
	team := p.start("run", "--watch")
	p.eventually("the team is idle", func() bool { return p.member("coder-1").State == "idle" })
	p.write(".baton/team.yaml", "checks: [\n")
	p.write("tasks.md", "- [ ] b\n  - exec: `touch b`\n  - check: `true`\n"+p.read("tasks.md"))
	p.becomes("T1", schema.Blocked)
	p.must(team.Process.Signal(os.Interrupt))
	p.holds(team.ends(4), "goes on with its old settings", "team.yaml:", "test ! -e b")
}
