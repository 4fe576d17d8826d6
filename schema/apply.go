package schema

import (
	"cmp"
	"slices"
	"strconv"
)

// keptSaves is how many different stale buffers a board remembers.
const keptSaves = 256

// Apply changes b by an event that [Decide] returned for it, once that event
// has its Seq and Hash.
func (b *Board) Apply(e Event) {
	if b.index == nil {
		b.Reindex()
	}
	b.Seq, b.Hash = e.Seq, e.Hash
	b.account(&e)
	shown := true
	switch t := b.Task(e.Task); {
	case t == nil && e.Spec != nil:
		b.insert(&e)
	case e.Kind == Reorder:
		b.reorder(e.Items)
	case e.Kind == Save:
		b.saved(&e)
	case e.Kind == Start:
		b.Order, b.Optional, b.Into = e.Meta["order"], e.Meta["optional"] != "", e.Branch
		b.Started, b.Stopped, b.Spent, b.Added = e.Seq, false, 0, 0
		b.Reindex()
	case e.Kind == Stop:
		b.Order, b.Optional, b.Into, b.Stopped = "", false, "", true
		b.Reindex()
	case t != nil:
		next := *t
		next.apply(&e)
		b.replace(t, &next)
		shown = needsTask(e.Kind) && e.Kind != Keep
	default:
		shown = false
	}
	if shown {
		b.Shown, b.ShownHash = e.Seq, e.Hash
	}
}

func (b *Board) account(e *Event) {
	if e.Key != "" {
		if b.Keys == nil {
			b.Keys = map[string]string{}
		}
		b.Keys[e.Key] = e.Task
	}
	if e.Tokens > 0 {
		if b.Costs == nil {
			b.Costs = map[string]int{}
		}
		b.Spent += e.Tokens
		b.Costs[e.Role] += e.Tokens
		if e.Meta["coordination"] != "" {
			b.Talked += e.Tokens
		}
	}
}

func (b *Board) saved(e *Event) {
	b.Text, b.SavedAt = Find(e.Artifacts, Merged).Hash, e.Seq
	if stamp, err := strconv.Atoi(e.Meta["stamp"]); err == nil {
		b.Saves = slices.DeleteFunc(b.Saves, func(s LastSave) bool { return s.Stamp == stamp })
		b.Saves = append(b.Saves, LastSave{stamp, Find(e.Artifacts, Saved).Hash, Find(e.Artifacts, Labels).Hash})
		b.Saves = b.Saves[max(0, len(b.Saves)-keptSaves):]
	}
}

func (b *Board) insert(e *Event) {
	t := &Task{ID: e.Task, Spec: *e.Spec, State: e.To, AddedBy: e.Actor, Last: e.Seq, Since: e.Time}
	if e.Kind == Imported {
		t.Imported, t.Reason, t.Resume = true, e.Text, Pending
		t.Planned = e.To == Blocked && e.cause() == CausePlan
		t.Landing = Find(e.Artifacts, Commit).Hash
	}
	if e.Hand {
		t.Edited = e.Time
	}
	if e.Actor != Human {
		b.Added++
	}
	t.Origin = e.Meta["origin"]
	t.Depth, _ = strconv.Atoi(e.Meta["depth"])
	b.MaxID = max(b.MaxID, Number(t.ID))
	last := len(b.Tasks)
	at := cmp.Or(b.position(e.Below)+1, last)
	if b.Tasks = slices.Insert(b.Tasks, at, t); at < last || b.index.shared.Load() {
		b.Reindex()
		return
	}
	b.enter(last, t)
	b.revive(t)
}

func (b *Board) replace(old, t *Task) {
	i := b.position(t.ID)
	b.Tasks[i] = t
	if old.Parent != t.Parent {
		b.Reindex()
		return
	}
	b.track(i, t)
	b.revive(t)
}

// revive keeps the mark of the first open task true after a change to t.
func (b *Board) revive(t *Task) {
	for a := t; a != nil; a = b.parent(a) {
		b.open = min(b.open, b.position(a.ID))
	}
	b.skipEnded()
}

func (b *Board) reorder(ids []string) {
	var tasks []*Task
	var slots []int
	for _, id := range ids {
		if i := b.position(id); i >= 0 && !slices.Contains(slots, i) {
			tasks, slots = append(tasks, b.Tasks[i]), append(slots, i)
		}
	}
	slices.Sort(slots)
	for i, slot := range slots {
		b.Tasks[slot] = tasks[i]
	}
	b.Reindex()
}

// apply changes t, which is a copy: it may replace t's slices, but not write
// to them.
func (t *Task) apply(e *Event) {
	t.Tokens += e.Tokens
	if work := Find(e.Artifacts, Commit); work.Hash != "" && slices.Contains([]Kind{Handoff, Release, Submit, Block, Cancel, Keep}, e.Kind) {
		t.Work = []Artifact{work}
	}
	switch e.Kind {
	case Edit, Move:
		t.edit(e)
	case Archive, Restore:
		t.Archived = e.Kind == Archive
	case Notice:
		t.Notice = e.Text
		t.Halted = e.cause() == CauseStop
	case Read:
		t.Steering = slices.DeleteFunc(slices.Clone(t.Steering), func(m Message) bool { return slices.Contains(e.Items, m.ID) })
	case Landing:
		t.Landing, t.Awaiting, t.Notice = Find(e.Artifacts, Commit).Hash, e.Branch, ""
	default:
		if e.To != "" {
			t.move(e)
		}
	}
	if t.Notice == "" {
		t.Halted = false
	}
	if e.Hand {
		t.Edited = e.Time
	}
}

func (t *Task) edit(e *Event) {
	if !slices.Equal(t.Criteria(), e.Spec.Criteria()) || !slices.Equal(t.Checks, e.Spec.Checks) {
		if t.State != Completed {
			t.Approvals, t.Landing, t.Awaiting = nil, "", ""
		}
	}
	t.Spec = *e.Spec
	if e.Kind == Move {
		return
	}
	t.Last, t.Notice, t.Judged = e.Seq, "", ""
	if t.Held() {
		m := Message{ID: Ref(e.Seq), Time: e.Time, From: Human, To: t.Owner, Task: t.ID, Text: "I changed " + t.ID + ":\n" + e.Text}
		t.Steering = append(slices.Clip(t.Steering), m)
	}
}

func (t *Task) move(e *Event) {
	holder, live, steering := t.Owner, t.Live, t.Steering
	t.State, t.Last, t.Since = e.To, e.Seq, e.Time
	t.Owner, t.Live, t.Steering, t.Notice, t.Awaiting = "", false, nil, "", ""
	if e.Kind != Claim {
		t.Reason = ""
	}
	t.Imported = e.Kind == Imported
	t.Planned = e.Kind == Block && e.cause() == CausePlan
	switch e.Kind {
	case Claim:
		t.Owner, t.Live = e.Actor, e.Live
		if e.To == InProgress {
			t.Base, t.Branch = Find(e.Artifacts, Base).Hash, e.Branch
			t.begin(e)
		}
	case Handoff:
		t.Owner, t.Live, t.Reason = e.Member, e.Live, e.Text
		t.begin(e)
	case Release:
		t.Reason = e.Text
		switch {
		case live && e.From == Review && !e.Free:
			t.Misses++
		case live && e.From == InProgress && (e.Free || e.Actor == Human):
			t.Attempts--
		}
	case Submit:
		t.Artifacts, t.Summary, t.Flags, t.Gates = e.Artifacts, e.Text, e.Items, e.Gates
		t.Approvals, t.Landing, t.Misses = nil, "", 0
	case Approve:
		t.Approvals = append(slices.Clip(t.Approvals), Approval{e.Actor, e.Role, e.Seq, e.Hash})
		if holder != e.Actor { // the reviewer who holds it goes on
			t.Owner, t.Live, t.Steering = holder, live, steering
		}
	case Reject:
		t.Owner, t.Issues, t.Approvals, t.Landing = t.Author(), e.Items, nil, ""
		if e.Actor != Baton { // a check may pass another time
			t.Judged = Content(t.Artifacts)
		}
	case Land, Imported:
		t.Landing, t.Work, t.Issues = Find(e.Artifacts, Commit).Hash, nil, nil
	case Block:
		t.Reason, t.Resume = e.Text, Pending
		if e.From == Review {
			t.Resume = Review
		}
	case Answer:
		if !e.Hand && !e.Free { // in the file, the answer is a note already
			t.Notes = append(slices.Clip(t.Notes), e.Text)
		}
		t.Attempts, t.Misses, t.Forgiven, t.Judged = 0, 0, t.Tokens, ""
	case Cancel:
		t.Reason, t.Approvals = e.Text, nil
	case Reopen:
		t.Reason, t.Archived, t.Attempts, t.Forgiven = e.Text, false, 0, t.Tokens
		t.Artifacts, t.Approvals, t.Landing, t.Judged = nil, nil, "", ""
		if len(e.Items) > 0 {
			t.Issues = e.Items
		}
	}
}

// begin starts a spell of work by t's owner.
func (t *Task) begin(e *Event) {
	others := slices.DeleteFunc(slices.Clone(t.Authors), func(a string) bool { return a == t.Owner })
	t.Authors, t.Claimed = append(others, t.Owner), e.Seq
	if t.Live {
		t.Attempts++
	}
}
