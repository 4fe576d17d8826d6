//go:build unix

package main

import (
	"strings"
	"testing"

	"baton/schema"
)

func (p *project) states(ids ...string) (states []schema.State) {
	for _, id := range ids {
		states = append(states, p.Task(id).State)
	}
	return states
}

func TestARunOfSomeTasks(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, `- [ ] T1 Base
- [ ] T2 Other
- [ ] T3 Wanted
  - after: T1
- [ ] T4 Later
  - after: T3
- [ ] T5 Group
  - [ ] T6 Part
  - [ ] T7 Another part
`)
	p.Script(diligent)
	p.Baton("claim", "T2", "--as", "coder-1")
	p.Baton("submit", "T2", "--as", "coder-1", "--summary", "A report, which a lone author must not wait for.")
	p.Holds(p.Exits(2, "run", "T33"), `there is no task "T33"`)
	p.Holds(p.Baton("run", "t3", "--dry-run"), "1. T1", "2. T3", "!T2", "!T4", "!T6")
	p.Holds(p.Run(0, "t3"), "2 landed, 0 unfinished")
	p.Equal(p.states("T1", "T2", "T3", "T4", "T6"), []schema.State{schema.Completed, schema.Review, schema.Completed, schema.Pending, schema.Pending})
	p.Holds(p.Run(0, "T3"), "0 landed")
	p.Run(0, "T5,T2")
	p.Equal(p.states("T2", "T4", "T6", "T7"), []schema.State{schema.Completed, schema.Pending, schema.Completed, schema.Completed})
	p.Holds(p.Run(0), "1 landed")
}

func TestARunOfOneStepDoesThoseBeforeIt(t *testing.T) {
	p := parallel(t, "1. [ ] One\n2. [ ] Two\n3. [ ] Three\n4. [ ] Four\n")
	p.Script(func(r request) reply {
		if r.Task() == "T3" {
			return use("block", "reason", "How?")
		}
		return diligent(r)
	})
	p.Holds(p.Run(4, "T3"), "2 landed, 1 unfinished")
	p.Equal(p.states("T1", "T2", "T3", "T4"), []schema.State{schema.Completed, schema.Completed, schema.Blocked, schema.Pending})
}

func TestAGoalRunsOnlyItsOwnTasks(t *testing.T) {
	p := parallel(t, "- [ ] T1 Not asked for\n")
	p.scriptLead(func(r request) reply { return r.Steps(planned("Parse"), done) }, diligent)
	p.Holds(p.Exits(2, "run", "T1", "TT2"), `there is no task "TT2"`)
	p.Holds(p.Exits(2, "plan", "T1"), "use baton run T1")
	p.Equal(len(p.Asked()), 0)
	p.Holds(p.Baton("run", "Add export", "--dry-run"), "!T1")
	p.Holds(p.Run(0, "Add export"), "1 landed, 0 unfinished")
	p.Equal(p.states("T1", "T2"), []schema.State{schema.Pending, schema.Completed})
	p.Holds(p.Run(0), "1 landed")
}

func TestAFlowRunsOnlyItsOwnTasks(t *testing.T) {
	p := parallel(t, "- [ ] T1 Not asked for\n- [ ] T2 Waited for\n-- .baton/flows/mine.star --\ntask('Own')\nwait('T2')\n")
	p.Script(func(r request) reply {
		if r.Title() == "Own" && !strings.Contains(r.Text(), "Like this") {
			return use("block", "reason", "How?")
		}
		return diligent(r)
	})
	p.Holds(p.Exits(4, "flow", "mine"), "1 landed, 1 unfinished")
	p.Baton("answer", "T3", "Like this")
	p.Holds(p.Baton("flow", "mine"), "1 landed, 0 unfinished")
	p.Equal(p.states("T1", "T2", "T3"), []schema.State{schema.Pending, schema.Completed, schema.Completed})
}
