package schema

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// anyBoard returns tasks with every kind of order among them.
func anyBoard(r *rand.Rand) *Board {
	b := &Board{Order: pick(r, "", "", "", OrderFile, OrderAny)}
	lastUnder := map[string]*Spec{}
	for i := range 12 {
		id := fmt.Sprint("T", i+1)
		spec := &Spec{Title: "task", Priority: pick(r, "", "", "high")}
		if i > 0 && r.IntN(3) == 0 {
			spec.Parent = fmt.Sprint("T", 1+r.IntN(i))
		}
		spec.After = pick(r, nil, nil, nil, nil, []string{fmt.Sprint("T", 1+r.IntN(12))})
		spec.Files = pick(r, nil, nil, []string{"a/b.go"}, []string{"a/"}, []string{"./c", "a/d*/e"}, []string{"**/*.go"})
		spec.Accept = pick(r, nil, nil, []string{"it works"})
		spec.Numbered = r.IntN(2) == 0
		spec.Optional = r.IntN(9) == 0
		spec.Wave = max(0, r.IntN(16)-12)
		if r.IntN(3) == 0 {
			spec.Step = id
			if last := lastUnder[spec.Parent]; last != nil && last.Step != "" {
				spec.Step = last.Step
			}
		}
		lastUnder[spec.Parent] = spec
		b.Apply(Event{Kind: Add, Actor: Human, Task: id, Spec: spec, To: Pending})
		b.Startable() // so that the next one is entered in what has been worked out
	}
	return b
}

func anyMove(r *rand.Rand, b *Board) {
	e := pick(r,
		Event{Kind: Claim, To: InProgress}, Event{Kind: Land, To: Completed}, Event{Kind: Cancel, To: Cancelled},
		Event{Kind: Reopen, To: Pending}, Event{Kind: Block, To: Blocked}, Event{Kind: Archive})
	if t := pick(r, b.Tasks...); !b.Group(t) {
		e.Task = t.ID
		e.Actor = Human
		b.Apply(e)
	}
}

func describeBoard(b *Board) (all []string) {
	for _, t := range b.Tasks {
		all = append(all, fmt.Sprint(t.ID, b.State(t), b.Group(t), b.Ready(t), b.Waits(t)))
	}
	return all
}

func TestWhatIsKeptUpAgreesWithWhatIsWorkedOutAfresh(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		b := anyBoard(r)
		for range 20 {
			if got, want := describeBoard(b), describeBoard(b.Clone()); !slices.Equal(got, want) {
				t.Fatalf("seed %d:\ngot  %q\nwant %q", seed, got, want)
			}
			anyMove(r, b)
		}
	}
}

func TestShortcutsFindWhatASearchDoes(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 1))
		b := anyBoard(r)
		for range 6 {
			anyMove(r, b)
		}
		for i, task := range b.Tasks {
			isRival := func(u *Task) bool { return u != task && holdsFiles(u) && overlap(task.Files, u.Files) }
			if got := b.progress().holders.conflicting(task); (got != "") != slices.ContainsFunc(b.Tasks, isRival) {
				t.Fatalf("seed %d: the rival of %s is %q", seed, task.ID, got)
			}
			isEarlier := func(u *Task) bool { return b.precedes(u, task) && !b.passed(u) }
			if got := b.earlierStep(task); b.position(idOf(got)) != slices.IndexFunc(b.Tasks[:i], isEarlier) {
				t.Fatalf("seed %d: the step before %s is %q", seed, task.ID, idOf(got))
			}
		}
	}
}

func idOf(t *Task) string {
	if t == nil {
		return ""
	}
	return t.ID
}

// playPlainly looks at every task in every round.
func playPlainly(b *Board) (rounds [][]string) {
	for {
		var round []string
		for _, t := range b.Tasks {
			if t.State == InProgress {
				round = append(round, t.ID)
			}
		}
		for _, t := range b.Startable() {
			if b.Ready(t) {
				b.Apply(Event{Kind: Claim, Task: t.ID, Actor: Baton, To: InProgress})
				round = append(round, t.ID)
			}
		}
		if len(round) == 0 {
			return rounds
		}
		for _, id := range round {
			b.Apply(Event{Kind: Land, Task: id, To: Completed})
		}
		rounds = append(rounds, round)
	}
}

func TestASimulationTakesWhatARunWould(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 2))
		b := anyBoard(r)
		for range r.IntN(4) {
			anyMove(r, b)
		}
		rounds, _ := b.Simulate()
		var got [][]string
		for _, round := range rounds {
			got = append(got, (&Board{Tasks: round}).IDs())
		}
		if want := playPlainly(b); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("seed %d:\ngot  %v\nwant %v", seed, got, want)
		}
	}
}
