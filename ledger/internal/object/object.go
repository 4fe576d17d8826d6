// Package object stores the artifacts that events carry, each in a file named by its hash.
package object

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
)

// The lengths of a SHA-256 in hex, and of the shortest prefix that may name an object.
const (
	HashLen      = 64
	minPrefixLen = 6
)

// exactKinds are the kinds of artifact that are files, and have to stay exact.
var exactKinds = []string{schema.File, schema.Saved, schema.Labels, schema.Merged}

// Stored reports whether an artifact is one of the ledger's objects.
func Stored(a schema.Artifact) bool {
	return a.Kind != schema.Commit && a.Kind != schema.Base && a.Kind != schema.Submission
}

// DirName is the directory that holds the objects, in a state directory and in a record in git.
const DirName = "objects"

// Store is the objects of one state directory.
type Store struct{ dir string }

// In returns the store in a state directory. It creates nothing.
func In(dir string) Store { return Store{dir: dir} }

// Path returns the file of an object that is stored whole.
func (s Store) Path(hash string) string { return filepath.Join(s.dir, DirName, hash) }

// repairMark is a file that exists once the object has been repaired.
func (s Store) repairMark(hash string) string { return filepath.Join(s.dir, "mended", hash) }

// WasRepaired reports whether an object was once damaged, and has been replaced.
func (s Store) WasRepaired(hash string) bool { return disk.Exists(s.repairMark(hash)) }

// Has reports whether an object has a file, damaged or not.
func (s Store) Has(hash string) bool {
	return disk.Exists(s.Path(hash)) || disk.Exists(s.Path(hash)+DeltaSuffix)
}

// Put stores an object for an event to carry. Secrets in it are masked, unless
// it is a file, which has to stay exact.
func (s Store) Put(kind string, data []byte) (schema.Artifact, error) {
	if !slices.Contains(exactKinds, kind) {
		data = []byte(schema.Mask(string(data)))
	}
	a := schema.Artifact{Kind: kind, Hash: schema.Sum(data)}
	if !s.Has(a.Hash) {
		return a, disk.WriteFile("object", s.Path(a.Hash), data)
	}
	if _, err := s.Get(a.Hash); IsDamage(err) {
		return a, s.Replace(a.Hash, "", data)
	}
	return a, nil
}

// Get returns the object whose hash starts with prefix, and checks it against its hash.
func (s Store) Get(prefix string) ([]byte, error) {
	hash := s.Resolve(prefix)
	if hash == "" {
		return nil, fmt.Errorf("object %q: %w", prefix, fs.ErrNotExist)
	}
	if disk.Exists(s.Path(hash) + DeltaSuffix) {
		return s.applyDelta(hash)
	}
	return s.readWhole(hash)
}

func (s Store) readWhole(hash string) ([]byte, error) {
	data, err := os.ReadFile(s.Path(hash))
	if err != nil {
		return nil, err
	}
	if schema.Sum(data) != hash {
		return nil, mismatch(hash)
	}
	return data, nil
}

func mismatch(hash string) error { return fmt.Errorf("object %s does not match its hash", hash) }

// IsHex reports whether s has only lower-case hexadecimal digits.
func IsHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// Resolve returns the one hash that prefix can stand for, or "".
func (s Store) Resolve(prefix string) string {
	if !IsHex(prefix) || len(prefix) < minPrefixLen {
		return ""
	}
	if len(prefix) >= HashLen {
		return prefix
	}
	matches, _ := fs.Glob(os.DirFS(filepath.Join(s.dir, DirName)), prefix+"*") // the pattern is valid, since prefix is hexadecimal
	if len(matches) != 1 {
		return ""
	}
	return strings.TrimSuffix(matches[0], DeltaSuffix)
}

// Replace overwrites a damaged object. suffix is [DeltaSuffix] if data is a delta.
func (s Store) Replace(hash, suffix string, data []byte) error {
	if err := disk.WriteFile("object", s.Path(hash)+suffix, data); err != nil {
		return err
	}
	if suffix == "" {
		_ = os.Remove(s.Path(hash) + DeltaSuffix) // usually there is no delta
	}
	disk.Note(s.repairMark(hash), "")
	return nil
}

// IsDamage reports whether an object could not be read through a fault of its own, and not for being of a newer format.
func IsDamage(err error) bool { return err != nil && schema.Code(err) == "" }
