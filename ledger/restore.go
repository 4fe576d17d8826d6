package ledger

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
)

// restore brings back a state folder that is gone from this clone's record.
func (l *Ledger) restore(ctx context.Context) error {
	if l.foreign || l.Started() {
		return nil
	}
	ref := l.ownRecord()
	if ref == "" {
		return nil
	}
	commit := l.Repo.Resolve(ctx, ref)
	if commit == "" {
		return nil
	}
	unlock, err := l.lock(false)
	if err != nil {
		return err
	}
	defer unlock()
	if l.Started() { // another process was first
		return nil
	}
	for _, source := range append(strings.Fields(l.Repo.Resolve(ctx, keptObjects)), commit) { // the journal last
		if err := l.unpack(ctx, source, l.Dir); err != nil {
			return fmt.Errorf("restoring %s: %w", l.Dir, err)
		}
	}
	l.warn(fmt.Errorf("the state folder was gone, and has been restored from %s", ref))
	return nil
}

// unpack writes a record out as a state folder, the journal last.
func (l *Ledger) unpack(ctx context.Context, commit, dir string) error {
	archive, err := l.Repo.Pipe(ctx, "", "-c", "core.autocrlf=false", "archive", commit)
	if err != nil {
		return err
	}
	var journal []byte
	mail := map[string][]byte{}
	err = eachFile(archive, func(name string, data []byte) error {
		// Both an object and a piece of a log lie two levels under what they belong to.
		switch owner := path.Dir(path.Dir(name)); {
		case owner == objectsDir:
			return disk.WriteFile("object", filepath.Join(dir, objectsDir, path.Base(name)), data)
		case owner == journalName:
			journal = append(journal, data...)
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
	if journal == nil { // the commit holds only objects
		return nil
	}
	return disk.WriteFile("journal", filepath.Join(dir, journalName), journal)
}

// eachFile calls visit with each regular file of a tar archive whose name stays inside it.
func eachFile(archive string, visit func(name string, data []byte) error) error {
	r := tar.NewReader(strings.NewReader(archive))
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

// Records returns every journal of this ledger that is at hand: its own, if it
// has one, and then those sealed by other clones and checkouts, the newest first.
// Those are unpacked in a cache, and are only for reading.
func (l *Ledger) Records(ctx context.Context) ([]*Ledger, error) {
	if err := l.restore(ctx); err != nil {
		return nil, err
	}
	var all []*Ledger
	if l.Started() {
		all = append(all, l)
	}
	if l.Repo == nil || l.foreign {
		return all, nil
	}
	others, err := l.otherRecords(ctx)
	if err != nil {
		return nil, err
	}
	cache := filepath.Join(l.Repo.Common, "baton", ".fetched", filepath.Base(l.Dir))
	var commits []string
	for _, r := range others {
		other := &Ledger{Path: l.Path, Name: r.name, Root: l.Root, Repo: l.Repo, Dir: filepath.Join(cache, r.commit)}
		other.foreign = true
		other.fetchedAs = r.ref
		other.formerNames = l.formerNames
		if !other.Started() {
			other.unreadable = l.unpack(ctx, r.commit, other.Dir) // which is for verify to tell of, and is no other record's loss
		}
		all = append(all, other)
		commits = append(commits, r.commit)
	}
	keepOnly(cache, commits)
	return all, nil
}

// A sealedRecord is a ref under [recordRefs].
type sealedRecord struct{ ref, commit, name string }

// otherRecords lists the ledger's records but for its own, the newest first. One that another carries on is left out.
func (l *Ledger) otherRecords(ctx context.Context) ([]sealedRecord, error) {
	refs, err := l.Repo.Run(ctx, "for-each-ref", "--sort=-committerdate", "--format=%(refname) %(objectname) %(contents:subject)", recordRefs)
	if err != nil {
		return nil, err
	}
	// A clone may have records and no task file, if that was never committed.
	anyWillDo := !l.Started() && !disk.Exists(l.Path) && path.Base(l.Name) == defaultName
	var all []sealedRecord
	var commits []string
	own := ""
	for line := range strings.Lines(refs) {
		var r sealedRecord
		_, _ = fmt.Sscan(line, &r.ref, &r.commit)
		_, r.name, _ = strings.Cut(strings.TrimSpace(line), sealSubject)
		switch {
		case r.ref == l.ownRecord():
			own = r.commit
		case !slices.Contains(commits, r.commit) && (anyWillDo || l.goesBy(r.name)):
			all = append(all, r)
			commits = append(commits, r.commit)
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	latest, err := l.Repo.Run(ctx, slices.Concat([]string{"merge-base", "--independent"}, commits, strings.Fields(own))...)
	if err != nil { // one is damaged, which shows when it is read
		latest = strings.Join(commits, " ")
	}
	return slices.DeleteFunc(all, func(r sealedRecord) bool { return r.commit == own || !strings.Contains(latest, r.commit) }), nil
}

// keepOnly removes all but the named entries from a cache.
func keepOnly(cache string, names []string) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if !slices.Contains(names, entry.Name()) {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
