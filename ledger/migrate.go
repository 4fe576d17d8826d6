package ledger

// This file interprets what earlier versions stored.

import (
	"cmp"

	"baton/ledger/taskfile"
	"baton/schema"
)

// The reasons with which a hand edit cancels a task. Undoing the edit reopens
// only a task that has exactly that reason. Journals and files hold no other
// mark of it, so these are part of the stored format: never reword them.
const (
	reasonDeleted   = "deleted from the file"
	reasonCancelled = "cancelled in the file"
)

// checkName refuses a file that is named as data or code, unless it is already in use: the first release began a journal for any file.
func (f *taskFile) checkName(inUse bool) error {
	if inUse {
		return nil
	}
	return f.wrongName()
}

// storedUnit returns what counts as a task in a board's file. A journal from before there were units names none, and takes every box.
func storedUnit(b *schema.Board) string {
	return cmp.Or(taskfile.ReadingOf(b.Unit).Unit, taskfile.ByBox)
}
