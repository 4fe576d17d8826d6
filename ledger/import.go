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
		landed := []schema.Artifact{{Kind: schema.Commit, Hash: c.Commit}}
		_, err := s.tx.Try(schema.NewImportCompleted(c.Task, schema.Spec{Title: c.Title}, "", l.Repo.Branch(s.tx.ctx), landed))
		if err != nil { // a task that was reopened has landed twice
			continue
		}
		_, _ = s.tx.Try(schema.NewArchive(c.Task)) // a completed task can always be archived
	}
}

// startJournal brings in every task of the file. The save is recorded last,
// since nothing may be imported after one.
func (s *save) startJournal(saveRequest schema.Event) error {
	l := s.tx.l
	history := l.file.history(s.tx.ctx)
	stamped := s.theirs.Stamp.Seq > 0
	for _, it := range s.merged.Items {
		request := s.firstEvent(it, history.branch, history.landing(s.tx.ctx, it, stamped))
		if _, err := s.tx.Try(request); err != nil {
			return fmt.Errorf("%s:%d: %w", l.Name, it.Line, err)
		}
	}
	_, err := s.tx.Try(saveRequest)
	return err
}

// firstEvent returns the request that brings in an item, given the commit that landed it on branch, if any.
func (s *save) firstEvent(it *taskfile.Item, branch string, landing []schema.Artifact) schema.Event {
	switch {
	case landing != nil:
		return schema.NewImportCompleted(it.ID, it.Spec, it.Grade, branch, landing)
	case it.Done():
		return schema.NewImportCompleted(it.ID, it.Spec, it.Grade, "", nil)
	case it.State == schema.Cancelled || it.State == schema.Blocked:
		return schema.NewImportStopped(it.ID, it.Spec, it.State, cmp.Or(it.Reason, "so marked in "+s.tx.l.Name))
	case it.HasForeignMark():
		return schema.NewImportStopped(it.ID, it.Spec, schema.Blocked, foreignMark(it))
	}
	return schema.NewAdd(it.ID, it.Spec, "").By(schema.Member{Name: schema.Human})
}

// foreignMark is the reason for which a task with another tool's mark is blocked.
func foreignMark(it *taskfile.Item) string {
	return fmt.Sprintf("its box holds [%c], which means something else in each tool: clear the box to have it done, or cancel it", it.Mark)
}
