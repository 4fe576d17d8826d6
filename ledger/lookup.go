package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
)

// This file has the lookups and paths that other packages need from a ledger.

// Task returns a task from the journal, without reading the task file.
func (l *Ledger) Task(id string) (*schema.Task, error) {
	b, err := l.Board()
	if err != nil {
		return nil, err
	}
	return b.Lookup(id)
}

// Text returns the content of the first artifact of a kind, or "" if there is no such artifact.
func (l *Ledger) Text(artifacts []schema.Artifact, kind string) (string, error) {
	hash := schema.Find(artifacts, kind).Hash
	if hash == "" {
		return "", nil
	}
	data, err := l.Object(hash)
	if err != nil {
		return "", fmt.Errorf("reading the stored %s: %w", kind, err)
	}
	return string(data), nil
}

// Report returns the author's full summary of a submission, or else the shortened one in the journal.
func (l *Ledger) Report(t *schema.Task) string {
	report, err := l.Text(t.Artifacts, schema.Report)
	l.WarnIf(err)
	return cmp.Or(report, t.Summary)
}

// WarnIf warns the user of an error that is not fatal. An interruption needs no warning.
func (l *Ledger) WarnIf(err error) {
	if err != nil && l.Warn != nil && !errors.Is(err, context.Canceled) {
		l.Warn(err.Error())
	}
}

// LockDir returns the directory of the ledger's locks.
func (l *Ledger) LockDir() string { return filepath.Join(l.Dir, "locks") }

// RunLock returns the lock that a running team holds.
func (l *Ledger) RunLock() string { return filepath.Join(l.LockDir(), "run") }

// Running reports whether a team is running on the ledger.
func (l *Ledger) Running() bool { return disk.Held(l.RunLock()) }

// LiveDir returns the directory in which running processes keep their state. Unlike the cache, it must not be deleted during a run.
func (l *Ledger) LiveDir() string { return filepath.Join(l.Dir, "live") }

// OffLimits lists the paths that are never part of a teammate's change.
func (l *Ledger) OffLimits() []string {
	literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	link, _ := filepath.Rel(l.Root, l.Path)
	return []string{".baton", literal.Replace(l.Name), literal.Replace(filepath.ToSlash(link))}
}
