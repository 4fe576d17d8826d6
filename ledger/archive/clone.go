package archive

// This file names a clone's refs, so that no two clones or copies push to the same one.

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/journal"
	"baton/schema"
)

// Each ledger of each clone has a ref under both of these prefixes, named by the ledger's key and the clone's id.
const (
	recordRefs = "refs/baton/records/"
	PinRefs    = "refs/baton/pins/"
)

// A refName is the pair that names a record and its pins.
type refName struct{ key, clone string }

func (n refName) record() string { return recordRefs + n.key + "/" + n.clone }
func (n refName) pins() string   { return PinRefs + n.key + "-" + n.clone }

func (a *Archive) refName() refName {
	return refName{key: schema.Sum([]byte(filepath.Base(a.dir)))[:12], clone: a.cloneID()}
}

// cloneIDPath lies outside the state directory, so that the id outlives one that is deleted.
func (a *Archive) cloneIDPath() string { return filepath.Join(a.repo.Common, "baton-clone") }

// cloneID tells this clone's record from other clones'. It is "" before the first seal.
func (a *Archive) cloneID() string {
	id, _ := os.ReadFile(a.cloneIDPath())
	return string(id)
}

// place identifies this repository on disk. It changes when the repository is copied, and not when it is moved.
func (a *Archive) place() string {
	if _, inode := disk.Identity(a.repo.Common); inode != 0 {
		return strconv.FormatUint(inode, 10)
	}
	return a.repo.Common
}

func (a *Archive) placePath() string { return a.cloneIDPath() + "-place" }

// idPlace returns the place in which the clone's id was made, or "" if that is not known.
func (a *Archive) idPlace() string {
	place, _ := os.ReadFile(a.placePath())
	return string(place)
}

// BehindOriginal reports whether this is a copy that has fetched what its original sealed after the copying.
func (a *Archive) BehindOriginal(last Seal) bool {
	copied := a.idPlace() != "" && a.idPlace() != a.place()
	return copied && last.sizes[journal.FileName] > a.journal.Size()
}

// lockRefs is one lock for all the repository's ledgers.
func (a *Archive) lockRefs() (unlock func(), err error) {
	return disk.LockWithin(disk.Patience, filepath.Join(filepath.Dir(a.dir), ".locks", "refs"), false)
}

// SeparateFromOriginal gives a copied repository an id of its own, before its journal diverges from the original's.
func (a *Archive) SeparateFromOriginal(ctx context.Context) error {
	if a.repo == nil || a.cloneID() == "" || a.idPlace() == a.place() {
		return nil
	}
	unlock, err := a.lockRefs()
	if err != nil {
		return err
	}
	defer unlock()
	return a.nameClone(ctx)
}

// nameClone gives this clone an id, unless it has one that was made here. Its records go with it. The caller holds lockRefs.
func (a *Archive) nameClone(ctx context.Context) error {
	old := a.cloneID()
	if old != "" && a.idPlace() == a.place() {
		return nil
	}
	id := strings.ToLower(rand.Text()[:12])
	if old != "" {
		if err := a.renameRecords(ctx, old, id); err != nil {
			return err
		}
	}
	if err := disk.WriteFile("clone", a.cloneIDPath(), []byte(id)); err != nil {
		return err
	}
	return disk.WriteFile("clone", a.placePath(), []byte(a.place()))
}

func (a *Archive) renameRecords(ctx context.Context, old, id string) error {
	keys, err := a.repo.Refs(ctx, recordRefs+"*/"+old)
	if err != nil {
		return fmt.Errorf("listing the records of this clone: %w", err)
	}
	for _, ref := range slices.Sorted(maps.Keys(keys)) {
		name := strings.TrimPrefix(ref, recordRefs)
		from := refName{key: strings.TrimSuffix(name, "/"+old), clone: old}
		if from == a.refName() && a.BehindOriginal(a.SealAt(ctx, from.record())) {
			continue
		}
		if err := a.moveRefs(ctx, from, refName{key: from.key, clone: id}); err != nil {
			return err
		}
	}
	return nil
}

// moveRefs renames a record and its pins. Left behind, they would be pushed, and refused, for ever.
func (a *Archive) moveRefs(ctx context.Context, from, to refName) error {
	var script strings.Builder
	for old, name := range map[string]string{from.record(): to.record(), from.pins(): to.pins()} {
		if commit := a.repo.Resolve(ctx, old); commit != "" {
			fmt.Fprintf(&script, "update %s %s\ndelete %s\n", name, commit, old)
		}
	}
	if err := a.repo.UpdateRefs(ctx, script.String()); err != nil {
		return fmt.Errorf("renaming %s: %w", from.record(), err)
	}
	return nil
}

// TakeOver gives this archive the record of a task file that was renamed. moveState moves the
// state directory, and is called under the lock unless another process has already done so.
func (a *Archive) TakeOver(ctx context.Context, old *Archive, moveState func() error) error {
	unlock, err := a.lockRefs()
	if err != nil {
		return err
	}
	defer unlock()
	if a.journal.Started() {
		return nil
	}
	if err := moveState(); err != nil {
		return fmt.Errorf("moving the journal of %s to %s: %w", old.name, a.name, err)
	}
	if a.Ref() == "" {
		return nil
	}
	return a.moveRefs(ctx, old.refName(), a.refName())
}
