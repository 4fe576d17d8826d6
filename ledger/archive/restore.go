package archive

// This file reads records back out of git: this clone's, and those of others.

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/internal/object"
	"baton/ledger/journal"
)

// Restore rebuilds a state directory that has no journal from this clone's record, and reports whether it did.
func (a *Archive) Restore(ctx context.Context) (restored bool, _ error) {
	if a.Fetched() || a.journal.Started() || a.Ref() == "" {
		return false, nil
	}
	commit := a.repo.Resolve(ctx, a.Ref())
	if commit == "" {
		return false, nil
	}
	unlock, err := a.journal.Lock(false)
	if err != nil {
		return false, err
	}
	defer unlock()
	if a.journal.Started() { // another process was first
		return false, nil
	}
	for _, source := range append(strings.Fields(a.repo.Resolve(ctx, keptObjects)), commit) { // the journal last
		if err := a.unpack(ctx, source, a.dir); err != nil {
			return false, fmt.Errorf("restoring %s: %w", a.dir, err)
		}
	}
	return true, nil
}

// unpack writes a record out as a state directory, the journal last.
func (a *Archive) unpack(ctx context.Context, commit, dir string) error {
	tarball, err := a.repo.Archive(ctx, commit)
	if err != nil {
		return err
	}
	var events []byte
	mail := map[string][]byte{}
	err = eachFile(tarball, func(name string, data []byte) error {
		// Both an object and a piece of a log lie two levels under what they belong to.
		switch owner := path.Dir(path.Dir(name)); {
		case owner == object.DirName:
			return disk.WriteFile("object", filepath.Join(dir, object.DirName, path.Base(name)), data)
		case owner == journal.FileName:
			events = append(events, data...)
		case path.Dir(owner) == mailDir:
			mail[owner] = append(mail[owner], data...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for name, data := range mail {
		if err := disk.WriteFile("mail", filepath.Join(dir, name), data); err != nil {
			return err
		}
	}
	if events == nil { // the commit holds only objects
		return nil
	}
	return disk.WriteFile("journal", filepath.Join(dir, journal.FileName), events)
}

// eachFile calls visit with each regular file of a tar archive whose name stays inside it.
func eachFile(tarball string, visit func(name string, data []byte) error) error {
	r := tar.NewReader(strings.NewReader(tarball))
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name) {
			continue
		}
		data, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		if err := visit(header.Name, data); err != nil {
			return err
		}
	}
}

// Unpacked is another clone's or checkout's record, written out as a state directory in a cache.
type Unpacked struct {
	Ref  string
	Name string // of its task file
	Dir  string
	Err  error // why it could not be unpacked, if so

	commit string
}

// Others unpacks the records that other clones and checkouts have sealed, the newest first.
// wanted selects them by the name of their task file.
func (a *Archive) Others(ctx context.Context, wanted func(name string) bool) ([]Unpacked, error) {
	if a.repo == nil || a.Fetched() {
		return nil, nil
	}
	records, err := a.otherRecords(ctx, wanted)
	if err != nil {
		return nil, err
	}
	cache := filepath.Join(a.repo.Common, "baton", ".fetched", filepath.Base(a.dir))
	for i := range records {
		r := &records[i]
		r.Dir = filepath.Join(cache, r.commit)
		if !journal.In(r.Dir).Started() {
			r.Err = a.unpack(ctx, r.commit, r.Dir) // an audit reports this, and the other records stay usable
		}
	}
	keepOnly(cache, records)
	return records, nil
}

// otherRecords lists the ledger's records other than its own, the newest first. A record that is an ancestor of another is left out.
func (a *Archive) otherRecords(ctx context.Context, wanted func(name string) bool) ([]Unpacked, error) {
	refs, err := a.repo.RefsByDate(ctx, recordRefs)
	if err != nil {
		return nil, fmt.Errorf("listing the records: %w", err)
	}
	var all []Unpacked
	var commits []string
	own := ""
	for _, ref := range refs {
		r := Unpacked{Ref: ref.Name, commit: ref.ID}
		_, r.Name, _ = strings.Cut(ref.Subject, sealSubject)
		switch {
		case r.Ref == a.Ref():
			own = r.commit
		case !slices.Contains(commits, r.commit) && wanted(r.Name):
			all = append(all, r)
			commits = append(commits, r.commit)
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	latest, err := a.repo.Independent(ctx, append(commits, strings.Fields(own)...)...)
	if err != nil { // a record is damaged, which is reported when it is unpacked
		latest = commits
	}
	return slices.DeleteFunc(all, func(r Unpacked) bool { return r.commit == own || !slices.Contains(latest, r.commit) }), nil
}

// keepOnly removes all but some records from a cache. What cannot be removed only takes room.
func keepOnly(cache string, records []Unpacked) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if !slices.ContainsFunc(records, func(r Unpacked) bool { return r.commit == entry.Name() }) {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
