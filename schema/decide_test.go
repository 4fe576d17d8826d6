package schema

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func do(b *Board, e Event) error {
	e, err := Decide(b, e)
	if err == nil {
		e.Seq = b.Seq + 1
		e.Hash = fmt.Sprint(e.Seq)
		b.Apply(e)
	}
	return err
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

func randomRequest(r *rand.Rand, b *Board) Event {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	kinds := []Kind{Claim, Claim, Submit, Submit, Approve, Approve, Land, Land, Handoff, Release, Reject, Block, Answer, Cancel, Reopen, Edit, Imported}
	t := b.Tasks[r.IntN(len(b.Tasks))]
	e := Event{Kind: kinds[r.IntN(len(kinds))], Task: t.ID, Actor: pick("ada", "ben", "cy", Human, Baton, t.Owner), Member: pick("ada", "ben", "cy")}
	if r.IntN(3) == 0 { // lean towards finishing, or little would
		e.Kind = map[State]Kind{InProgress: Submit, Review: []Kind{Approve, Land}[r.IntN(2)], Blocked: Answer, Cancelled: Reopen}[t.State]
		e.Kind, e.Actor = cmp.Or(e.Kind, Claim), cmp.Or(map[Kind]string{Submit: t.Owner, Land: Baton, Answer: Human, Reopen: Human}[e.Kind], e.Actor)
	}
	if e.Actor == "" {
		e.Actor = "ada"
	}
	if r.IntN(8) > 0 { // else it carries nothing
		e.Text, e.Items = "because", slices.Repeat([]string{"seen"}, len(t.Criteria()))
		e.Artifacts = []Artifact{{Kind: Brief, Hash: "b"}, {Kind: Report, Hash: fmt.Sprint(r.Int())}, {Kind: Submission, Hash: pick(Digest(t.Artifacts), Digest(t.Artifacts), "stale")}}
	}
	if e.Kind == Edit {
		spec := t.Spec
		spec.Accept = []string{pick("fast", "exact")}
		e.Spec = &spec
	}
	return e
}

// The three rules, checked against a record of the test's own.
func TestRulesHoldForAnySequence(t *testing.T) {
	landed := 0
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		b := boardOf(t, Spec{}, Spec{After: []string{"T1"}}, Spec{Review: []string{"2"}}, Spec{Review: []string{Human}})
		worked, approved := map[string][]string{}, map[string][]string{}
		for range 1500 {
			before, request := b.Clone(), randomRequest(r, b)
			e, err := Decide(b, request)
			if !reflect.DeepEqual(before.Tasks, b.Tasks) {
				t.Fatalf("seed %d: Decide changed the board", seed)
			} else if err != nil {
				if Code(err) == "" {
					t.Fatalf("seed %d: %v is no refusal", seed, err)
				}
				continue
			}
			fail := func(rule string) { t.Fatalf("seed %d: %s: %+v", seed, rule, e) }
			if again, err := Decide(b, e); err != nil || !reflect.DeepEqual(again, e) {
				fail("an event does not replay to itself")
			}
			old := b.Task(e.Task)
			if old.Held() && e.Actor != old.Owner && e.Actor != Human && e.Actor != Baton {
				fail("one writer")
			}
			if len(e.Artifacts) == 0 && e.To != "" && e.Kind != Land {
				fail("artifact binding")
			}
			switch e.Kind {
			case Claim, Handoff:
				if e.To == InProgress {
					worked[e.Task] = append(worked[e.Task], map[Kind]string{Claim: e.Actor, Handoff: e.Member}[e.Kind])
				}
				if e.Task == "T2" && e.Kind == Claim && e.To == InProgress && b.Task("T1").State != Completed {
					fail("order")
				}
			case Submit:
				approved[e.Task] = nil
			case Edit:
				if !slices.Equal(old.Criteria(), e.Spec.Criteria()) {
					approved[e.Task] = nil
				}
			case Approve:
				if slices.Contains(worked[e.Task], e.Actor) || slices.Contains(approved[e.Task], e.Actor) || e.Artifacts[2].Hash == "stale" {
					fail("independent review")
				}
				approved[e.Task] = append(approved[e.Task], e.Actor)
			}
			if got := approved[e.Task]; e.To == Completed {
				if landed++; e.From != Review || len(got) == 0 || e.Task == "T3" && len(got) < 2 || e.Task == "T4" && !slices.Contains(got, Human) {
					fail("no skip")
				}
			}
			_ = do(b, e)
		}
	}
	if landed < 100 {
		t.Fatalf("only %d tasks landed, which tests too little", landed)
	}
}

func TestOrder(t *testing.T) {
	step, with := Spec{Place: Place{Numbered: true}}, Spec{Place: Place{Numbered: true, Step: "T2"}}
	for name, c := range map[string]struct {
		specs       []Spec
		before      []Event
		order, want string
	}{
		"bullets are independent":     {specs: []Spec{{}, {}}, want: "T1 T2"},
		"priority comes first":        {specs: []Spec{{Priority: "low"}, {}, {Place: Place{Section: "P0"}}}, want: "T3 T2 T1"},
		"a plan runs in order":        {specs: []Spec{step, step}, want: "T1"},
		"--order any":                 {specs: []Spec{step, step}, order: "any", want: "T1 T2"},
		"--order file":                {specs: []Spec{{}, {}}, order: "file", want: "T1"},
		"cancelled is passed by":      {specs: []Spec{step, with, with, step}, before: []Event{{Kind: Cancel}}, want: "T2 T3"},
		"blocked holds up":            {specs: []Spec{step, step}, before: []Event{{Kind: Block}}},
		"after a cancelled one waits": {specs: []Spec{{}, {After: []string{"t1"}}}, before: []Event{{Kind: Cancel}}},
		"after replaces the order":    {specs: []Spec{{}, step, {After: []string{"T1"}, Place: step.Place}}, want: "T1 T2"},
		"a group is never ready":      {specs: []Spec{{Priority: "high"}, {}, {Place: Place{Parent: "T1"}}}, want: "T3 T2"},
		"a parent with a check waits": {specs: []Spec{{Checks: []string{"true"}}, {Place: Place{Parent: "T1"}}}, want: "T2"},
		"waves":                       {specs: []Spec{{Place: Place{Wave: 2}}, {Place: Place{Wave: 1}}, {Place: Place{Wave: 1}}}, want: "T2 T3"},
		"optional is left out":        {specs: []Spec{{Place: Place{Numbered: true, Optional: true}}, step}, want: "T2"},
		"overlapping files":           {specs: []Spec{{Files: []string{"pay/**"}}, {Files: []string{"**/*.go"}}, {Files: []string{"docs/*"}}}, before: []Event{{Kind: Claim}}, want: "T3"},
	} {
		b := boardOf(t, c.specs...)
		b.Order = c.order
		for _, e := range c.before {
			e.Actor, e.Task, e.Text, e.Artifacts = Human, "T1", "why", []Artifact{{Kind: Brief, Hash: "b"}}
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
			spec := Spec{Title: "task", After: []string{id()}[:r.IntN(2)], Place: Place{Numbered: r.IntN(2) == 0, Wave: max(0, r.IntN(12)-9)}}
			_ = do(b, Event{Kind: []Kind{Add, Edit, Reorder}[r.IntN(3)], Actor: Human, Task: id(), Spec: &spec, Below: id(), Items: []string{id(), id()}})
			searched := b.Clone()
			searched.tangled = true
			if got, want := b.Cycles(), searched.Cycles(); !maps.Equal(got, want) {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			} else if len(want) > 0 {
				found++
			} else if !b.tangled {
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
		if err := do(b, Event{Kind: Add, Actor: Human, Task: fmt.Sprint("T", i+2), Spec: &Spec{Title: "task", Place: Place{Parent: "T1"}}}); err != nil {
			t.Fatal(err)
		}
	}
	for i, b := range boards {
		own, other := b.Task(fmt.Sprint("T", i+2)), b.Task(fmt.Sprint("T", (i+1)%3+2))
		if children := b.Children(b.Task("T1")); other != nil || len(children) != 1 || children[0] != own {
			t.Errorf("board %d has %v under T1, and %v", i, children, other)
		}
	}
}
