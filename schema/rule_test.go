package schema

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// staleDigest stands for a submission that is no longer the task's.
const staleDigest = "stale"

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func randomRequest(r *rand.Rand, b *Board) Event {
	t := pick(r, b.Tasks...)
	e := Event{Task: t.ID}
	e.Kind = pick(r, Claim, Claim, Submit, Submit, Approve, Approve, Land, Land,
		Handoff, Release, Reject, Block, Answer, Cancel, Reopen, Edit, Imported)
	e.Actor = pick(r, "ada", "ben", "cy", Human, Baton, t.Owner)
	e.Member = pick(r, "ada", "ben", "cy")
	if r.IntN(3) == 0 { // lean towards finishing, or little would
		leanForward(r, t, &e)
	}
	if e.Actor == "" {
		e.Actor = "ada"
	}
	if r.IntN(8) > 0 { // else it carries nothing
		digest := Digest(t.Artifacts)
		e.Text = "because"
		e.Items = slices.Repeat([]string{"seen"}, len(t.Criteria()))
		e.Artifacts = []Artifact{
			{Kind: Brief, Hash: "b"},
			{Kind: Report, Hash: fmt.Sprint(r.Int())},
			{Kind: Submission, Hash: pick(r, digest, digest, staleDigest)},
		}
	}
	if e.Kind == Edit {
		spec := t.Spec
		spec.Accept = []string{pick(r, "fast", "exact")}
		e.Spec = &spec
	}
	return e
}

// leanForward makes e the request that would bring t nearer to completion.
func leanForward(r *rand.Rand, t *Task, e *Event) {
	verdict := pick(r, Approve, Land)
	switch t.State {
	case InProgress:
		e.Kind = Submit
		e.Actor = t.Owner
	case Review:
		e.Kind = verdict
		if verdict == Land {
			e.Actor = Baton
		}
	case Blocked:
		e.Kind = Answer
		e.Actor = Human
	case Cancelled:
		e.Kind = Reopen
		e.Actor = Human
	default:
		e.Kind = Claim
	}
}

// A referee keeps a record of its own, and judges each accepted event by it.
type referee struct {
	t        *testing.T
	seed     uint64
	worked   map[string][]string // by task, who has worked on it
	approved map[string][]string // by task, who has approved it as it is now
	landed   int
}

func (ref *referee) fail(rule string, e Event) {
	ref.t.Helper()
	ref.t.Fatalf("seed %d: %s: %+v", ref.seed, rule, e)
}

// play puts a request to the rules, and judges and applies it if they accept it.
func (ref *referee) play(b *Board, request Event) {
	before := b.Clone()
	e, err := Decide(b, request)
	if !reflect.DeepEqual(before.Tasks, b.Tasks) {
		ref.t.Fatalf("seed %d: Decide changed the board", ref.seed)
	}
	if err != nil {
		if Code(err) == "" {
			ref.t.Fatalf("seed %d: %v is no refusal", ref.seed, err)
		}
		return
	}
	if again, err := Decide(b, e); err != nil || !reflect.DeepEqual(again, e) {
		ref.fail("an event does not replay to itself", e)
	}
	old := b.Task(e.Task)
	ref.judgeRequest(old, e)
	ref.judgeWork(b, e)
	ref.judgeReview(old, e)
	if e.To == Completed {
		ref.judgeLanding(e)
	}
	_ = do(b, e)
}

func (ref *referee) judgeRequest(old *Task, e Event) {
	if old.Held() && e.Actor != old.Owner && e.Actor != Human && e.Actor != Baton {
		ref.fail("one writer", e)
	}
	if len(e.Artifacts) == 0 && e.To != "" && e.Kind != Land {
		ref.fail("artifact binding", e)
	}
}

func (ref *referee) judgeWork(b *Board, e Event) {
	if e.To != InProgress {
		return
	}
	switch e.Kind {
	case Claim:
		ref.worked[e.Task] = append(ref.worked[e.Task], e.Actor)
		if e.Task == "T2" && b.Task("T1").State != Completed {
			ref.fail("order", e)
		}
	case Handoff:
		ref.worked[e.Task] = append(ref.worked[e.Task], e.Member)
	}
}

func (ref *referee) judgeReview(old *Task, e Event) {
	switch e.Kind {
	case Submit:
		ref.approved[e.Task] = nil
	case Edit:
		if !slices.Equal(old.Criteria(), e.Spec.Criteria()) {
			ref.approved[e.Task] = nil
		}
	case Approve:
		ownWork := slices.Contains(ref.worked[e.Task], e.Actor)
		twice := slices.Contains(ref.approved[e.Task], e.Actor)
		stale := Find(e.Artifacts, Submission).Hash == staleDigest
		if ownWork || twice || stale {
			ref.fail("independent review", e)
		}
		ref.approved[e.Task] = append(ref.approved[e.Task], e.Actor)
	}
}

func (ref *referee) judgeLanding(e Event) {
	ref.landed++
	approvers := ref.approved[e.Task]
	enough := len(approvers) > 0
	switch e.Task {
	case "T3":
		enough = len(approvers) >= 2
	case "T4":
		enough = slices.Contains(approvers, Human)
	}
	if e.From != Review || !enough {
		ref.fail("no skip", e)
	}
}

// The three rules, checked against a record of the test's own.
func TestRulesHoldForAnySequence(t *testing.T) {
	landed := 0
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		b := boardOf(t, Spec{}, Spec{After: []string{"T1"}}, Spec{Review: []string{"2"}}, Spec{Review: []string{Human}})
		ref := referee{t: t, seed: seed, worked: map[string][]string{}, approved: map[string][]string{}}
		for range 1500 {
			ref.play(b, randomRequest(r, b))
		}
		landed += ref.landed
	}
	if landed < 100 {
		t.Fatalf("only %d tasks landed, which tests too little", landed)
	}
}
