package schema

import (
	"strings"
	"testing"
)

func boardWithIDs(ids ...string) *Board {
	b := &Board{}
	for _, id := range ids {
		b.Apply(Event{Kind: Add, Actor: Human, Task: id, To: Pending, Spec: &Spec{Title: id}})
	}
	return b
}

func TestIDsAreToldFromGoals(t *testing.T) {
	b := boardWithIDs("T1", "T2", "PAY-12", "1.1", "auth-fix")
	for want, all := range map[string][]string{ // a bar separates arguments
		"tasks": {"T1", "t1|T2", "T1, T2", "pay-12", "1.1", "auth-fix"},
		"refused": {
			"T9", "T1|TT2", "1", "#2", "T1-T2", "T1..T2", "PAY-21", "PYA-12", "1.3", "Ｔ１", "Tl", "auth-fx",
			"T1|please|now", "T1 and T2", "task|1", "T1 auth-fx", "任务1",
		},
		"goal": {"Add export", "Upgrade|to|Go|1.22", "Support IPv6", "Fix the bug that T1 left", "PAY-99: add refunds to the export", "Refactor", "把超时改成30秒"},
	} {
		for _, typed := range all {
			ids, err := b.NamedTasks(strings.Split(typed, "|"))
			got := "goal"
			switch {
			case err != nil:
				got = "refused"
			case ids != nil:
				got = "tasks"
			}
			if got != want {
				t.Errorf("%q: got %s, want %s", typed, got, want)
			}
		}
	}
}

func TestAGoalTakesWhatItsTasksAdd(t *testing.T) {
	b := boardWithIDs("T1")
	b.Apply(Event{Seq: 7, Kind: Start, Meta: map[string]string{MetaOwnTasks: Yes}})
	for _, e := range []Event{
		{Task: "T2", Actor: Human, Causes: []string{Ref(7)}},
		{Task: "T3", Actor: "coder-1", Meta: map[string]string{MetaOrigin: "T2"}},
		{Task: "T4", Actor: "ada", Meta: map[string]string{MetaOrigin: "T1"}},
		{Task: "T5", Actor: Human},
	} {
		e.Kind, e.To, e.Spec = Add, Pending, &Spec{Title: e.Task}
		b.Apply(e)
	}
	for _, task := range b.Tasks {
		if got, want := b.InRun()(task), task.ID == "T2" || task.ID == "T3"; got != want {
			t.Errorf("%s is in the run: got %v, want %v", task.ID, got, want)
		}
	}
}
