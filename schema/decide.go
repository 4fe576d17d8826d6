package schema

import (
	"fmt"
	"slices"
	"strings"
)

var open = []State{Pending, InProgress, Review, Rejected, Blocked}

// table holds every way in which a task can change state. An empty "to" means
// the state that the task was blocked in.
var table = []struct {
	verb  Kind
	from  []State
	to    State
	rules []rule
}{
	{Claim, []State{Pending, Rejected}, InProgress, []rule{fitting, ready, carries(Brief)}},
	{Handoff, []State{InProgress}, InProgress, []rule{byOwner, toFitting, says("note")}},
	{Release, []State{InProgress, Rejected}, Pending, []rule{byOwnerOrAbove, says("reason")}},
	{Submit, []State{InProgress}, Review, []rule{byOwner, carries(Commit, File, Report)}},
	{Claim, []State{Review}, Review, []rule{independent, unheld, needed, onSubmission}},
	{Release, []State{Review}, Review, []rule{held, byOwnerOrAbove, says("reason")}},
	{Approve, []State{Review}, Review, []rule{independent, freeOrOwn, needed, onSubmission, evidenced}},
	{Reject, []State{Review}, Rejected, []rule{independent, freeOrOwn, listsIssues}},
	{Landing, []State{Review}, Review, []rule{by(Baton), approved, carries(Commit)}},
	{Land, []State{Review}, Completed, []rule{by(Baton), approved}},
	{Block, []State{Pending, InProgress, Review, Rejected}, Blocked, []rule{byOwnerOrAbove, says("reason")}},
	{Answer, []State{Blocked}, "", []rule{by(Human), says("answer")}},
	{Cancel, open, Cancelled, []rule{byPersonOrAdder, says("reason")}},
	{Reopen, []State{Completed, Cancelled}, Pending, []rule{by(Human), says("reason")}},
	{Imported, []State{Pending}, Completed, []rule{by(Baton), untouched, carries(Commit)}},
}

// A rule refuses a request, or returns nil.
type rule func(b *Board, t *Task, e *Event) error

// Decide returns the event that a request becomes on b, with its states and
// causes filled in, or a [*Refusal]. It leaves b unchanged. Given a stored
// event and the board before it, it returns that event again.
func Decide(b *Board, e Event) (Event, error) {
	if _, used := b.Keys[e.Key]; used {
		return e, Refuse("duplicate", "nothing more is needed", "%s has been handled already", e.Key)
	}
	if e.Kind == Add || e.Kind == Imported && e.Spec != nil {
		return e, decideNew(b, &e)
	}
	e.From, e.To = "", ""
	if e.Task == "" && !needsTask(e.Kind) {
		return e, nil
	}
	t, err := b.Lookup(e.Task)
	if err != nil {
		return e, err
	}
	e.Task = t.ID
	if isVerb(e.Kind) {
		err = decideMove(b, t, &e)
	} else {
		err = decideChange(b, t, &e)
	}
	e.Causes = withCauses(b, t, &e)
	return e, err
}

func isVerb(kind Kind) bool {
	for _, row := range table {
		if row.verb == kind {
			return true
		}
	}
	return false
}

func needsTask(kind Kind) bool {
	return isVerb(kind) || slices.Contains([]Kind{Edit, Move, Archive, Restore, Keep, Notice}, kind)
}

func decideMove(b *Board, t *Task, e *Event) error {
	if b.Group(t) {
		return Refuse("group", "act on the tasks under it", "%s is a group", t.ID)
	}
	for _, row := range table {
		if row.verb != e.Kind || !slices.Contains(row.from, t.State) {
			continue
		}
		e.From, e.To = t.State, row.to
		if e.To == "" {
			e.To = t.Resume
		}
		for _, rule := range row.rules {
			if err := rule(b, t, e); err != nil {
				return err
			}
		}
		return nil
	}
	return wrongState(t, e)
}

func wrongState(t *Task, e *Event) error {
	if e.Kind == Claim && t.State == InProgress {
		return taken(t)
	}
	remedy := map[State]string{
		Pending:    "claim it first",
		Rejected:   "claim it first",
		InProgress: "its owner " + t.Owner + " has to submit it first",
		Review:     "wait for its review",
		Blocked:    "a person has to answer it first",
		Completed:  "a person can reopen it",
		Cancelled:  "a person can reopen it",
	}[t.State]
	switch e.Kind {
	case Answer:
		remedy = "only a blocked task takes an answer; add a note to it instead"
	case Reopen:
		remedy = "only a completed or cancelled task can be reopened"
	}
	return Refuse("wrong_state", remedy, "cannot %s %s: it is %s", e.Kind, t.ID, t.State)
}

func decideNew(b *Board, e *Event) error {
	switch {
	case e.Spec == nil || strings.TrimSpace(e.Spec.Title) == "" || e.Task == "":
		return Refuse(BadInput, "give it one", "a task needs a title")
	case b.Task(e.Task) != nil:
		return Refuse("duplicate", "ids are never reused", "there is a task %s already", e.Task)
	case e.Actor != Human && (e.Spec.Exec != "" || len(e.Spec.Review) > 0):
		return Refuse("person_only", "leave them out, or ask the person", "only a person can set exec or review")
	case e.Kind == Imported && (b.SavedAt > 0 || e.Actor != Human):
		return Refuse("no_skip", "add it as an open task", "tasks are imported only when the journal is created")
	case e.Kind == Imported && !slices.Contains([]State{Completed, Cancelled, Blocked}, e.To):
		return Refuse(BadInput, "add it instead", "a task cannot be imported as %s", e.To)
	case e.Spec.Parent != "" && b.Task(e.Spec.Parent) == nil:
		return Refuse(BadInput, "add its parent first", "there is no task %q", e.Spec.Parent)
	}
	if e.From = ""; e.Kind == Add {
		e.To = Pending
	}
	return nil
}

func decideChange(b *Board, t *Task, e *Event) error {
	switch e.Kind {
	case Edit, Move:
		if e.Spec == nil {
			return Refuse(BadInput, "say what it becomes", "an edit of %s carries no task", t.ID)
		}
		for a := b.Task(e.Spec.Parent); a != nil; a = b.parent(a) {
			if a.ID == t.ID {
				return Refuse(BadInput, "move one of them out", "%s would lie under itself", t.ID)
			}
		}
		return by(Human)(b, t, e)
	case Archive:
		if !b.State(t).Ended() {
			return Refuse("wrong_state", "cancel it first", "cannot archive %s: it is %s", t.ID, t.State)
		}
		return by(Human)(b, t, e)
	case Restore:
		return by(Human)(b, t, e)
	case Keep:
		if !slices.Contains(e.Causes, Ref(t.Claimed)) || t.State == Review || t.State == Completed {
			return Refuse("stale", "it is not needed any more", "%s has moved on since that work", t.ID)
		}
		return carries(Commit)(b, t, e)
	}
	return nil
}

// withCauses adds to e's causes those that the board implies.
func withCauses(b *Board, t *Task, e *Event) []string {
	causes := slices.Clip(e.Causes)
	add := func(seq int) {
		if ref := Ref(seq); !slices.Contains(causes, ref) {
			causes = append(causes, ref)
		}
	}
	add(t.Last)
	if e.Kind == Claim && e.To == InProgress {
		for _, id := range b.After(t) {
			if u := b.Task(id); u != nil {
				add(u.Last)
			}
		}
	}
	if e.Kind == Land {
		for _, a := range t.Approvals {
			add(a.Seq)
		}
	}
	return causes
}

func by(name string) rule {
	return func(_ *Board, t *Task, e *Event) error {
		switch {
		case e.Actor == name:
			return nil
		case name == Human:
			return Refuse("person_only", "ask the person to do it", "only a person can %s %s", e.Kind, t.ID)
		}
		return Refuse("no_skip", "submit it for review", "only baton can %s %s", e.Kind, t.ID)
	}
}

func byOwner(_ *Board, t *Task, e *Event) error {
	switch {
	case t.Held() && e.Actor == t.Owner:
		return nil
	case !t.Held():
		return Refuse("not_owner", "claim it first", "%s does not hold %s", e.Actor, t.ID)
	}
	return Refuse("not_owner", "leave it to "+t.Owner+", or ask for a handoff", "%s is claimed by %s, not %s", t.ID, t.Owner, e.Actor)
}

func byOwnerOrAbove(b *Board, t *Task, e *Event) error {
	if e.Actor == Human || e.Actor == Baton {
		return nil
	}
	return byOwner(b, t, e)
}

func byPersonOrAdder(_ *Board, t *Task, e *Event) error {
	if e.Actor == Human || e.Actor == t.AddedBy {
		return nil
	}
	return Refuse("person_only", "ask the person to cancel it", "%s did not add %s, so cannot cancel it", e.Actor, t.ID)
}

func misfit(b *Board, t *Task, m Member) error {
	if m.Name != Baton && b.Fits(t, m) {
		return nil
	}
	who := "the role " + b.RoleOf(t)
	if t.For+t.Taken != "" {
		who = t.For + t.Taken
	}
	return Refuse("not_fitting", "pick another, or have the person change the task", "%s is for %s, not for %s", t.ID, who, m.Name)
}

func fitting(b *Board, t *Task, e *Event) error { return misfit(b, t, Member{e.Actor, e.Role}) }

func toFitting(b *Board, t *Task, e *Event) error {
	if e.Member == "" || e.Member == t.Owner {
		return Refuse(BadInput, "name another member", "a handoff of %s needs a new owner", t.ID)
	}
	return misfit(b, t, Member{e.Member, e.Role})
}

func ready(b *Board, t *Task, _ *Event) error {
	why := b.Waits(t)
	if why == "" {
		return nil
	}
	if loop := b.Cycles()[t.ID]; loop != "" {
		return Refuse("not_ready", "take one of these out of after", "%s waits for itself: %s", t.ID, loop)
	}
	return Refuse("not_ready", "pick a ready task", "%s %s", t.ID, why)
}

func taken(t *Task) error {
	return Refuse("claimed", "pick another task, or ask "+t.Owner+" to release it", "%s is claimed by %s", t.ID, t.Owner)
}

func held(_ *Board, t *Task, _ *Event) error {
	if t.Owner == "" {
		return Refuse("wrong_state", "reject it to send it back", "%s is in review and nobody holds it", t.ID)
	}
	return nil
}

func unheld(_ *Board, t *Task, _ *Event) error {
	if t.Owner != "" {
		return taken(t)
	}
	return nil
}

func freeOrOwn(b *Board, t *Task, e *Event) error {
	if e.Actor == t.Owner || e.Actor == Human || e.Actor == Baton {
		return nil
	}
	return unheld(b, t, e)
}

func independent(b *Board, t *Task, e *Event) error {
	if slices.Contains(t.Authors, e.Actor) {
		return Refuse("own_work", "ask somebody who never worked on it", "%s worked on %s, so cannot review it", e.Actor, t.ID)
	}
	if e.Actor != Human && e.Actor != Baton && e.Role != Reviewer && e.Role != "" && !slices.Contains(b.Approvers(t), e.Role) {
		return Refuse("not_fitting", "leave it to a reviewer", "%s, as a %s, does not review %s", e.Actor, e.Role, t.ID)
	}
	return nil
}

func needed(b *Board, t *Task, e *Event) error {
	if b.wanted(t, Member{e.Actor, e.Role}) {
		return nil
	}
	remedy := "it has all that it needs"
	if missing := b.Missing(t); len(missing) > 0 {
		remedy = "it still needs: " + strings.Join(missing, ", ")
	}
	return Refuse("not_needed", remedy, "%s needs no further approval from %s", t.ID, e.Actor)
}

func onSubmission(_ *Board, t *Task, e *Event) error {
	if Find(e.Artifacts, Submission).Hash != Digest(t.Artifacts) {
		return Refuse("stale", "look at it again", "%s has a different artifact now from the one that %s saw", t.ID, e.Actor)
	}
	return nil
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func evidenced(_ *Board, t *Task, e *Event) error {
	criteria := t.Criteria()
	if len(e.Items) == len(criteria) && !slices.ContainsFunc(e.Items, blank) {
		return nil
	}
	remedy := "give one for each, in order:"
	for i, c := range criteria {
		remedy += fmt.Sprintf(" (%d) %s", i+1, c)
	}
	given := len(slices.DeleteFunc(slices.Clone(e.Items), blank))
	return Refuse("no_evidence", remedy, "%s needs %d piece(s) of evidence and got %d", t.ID, len(criteria), given)
}

func listsIssues(_ *Board, t *Task, e *Event) error {
	if len(e.Items) == 0 || slices.ContainsFunc(e.Items, blank) {
		return Refuse("no_artifact", "say what is wrong, and where", "a rejection of %s needs at least one issue", t.ID)
	}
	return nil
}

func approved(b *Board, t *Task, _ *Event) error {
	if missing := b.Missing(t); len(missing) > 0 {
		return Refuse("no_skip", "wait for them", "%s lacks approvals: %s", t.ID, strings.Join(missing, ", "))
	}
	return nil
}

func untouched(_ *Board, t *Task, _ *Event) error {
	if len(t.Authors) > 0 || t.Imported || t.Reason != "" {
		return Refuse("no_skip", "take it through review", "%s has a history of its own here", t.ID)
	}
	return nil
}

func says(what string) rule {
	return func(_ *Board, t *Task, e *Event) error {
		if blank(e.Text) {
			return Refuse("no_artifact", "give one", "cannot %s %s without a %s", e.Kind, t.ID, what)
		}
		return nil
	}
}

func carries(kinds ...string) rule {
	return func(_ *Board, t *Task, e *Event) error {
		if slices.ContainsFunc(kinds, func(k string) bool { return Find(e.Artifacts, k).Hash != "" }) {
			return nil
		}
		return Refuse("no_artifact", "show a "+strings.Join(kinds, " or a "), "cannot %s %s without an artifact", e.Kind, t.ID)
	}
}
