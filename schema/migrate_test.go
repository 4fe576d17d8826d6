package schema

import (
	"encoding/json"
	"slices"
	"testing"
)

// replay applies journal lines to a board that has the one task T1, and returns that board.
func replay(t *testing.T, lines ...string) *Board {
	t.Helper()
	b := boardOf(t, Spec{})
	for _, line := range lines {
		var e Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		if err := do(b, e); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
	return b
}

func TestACauseIsReadFromTheTextOfAnOldEvent(t *testing.T) {
	for _, c := range []struct {
		fields          string
		planned, halted bool
	}{
		{fields: `"kind":"block","text":"planned, and held for you: run it"`, planned: true},
		{fields: `"kind":"notice","text":"the run stopped: no tokens"`, halted: true},
		{fields: `"kind":"block","text":"other words","meta":{"cause":"plan"}`, planned: true},
		{fields: `"kind":"block","text":"planned, and held for you: x","meta":{"cause":"trust"}`},
		{fields: `"kind":"block","text":"it was planned, and held for you: x"`},
	} {
		task := replay(t, `{"actor":"baton","task":"T1",`+c.fields+`}`).Task("T1")
		if task.Planned != c.planned || task.HasStopNotice != c.halted {
			t.Errorf("%s: planned is %v, and halted is %v", c.fields, task.Planned, task.HasStopNotice)
		}
	}
}

func TestASubmissionWithNoGradingNeedsOnlyItsReviewer(t *testing.T) {
	b := replay(t,
		`{"actor":"ada","kind":"claim","task":"T1","artifacts":[{"kind":"brief","hash":"b"}]}`,
		`{"actor":"ada","kind":"submit","task":"T1","artifacts":[{"kind":"commit","hash":"c"}]}`)
	task := b.Task("T1")
	if task.State != Review || task.Grade != "" || task.Holds() != nil || !slices.Equal(b.Missing(task), []string{Reviewer}) {
		t.Errorf("got %+v, which needs %v", task, b.Missing(task))
	}
}

func TestATurnWithNoUsageHasTokensAndNoKnownCost(t *testing.T) {
	const old = `{"actor":"ada","kind":"turn","task":"T1","tokens":70}`
	b := replay(t, old)
	if b.Spent != 70 || b.Task("T1").Tokens != 70 || b.Usage.Known() {
		t.Errorf("spent %d tokens, with usage %+v", b.Spent, b.Usage)
	}
	free := `{"actor":"ada","kind":"turn","task":"T1","tokens":5,"usage":{"input":5}}`
	if !replay(t, free).Usage.Known() {
		t.Error("the cost of a free model is unknown")
	}
}
