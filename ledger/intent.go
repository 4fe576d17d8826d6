package ledger

// This file turns what a person did to boxes and to baton's fields into requests.

import (
	"cmp"
	"slices"
	"strings"

	"baton/ledger/internal/taskfile"
	"baton/schema"
)

// obey acts on each task whose box or fields differ from what the person saw.
func (s *save) obey(was map[string]*taskfile.Item) error {
	if s.stamp <= 0 {
		s.distrust(was)
		return nil
	}
	for _, it := range s.theirs.Items {
		old, t := was[it.ID], s.Board.Task(it.ID)
		if old == nil {
			old = &taskfile.Item{Mark: ' '}
			if it.State == "" {
				old.Status = it.Status // these have become notes
			}
		}
		if t == nil || t.Archived || old.Mark == it.Mark && old.Equal(it.Status) && len(old.Notes) >= len(it.Notes) && t.State != schema.Blocked {
			continue
		}
		seen, err := s.viewed()
		if err != nil {
			return err
		}
		s.intend(old, it, t, cmp.Or(seen.Task(t.ID), &schema.Task{State: schema.Pending}))
	}
	return nil
}

// intend acts on the change from old to it. t is the task now, and seen as it
// was when the person's buffer was loaded.
func (s *save) intend(old, it *taskfile.Item, t, seen *schema.Task) {
	ask := func(kind schema.Kind, text string, items ...string) {
		s.hand(schema.Event{Kind: kind, Task: t.ID, Text: text, Items: items})
	}
	restore := func(text string) {
		refusal := &schema.Refusal{Code: "no_skip"}
		refusal.Message, refusal.Remedy, _ = strings.Cut(text, "; ")
		_ = s.Refuse(schema.Event{Kind: schema.Edit, Actor: schema.Human, Task: t.ID}, refusal)
		s.notice(t.ID, text)
	}
	typed := func(state schema.State) bool { return it.State == state && old.State != state }
	erased := func(state schema.State) bool {
		return old.State == state && (it.State == "" || it.State == schema.Pending) || old.Foreign() && it.Mark == ' '
	}
	reason := func(fallback string) string {
		if it.Reason != old.Reason && it.Reason != "" {
			return it.Reason
		}
		return fallback
	}
	ticked := it.Mark == 'x' && old.Mark != 'x' || typed(schema.Completed)
	unticked := old.Mark == 'x' && it.Mark == ' ' || old.State == schema.Completed && typed(schema.Pending)
	issues, notes := taskfile.Without(it.Issues, old.Issues, nil), taskfile.Without(it.Notes, old.Notes, nil)
	state := s.Board.State(t)
	approver := slices.ContainsFunc(t.Approvals, func(a schema.Approval) bool { return a.By == schema.Human })

	switch {
	case it.Mark == '-' && old.Mark != '-' || typed(schema.Cancelled):
		s.cancel(t, reason(cancelledByHand))
	case len(issues) > 0 && (state == schema.Review || state == schema.Completed) && schema.Digest(seen.Artifacts) != schema.Digest(t.Artifacts):
		restore("removed your issue, since it is about an artifact that has been replaced; add it again if it still holds: " + strings.Join(issues, " "))
	case len(issues) > 0 && state == schema.Review:
		ask(schema.Reject, "", issues...)
	case len(issues) > 0 && state == schema.Completed:
		ask(schema.Reopen, "an issue was added in the file", issues...)
	case ticked && state == schema.Completed:
	case ticked && state == schema.Review && seen.State == schema.Review:
		s.hand(schema.Event{
			Kind: schema.Approve, Task: t.ID, Items: slices.Repeat([]string{"ticked in the file"}, len(t.Criteria())),
			Artifacts: []schema.Artifact{{Kind: schema.Submission, Hash: schema.Digest(seen.Artifacts)}},
		})
	case ticked && state == schema.Review:
		restore("unticked, since your copy did not show this artifact yet; look at it, and tick again")
	case ticked && s.Board.Group(t):
		restore("unticked, since a group is done when its tasks are; finish or cancel those")
	case ticked:
		restore("unticked, since only review completes a task; submit it, or cancel it if it was done elsewhere")
	case unticked && state == schema.Completed && (seen.State == schema.Completed || approver || s.Board.Group(t)):
		ask(schema.Reopen, reason("unticked in the file"))
	case unticked && state == schema.Review && approver:
		ask(schema.Reject, "", "the person took their approval back")
	case typed(schema.Blocked) && state != schema.Blocked:
		ask(schema.Block, reason("held by the person"))
	case it.Foreign() && it.Mark != old.Mark && state == schema.Pending:
		ask(schema.Block, foreignMark(it))
	case len(notes) > 0 && state == schema.Blocked && (seen.State == schema.Blocked || old.State == schema.Blocked):
		ask(schema.Answer, strings.Join(notes, "\n"))
	case erased(schema.Blocked) && state == schema.Blocked:
		ask(schema.Answer, "released in the file")
	case erased(schema.Cancelled) && (state == schema.Cancelled || s.Board.Group(t)):
		s.uncancel(t)
	case old.Owner != "" && old.Owner == t.Owner && (it.Owner == "" || typed(schema.Pending) && state != schema.Review):
		ask(schema.Release, reason("released in the file"))
	case len(issues) > 0:
		restore("removed your issue, since only a task in review or completed takes one; write it as a note: " + strings.Join(issues, " "))
	case it.State != old.State && it.State != t.State && it.State != "":
		restore("restored the state, since " + string(t.State) + " cannot become " + string(it.State) + " by hand; you can write blocked or cancelled")
	case it.Owner != old.Owner && it.Owner != t.Owner && it.Owner != "":
		restore("restored the owner, since only a claim sets it; write for: " + it.Owner + " to choose who takes it")
	case old.Notice != "" && it.Notice == "":
		s.notice(t.ID, "")
	case !old.Equal(it.Status) && it.State == old.State && it.Owner == old.Owner || it.State == "" && old.State == t.State:
		restore("restored baton's fields, which only baton writes; use a note to say something")
	}
}

// cancel cancels t, or all the open tasks of a group.
func (s *save) cancel(t *schema.Task, reason string) {
	if s.Board.Group(t) {
		for _, child := range s.Board.Children(t) {
			if !s.Board.State(child).Ended() {
				s.cancel(child, reason)
			}
		}
	} else if t.State != schema.Cancelled {
		s.hand(schema.Event{Kind: schema.Cancel, Task: t.ID, Text: reason})
	}
}

const cancelledByHand = "cancelled in the file"

// uncancel undoes cancel.
func (s *save) uncancel(t *schema.Task) {
	if !s.Board.Group(t) {
		s.hand(schema.Event{Kind: schema.Reopen, Task: t.ID, Text: "brought back in the file"})
	}
	for _, child := range s.Board.Children(t) {
		if s.Board.Group(t) && (s.Board.Group(child) || child.State == schema.Cancelled && child.Reason == cancelledByHand) {
			s.uncancel(child)
		}
	}
}

// distrust deals with the boxes of a file that cannot show what its writer saw.
// Only a commit on this branch counts: it may have landed a task elsewhere.
func (s *save) distrust(was map[string]*taskfile.Item) {
	const why = "this copy of the file has no comment that baton knows"
	landed, ours := s.l.landed(), s.ours.ByID()
	for _, it := range s.theirs.Items {
		t := s.Board.Task(it.ID)
		if t == nil || s.Board.Group(t) || t.State.Ended() {
			continue
		}
		if t.State == schema.Pending && s.stamp == byGit {
			e := schema.Event{Kind: schema.Imported, Actor: schema.Baton, Task: t.ID, Artifacts: landed(it, it.Done()), Causes: s.causes}
			if _, err := s.Try(e); err == nil {
				continue
			}
		}
		old, parked := was[it.ID], it.Foreign() || it.State == schema.Blocked || it.State == schema.Cancelled
		switch {
		case ours[it.ID] == nil && (parked || it.Done() && s.stamp == byGit):
			s.hand(schema.Event{Kind: schema.Block, Task: t.ID, Text: "it came marked as not to be done: add a note to have it done, or cancel it"})
		case s.stamp == byGit:
		case it.Done() && (old == nil || !old.Done()):
			s.notice(t.ID, "unticked, since "+why+"; submit it, or reload the file and try again")
		case parked && t.State != schema.Blocked && (old == nil || old.Mark != it.Mark || old.State != it.State):
			s.notice(t.ID, "left open, since "+why+"; reload the file and try again")
		}
	}
	saved := s.theirs.ByID()
	for _, it := range s.base.Items {
		if t := s.Board.Task(it.ID); s.stamp != byGit && saved[it.ID] == nil && t != nil && !t.Archived && !t.State.Ended() {
			s.notice(t.ID, "put back, since "+why+"; delete it again to cancel it")
		}
	}
}
