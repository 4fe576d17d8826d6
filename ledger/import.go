package ledger

// This file starts a journal from the first save.

import (
	"cmp"
	"fmt"

	"baton/ledger/git"
	"baton/ledger/taskfile"
	"baton/schema"
)

// importArchived brings in the tasks that have landed and are no longer in a
// cloned file, so that they still satisfy "after" and their ids are not used again.
func (s *save) importArchived() {
	l := s.tx.l
	written := s.theirs.ByID()
	for _, c := range l.file.landedIn(s.tx.ctx, git.Range{Revisions: []string{"HEAD"}}) {
		if written[c.Task] != nil {
			continue
		}
		if err := l.Repo.Pin(s.tx.ctx, c.Commit); err != nil {
			continue
		}
		_, err := s.tx.Try(schema.Event{
			Kind:      schema.Imported,
			Actor:     schema.Human,
			Task:      c.Task,
			To:        schema.Completed,
			Branch:    l.Repo.Branch(s.tx.ctx),
			Spec:      &schema.Spec{Title: c.Title},
			Artifacts: []schema.Artifact{{Kind: schema.Commit, Hash: c.Commit}},
		})
		if err != nil { // a task that was reopened has landed twice
			continue
		}
		_, _ = s.tx.Try(schema.Event{Kind: schema.Archive, Actor: schema.Human, Task: c.Task}) // a completed task can always be archived
	}
}

// startJournal brings in every task of the file. The save is recorded last,
// since nothing may be imported after one.
func (s *save) startJournal(saveRequest schema.Event) error {
	l := s.tx.l
	history := l.file.history(s.tx.ctx)
	stamped := s.theirs.Stamp.Seq > 0
	for _, it := range s.merged.Items {
		request := s.firstEvent(it, history.landing(s.tx.ctx, it, stamped))
		if request.Artifacts != nil {
			request.Branch = history.branch
		}
		if _, err := s.tx.Try(request); err != nil {
			return fmt.Errorf("%s:%d: %w", l.Name, it.Line, err)
		}
	}
	_, err := s.tx.Try(saveRequest)
	return err
}

// firstEvent returns the request that brings in an item, given the commit that landed it, if any.
func (s *save) firstEvent(it *taskfile.Item, landing []schema.Artifact) schema.Event {
	e := schema.Event{Kind: schema.Imported, Actor: schema.Human, Task: it.ID, Spec: &it.Spec, Artifacts: landing}
	switch {
	case it.Done() || landing != nil:
		e.To = schema.Completed
		e.Meta = gradeOf(it)
	case it.State == schema.Cancelled || it.State == schema.Blocked:
		e.To = it.State
		e.Text = cmp.Or(it.Reason, "so marked in "+s.tx.l.Name)
	case it.HasForeignMark():
		e.To = schema.Blocked
		e.Text = foreignMark(it)
	default:
		e.Kind = schema.Add
	}
	return e
}

// gradeOf returns what an import carries of the grade that an item shows.
func gradeOf(it *taskfile.Item) map[string]string {
	if it.Grade == "" {
		return nil
	}
	return map[string]string{schema.MetaGrade: it.Grade}
}

// foreignMark is the reason for which a task with another tool's mark is blocked.
func foreignMark(it *taskfile.Item) string {
	return fmt.Sprintf("its box holds [%c], which means something else in each tool: clear the box to have it done, or cancel it", it.Mark)
}
