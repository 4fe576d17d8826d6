package schema

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
)

func do(b *Board, e Event) error {
	e, err := Decide(b, e)
	if err != nil {
		return err
	}
	e.Seq = b.Seq + 1
	e.Hash = fmt.Sprint(e.Seq)
	b.Apply(e)
	return nil
}

func boardOf(t *testing.T, specs ...Spec) *Board {
	t.Helper()
	b := &Board{}
	for i, spec := range specs {
		spec.Title = "task"
		if err := do(b, Event{Kind: Add, Actor: Human, Task: fmt.Sprint("T", i+1), Spec: &spec}); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func TestOrder(t *testing.T) {
	step := Spec{Place: Place{Numbered: true}}
	with := Spec{Place: Place{Numbered: true, Step: "T2"}}
	for name, c := range map[string]struct {
		specs       []Spec
		before      []Event
		order, want string
	}{
		"bullets are independent":     {specs: []Spec{{}, {}}, want: "T1 T2"},
		"priority comes first":        {specs: []Spec{{Priority: "low"}, {}, {Place: Place{Section: "P0"}}}, want: "T3 T2 T1"},
		"a plan runs in order":        {specs: []Spec{step, step}, want: "T1"},
		"--order any":                 {specs: []Spec{step, step}, order: OrderAny, want: "T1 T2"},
		"--order file":                {specs: []Spec{{}, {}}, order: OrderFile, want: "T1"},
		"cancelled is passed by":      {specs: []Spec{step, with, with, step}, before: []Event{{Kind: Cancel}}, want: "T2 T3"},
		"blocked holds up":            {specs: []Spec{step, step}, before: []Event{{Kind: Block}}},
		"after a cancelled one waits": {specs: []Spec{{}, {After: []string{"t1"}}}, before: []Event{{Kind: Cancel}}},
		"after replaces the order":    {specs: []Spec{{}, step, {After: []string{"T1"}, Place: step.Place}}, want: "T1 T2"},
		"a group is never ready":      {specs: []Spec{{Priority: "high"}, {}, {Place: Place{Parent: "T1"}}}, want: "T3 T2"},
		"a parent with a check waits": {specs: []Spec{{Checks: []string{"true"}}, {Place: Place{Parent: "T1"}}}, want: "T2"},
		"waves":                       {specs: []Spec{{Place: Place{Wave: 2}}, {Place: Place{Wave: 1}}, {Place: Place{Wave: 1}}}, want: "T2 T3"},
		"optional is left out":        {specs: []Spec{{Place: Place{Numbered: true, Optional: true}}, step}, want: "T2"},
		"overlapping files": {
			specs:  []Spec{{Files: []string{"pay/**"}}, {Files: []string{"**/*.go"}}, {Files: []string{"docs/*"}}},
			before: []Event{{Kind: Claim}},
			want:   "T3",
		},
	} {
		b := boardOf(t, c.specs...)
		b.Order = c.order
		for _, e := range c.before {
			e.Actor = Human
			e.Task = "T1"
			e.Text = "why"
			e.Artifacts = []Artifact{{Kind: Brief, Hash: "b"}}
			if err := do(b, e); err != nil {
				t.Fatal(name, err)
			}
		}
		var got []string
		for _, task := range b.Startable() {
			got = append(got, task.ID)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: ready are %v, want %s", name, got, c.want)
		}
	}
}

func TestCycleThroughImpliedOrder(t *testing.T) {
	b := boardOf(t, Spec{After: []string{"T2"}, Place: Place{Numbered: true}}, Spec{Place: Place{Numbered: true}})
	if got := b.Cycles()["T2"]; got != "T1 → T2 → T1" {
		t.Errorf("got %q", got)
	}
}

func TestMask(t *testing.T) {
	filler := strings.Repeat("a1", 16)
	for text, want := range map[string]string{
		"key sk-" + filler + " here":            "key [masked] here",
		"ghp_" + filler:                         "[masked]",
		"Authorization: Bearer " + filler:       "Authorization: Bearer [masked]",
		"postgres://app:hunter22@db/x":          "postgres://app:[masked]@db/x",
		"DB_PASSWORD=hunter2222 make":           "DB_PASSWORD=[masked] make",
		"a task-list and http://localhost:80/x": "a task-list and http://localhost:80/x",
	} {
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

// The shortcut that skips the search for cycles must never hide one.
func TestCyclesAreFoundAfterAnyEdit(t *testing.T) {
	found, skipped := 0, 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		id := func() string { return fmt.Sprint("T", 1+r.IntN(6)) }
		b := boardOf(t, Spec{}, Spec{}, Spec{})
		for range 8 {
			spec := Spec{Title: "task"}
			if after := id(); r.IntN(2) == 1 {
				spec.After = []string{after}
			}
			spec.Numbered = r.IntN(2) == 0
			spec.Wave = max(0, r.IntN(12)-9) // most have none
			kind := pick(r, Add, Edit, Reorder)
			_ = do(b, Event{Kind: kind, Actor: Human, Task: id(), Spec: &spec, Below: id(), Items: []string{id(), id()}})
			searched := b.Clone()
			searched.mayHaveCycle = true
			got, want := b.Cycles(), searched.Cycles()
			switch {
			case !maps.Equal(got, want):
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			case len(want) > 0:
				found++
			case !b.mayHaveCycle:
				skipped++
			}
		}
	}
	if found < 100 || skipped < 100 {
		t.Fatalf("%d boards with cycles and %d with no search test too little", found, skipped)
	}
}

func TestClonesDoNotSeeEachOthersTasks(t *testing.T) {
	b := boardOf(t, Spec{})
	boards := []*Board{b, b.Clone(), b.Clone()}
	for i, b := range boards {
		child := &Spec{Title: "task", Place: Place{Parent: "T1"}}
		if err := do(b, Event{Kind: Add, Actor: Human, Task: fmt.Sprint("T", i+2), Spec: child}); err != nil {
			t.Fatal(err)
		}
	}
	for i, b := range boards {
		own := b.Task(fmt.Sprint("T", i+2))
		other := b.Task(fmt.Sprint("T", (i+1)%3+2))
		if children := b.Children(b.Task("T1")); other != nil || len(children) != 1 || children[0] != own {
			t.Errorf("board %d has %v under T1, and %v", i, children, other)
		}
	}
}
