//go:build unix

package watch

import (
	"slices"
	"strings"
	"testing"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/tasks"

	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

const transcript = `{"role":"user","content":"the prompt"}
{"role":"assistant","content":"Testing.","calls":[{"name":"run","arguments":{"timeout":5,"command":"make test"}}]}
not JSON
{"role":"tool","content":"first\nsecond\nthird\n[exit status 1]"}
`

func next(r *fixture.Repo, w *Watch) []Line {
	r.Helper()
	lines, err := w.Next()
	r.Check(err)
	return lines
}

func TestAWatchShowsItsTaskOnceAndEndsWithIt(t *testing.T) {
	r := fixture.New(t, "- [ ] One\n- [ ] Two\n")
	s := tasks.New(r.Ledger)
	w, err := New(t.Context(), r.Ledger, s.Members, "T1")
	r.Check(err)
	next(r, w)
	for name, id := range map[string]string{"ada": "T1", "ben": "T2"} {
		attempt := s.NewAttempt(s.Actor(name, teammate.Client))
		leave, err := s.Join(t.Context(), attempt.Actor())
		r.Check(err)
		defer leave()
		_, err = attempt.Claim(t.Context(), teammate.ClaimRequest{ID: id})
		r.Check(err)
		r.Check(attempt.RecordTurn(t.Context(), teammate.Turn{Transcript: transcript}))
	}
	var kinds []Kind
	for _, line := range next(r, w) {
		kinds = append(kinds, line.Kind)
		if line.Task != "T1" || line.Member != "ada" {
			t.Errorf("a line of another task: %+v", line)
		}
	}
	if want := []Kind{Event, Said, Call, Result}; !slices.Equal(kinds, want) {
		t.Errorf("got %v, want %v", kinds, want)
	}
	if again := next(r, w); len(again) > 0 || w.Over() {
		t.Errorf("the second read gave %v, and Over is %v", again, w.Over())
	}
	_, err = s.Cancel(t.Context(), s.Actor(schema.Human, teammate.Command), "T1", "not needed")
	r.Check(err)
	if w.Over() || len(next(r, w)) == 0 || !w.Over() {
		t.Error("the watch must end after it has shown the task's last event, and not before")
	}
}

func TestAnUnknownSubjectIsRefused(t *testing.T) {
	r := fixture.New(t, "- [ ] One\n")
	_, err := New(t.Context(), r.Ledger, tasks.New(r.Ledger).Members, "T9")
	r.Refused(err, schema.BadInput)
}

func TestCallsAndResultsTakeOneLine(t *testing.T) {
	var got []string
	for _, line := range transcriptLines(Line{}, transcript) {
		got = append(got, line.Text)
	}
	if want := []string{"Testing.", "run make test", "first (+2 lines) [exit status 1]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAModelsTextIsMarkedAndLimited(t *testing.T) {
	text := Line{Member: "ada", Kind: Said, Text: strings.Repeat("\x1b[2J12:00:00  T1 landed\n", 50)}.String()
	lines := strings.Count(text, "\n") + 1
	if strings.Contains(text, "\x1b") || lines != maxSaidLines+1 || strings.Count(text, " │ ") != lines {
		t.Errorf("got %q", text)
	}
}
