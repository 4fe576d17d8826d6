// Package archive keeps a copy of a ledger's journal, mail and objects in git, under refs/baton/.
//
// That copy is called the record. [Archive.Seal] adds a commit to the record, [Archive.Restore] brings back
// a state directory that was deleted, and [Archive.Others] lists the records that were fetched from other clones.
package archive

import (
	"baton/ledger/git"
	"baton/ledger/internal/object"
	"baton/ledger/journal"
)

// Archive is the copy in git of one ledger's state directory.
type Archive struct {
	// FetchedAs is the ref of another clone's or checkout's record, if the state directory is a read-only copy of that record.
	FetchedAs string
	// Unreadable says why that record could not be unpacked, if so.
	Unreadable error

	repo    *git.Repo // nil outside git, where there is no record
	name    string    // of the task file
	dir     string    // the state directory
	journal *journal.Journal
	objects object.Store
}

// mailDir holds the mailboxes, in a state directory and in a record.
const mailDir = "mail"

// New returns the archive of the task file name, whose state directory dir holds the journal j. repo may be nil.
func New(repo *git.Repo, name, dir string, j *journal.Journal) *Archive {
	return &Archive{repo: repo, name: name, dir: dir, journal: j, objects: object.In(dir)}
}

// Fetched reports whether the record is another clone's or checkout's.
func (a *Archive) Fetched() bool { return a.FetchedAs != "" }

// Ref returns the ref under which the journal is sealed, or "" if this clone has never sealed a record.
func (a *Archive) Ref() string {
	switch {
	case a.Fetched():
		return a.FetchedAs
	case a.repo == nil || a.cloneID() == "":
		return ""
	}
	return a.refName().record()
}
