package ledger

// This file names a clone's refs, so that no two clones or copies push to the same one.

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
)

// Each ledger of each clone has a ref under both of these, named by the ledger's key and the clone's id.
const (
	recordRefs = "refs/baton/records/"
	pinRefs    = "refs/baton/pins/"
)

// A refName is the pair that names a record and its pins.
type refName struct{ key, clone string }

func (n refName) record() string { return recordRefs + n.key + "/" + n.clone }
func (n refName) pins() string   { return pinRefs + n.key + "-" + n.clone }

func (l *Ledger) refName() refName {
	return refName{key: schema.Sum([]byte(filepath.Base(l.Dir)))[:12], clone: l.cloneID()}
}

// ownRecord returns the ref of this clone's record, or "" if the clone has never sealed one.
func (l *Ledger) ownRecord() string {
	if l.Repo == nil || l.cloneID() == "" {
		return ""
	}
	return l.refName().record()
}

// cloneIDPath lies outside the state folder, so that the id outlives one that is deleted.
func (l *Ledger) cloneIDPath() string { return filepath.Join(l.Repo.Common, "baton-clone") }

// cloneID tells this clone's record from other clones'. It is "" before the first seal.
func (l *Ledger) cloneID() string {
	id, _ := os.ReadFile(l.cloneIDPath())
	return string(id)
}

// place is what a copy of the repository has not in common with it, and a move keeps.
func (l *Ledger) place() string {
	if _, inode := disk.Identity(l.Repo.Common); inode != 0 {
		return strconv.FormatUint(inode, 10)
	}
	return l.Repo.Common
}

func (l *Ledger) placePath() string { return l.cloneIDPath() + "-place" }

// idPlace returns the place in which the clone's id was made, or "" if that is not known.
func (l *Ledger) idPlace() string {
	place, _ := os.ReadFile(l.placePath())
	return string(place)
}

// outrunByOriginal reports whether this is a copy that has fetched what its original sealed after the copying.
func (l *Ledger) outrunByOriginal(last seal) bool {
	copied := l.idPlace() != "" && l.idPlace() != l.place()
	return copied && last.sizes[journalName] > l.size()
}

// lockRefs is one lock for all the repository's ledgers.
func (l *Ledger) lockRefs() (unlock func(), err error) {
	return disk.LockWithin(disk.Patience, filepath.Join(filepath.Dir(l.Dir), ".locks", "refs"), false)
}

// leaveOriginal gives a copy an id of its own, before its journal parts from the original's.
func (l *Ledger) leaveOriginal(ctx context.Context) error {
	if l.Repo == nil || l.cloneID() == "" || l.idPlace() == l.place() {
		return nil
	}
	unlock, err := l.lockRefs()
	if err != nil {
		return err
	}
	defer unlock()
	return l.nameClone(ctx)
}

// nameClone gives this clone an id, unless it has one that was made here. Its records go with it. The caller holds lockRefs.
func (l *Ledger) nameClone(ctx context.Context) error {
	old := l.cloneID()
	if old != "" && l.idPlace() == l.place() {
		return nil
	}
	id := strings.ToLower(rand.Text()[:12])
	if old != "" {
		if err := l.takeRecords(ctx, old, id); err != nil {
			return err
		}
	}
	if err := disk.WriteFile("clone", l.cloneIDPath(), []byte(id)); err != nil {
		return err
	}
	return disk.WriteFile("clone", l.placePath(), []byte(l.place()))
}

func (l *Ledger) takeRecords(ctx context.Context, old, id string) error {
	keys, err := l.Repo.Run(ctx, "for-each-ref", "--format=%(refname:lstrip=3)", recordRefs+"*/"+old)
	if err != nil {
		return err
	}
	for name := range strings.FieldsSeq(keys) {
		from := refName{key: strings.TrimSuffix(name, "/"+old), clone: old}
		if from == l.refName() && l.outrunByOriginal(l.lastSeal(ctx, from.record())) {
			continue
		}
		if err := l.moveRefs(ctx, from, refName{key: from.key, clone: id}); err != nil {
			return err
		}
	}
	return nil
}

// moveRefs renames a record and its pins. Left behind, they would be pushed, and refused, for ever.
func (l *Ledger) moveRefs(ctx context.Context, from, to refName) error {
	var script strings.Builder
	for old, name := range map[string]string{from.record(): to.record(), from.pins(): to.pins()} {
		if commit := l.Repo.Resolve(ctx, old); commit != "" {
			fmt.Fprintf(&script, "update %s %s\ndelete %s\n", name, commit, old)
		}
	}
	_, err := l.Repo.Pipe(ctx, script.String(), "update-ref", "--stdin")
	return err
}
