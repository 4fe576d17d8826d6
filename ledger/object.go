package ledger

// This file stores what events carry, each under its hash.

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
)

// The lengths of a SHA-256 in hex, and of the shortest start of one that may name an object.
const (
	hashLen      = 64
	minPrefixLen = 6
)

// exactKinds are the kinds of artifact that are files, and have to stay exact.
var exactKinds = []string{schema.File, schema.Saved, schema.Labels, schema.Merged}

// stored reports whether an artifact is one of the ledger's objects.
func stored(a schema.Artifact) bool {
	return a.Kind != schema.Commit && a.Kind != schema.Base && a.Kind != schema.Submission
}

func (l *Ledger) objectPath(hash string) string { return filepath.Join(l.Dir, objectsDir, hash) }

func (l *Ledger) hasObject(hash string) bool {
	return disk.Exists(l.objectPath(hash)) || disk.Exists(l.objectPath(hash)+deltaSuffix)
}

// Put stores an object for an event to carry. Secrets in it are masked, unless
// it is a file, which has to stay exact.
func (l *Ledger) Put(kind string, data []byte) (schema.Artifact, error) {
	if !slices.Contains(exactKinds, kind) {
		data = []byte(schema.Mask(string(data)))
	}
	a := schema.Artifact{Kind: kind, Hash: schema.Sum(data)}
	if l.hasObject(a.Hash) {
		return a, l.keepSound(a.Hash, data)
	}
	return a, disk.WriteFile("object", l.objectPath(a.Hash), data)
}

// keepSound writes an object again if what is stored of it is damaged.
func (l *Ledger) keepSound(hash string, data []byte) error {
	if _, err := l.localObject(hash); !isDamage(err) {
		return nil
	}
	return l.replaceObject(hash, "", data)
}

// Object returns the object whose hash starts with prefix. One that is damaged is first restored, if it was sealed.
func (l *Ledger) Object(prefix string) ([]byte, error) {
	data, err := l.localObject(prefix)
	if hash := l.wholeHash(prefix); isDamage(err) && hash != "" && (l.mend(context.Background(), hash) || l.restoreKept(context.Background(), hash)) {
		return l.localObject(hash)
	}
	return data, err
}

// localObject is [Ledger.Object], as the state folder has it.
func (l *Ledger) localObject(prefix string) ([]byte, error) {
	hash := l.wholeHash(prefix)
	if hash == "" {
		return nil, fmt.Errorf("object %q: %w", prefix, fs.ErrNotExist)
	}
	if disk.Exists(l.objectPath(hash) + deltaSuffix) {
		return l.deltaObject(hash)
	}
	return l.wholeObject(hash)
}

func (l *Ledger) wholeObject(hash string) ([]byte, error) {
	data, err := os.ReadFile(l.objectPath(hash))
	if err != nil {
		return nil, err
	}
	if schema.Sum(data) != hash {
		return nil, mismatch(hash)
	}
	return data, nil
}

func mismatch(hash string) error { return fmt.Errorf("object %s does not match its hash", hash) }

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// wholeHash returns the one hash that prefix can stand for, or "".
func (l *Ledger) wholeHash(prefix string) string {
	if !isHex(prefix) || len(prefix) < minPrefixLen {
		return ""
	}
	if len(prefix) >= hashLen {
		return prefix
	}
	matches, _ := fs.Glob(os.DirFS(filepath.Join(l.Dir, objectsDir)), prefix+"*")
	if len(matches) != 1 {
		return ""
	}
	return strings.TrimSuffix(matches[0], deltaSuffix)
}
