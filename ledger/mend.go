package ledger

// This file restores an object that is damaged, or does without it.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"baton/ledger/disk"
	"baton/ledger/taskfile"
	"baton/schema"
)

// mendedDir has a file for each object that has been restored, so that verify can tell of it.
func (l *Ledger) mendedDir() string { return filepath.Join(l.Dir, "mended") }

// sealedObject returns the file that holds an object in the sealed record, and what its name ends in.
func (l *Ledger) sealedObject(ctx context.Context, hash string) (data []byte, suffix string, found bool) {
	record := l.ownRecord()
	if record == "" || l.foreign { // a fetched record is a copy of its seal already
		return nil, "", false
	}
	for _, suffix := range []string{"", deltaSuffix} {
		text, err := l.Repo.Pipe(ctx, "", "cat-file", "blob", record+":"+objectsDir+"/"+hash[:2]+"/"+hash+suffix)
		if err == nil {
			return []byte(text), suffix, true
		}
	}
	return nil, "", false
}

// mend restores an object from the sealed record, with its base if it is a delta. It reports whether it changed anything.
func (l *Ledger) mend(ctx context.Context, hash string) bool {
	mended := l.restoreObject(ctx, hash)
	if base, _, err := l.readDelta(hash); err == nil {
		if _, err := l.wholeObject(base); err != nil && l.restoreObject(ctx, base) {
			return true
		}
	}
	return mended
}

func (l *Ledger) restoreObject(ctx context.Context, hash string) bool {
	data, suffix, found := l.sealedObject(ctx, hash)
	if !found {
		return false
	}
	if present, err := os.ReadFile(l.objectPath(hash) + suffix); err == nil && string(present) == string(data) {
		return false
	}
	return l.replaceObject(hash, suffix, data) == nil
}

// replaceObject writes an object in the place of one that is damaged.
func (l *Ledger) replaceObject(hash, suffix string, data []byte) error {
	if err := disk.WriteFile("object", l.objectPath(hash)+suffix, data); err != nil {
		return err
	}
	if suffix == "" {
		_ = os.Remove(l.objectPath(hash) + deltaSuffix) // there is seldom one
	}
	disk.Note(filepath.Join(l.mendedDir(), hash), "")
	return nil
}

// isDamage reports whether an object could not be read through a fault of its own, and not for being of a newer format.
func isDamage(err error) bool { return err != nil && schema.Code(err) == "" }

// withoutText stands in for a save that is lost: the file as it is now has the person's text, and the board all else.
func (tx *Tx) withoutText(b *schema.Board, lost error) (*taskfile.Doc, error) {
	if !isDamage(lost) {
		return nil, lost
	}
	tx.textLost = true
	tx.l.warn(fmt.Errorf("going on without an earlier save of %s, since %w; baton verify tells of it", tx.l.Name, lost))
	return tx.parse(tx.raw, b)
}

// checkObject checks an object that the event seq is the first to carry.
func (a *Audit) checkObject(ctx context.Context, seq int, artifact schema.Artifact) {
	_, err := a.l.localObject(artifact.Hash)
	// A transcript is not in a record unless the team shares them.
	unshared := artifact.Kind == schema.Transcript && errors.Is(err, fs.ErrNotExist)
	switch {
	case unshared:
	case err != nil:
		a.Fault(seq, "its %s is missing or changed: %v%s", artifact.Kind, err, a.l.remedyFor(ctx, artifact.Hash))
	case disk.Exists(filepath.Join(a.l.mendedDir(), artifact.Hash)):
		a.Doubts = append(a.Doubts, fmt.Sprintf("event %d: its %s, the object %.12s, was damaged and has been restored", seq, artifact.Kind, artifact.Hash))
	}
}

func (l *Ledger) remedyFor(ctx context.Context, hash string) string {
	if len(hash) != hashLen || !isHex(hash) {
		return ""
	}
	if _, _, sealed := l.sealedObject(ctx, hash); sealed {
		return fmt.Sprintf("; baton show %s restores it from the sealed record", hash)
	}
	return "; no sealed record has it, and work goes on without it"
}
