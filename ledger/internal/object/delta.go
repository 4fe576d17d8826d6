package object

// This file stores the versions of the task file, so that the store grows only by what changed.
//
// A version is a whole object, or a delta from a whole object. So reading a version
// takes two files at most, and a damaged delta costs no other version.

import (
	"bytes"
	"fmt"
	"os"

	"baton/ledger/disk"
	"baton/ledger/internal/delta"
	"baton/ledger/taskfile"
	"baton/schema"
)

// DeltaSuffix ends the name of a delta. A delta lies beside the whole objects, under its text's hash.
// Its first line gives its format and the hash of its base.
const (
	DeltaSuffix = ".delta"
	deltaHeader = "baton-delta %d %s\n"
	deltaFormat = 1
)

const (
	diskBlock = 4096 // a smaller object takes as much room whole

	// Deltas grow as the text leaves their base behind. Once a delta passes a fiftieth of the text, the text becomes the new base.
	deltaShare    = 50
	smallestLimit = 1024
)

// PutVersion is [Store.Put] for a text that is much like the object with the hash like. Some event must carry that object.
func (s Store) PutVersion(kind string, text []byte, like string) (schema.Artifact, error) {
	a := schema.Artifact{Kind: kind, Hash: schema.Sum(text)}
	if like == "" || len(text) <= diskBlock || s.Has(a.Hash) {
		return s.Put(kind, text)
	}
	if base, _, err := s.readDelta(like); err == nil {
		like = base
	}
	base, err := s.readWhole(like)
	if err != nil { // a base that is damaged is no reason to lose this version too
		return s.Put(kind, text)
	}
	steps, small := delta.Make(base, text, max(len(text)/deltaShare, smallestLimit))
	if !small {
		return s.Put(kind, text)
	}
	data := append(fmt.Appendf(nil, deltaHeader, deltaFormat, like), steps...)
	return a, disk.WriteFile("object", s.Path(a.Hash)+DeltaSuffix, data)
}

// readDelta returns the base and the steps of an object that is stored as a delta.
func (s Store) readDelta(hash string) (base string, steps []byte, err error) {
	path := s.Path(hash) + DeltaSuffix
	data, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	header, steps, _ := bytes.Cut(data, []byte("\n"))
	var version int
	_, err = fmt.Sscanf(string(header)+"\n", deltaHeader, &version, &base)
	switch {
	case version > deltaFormat:
		return "", nil, disk.TooNew(path, version, deltaFormat)
	case err != nil || len(base) != HashLen || !IsHex(base):
		return "", nil, mismatch(hash)
	}
	return base, steps, nil
}

// applyDelta returns an object that is stored as a delta.
func (s Store) applyDelta(hash string) ([]byte, error) {
	const largest = 2 * taskfile.MaxSize // a merged text may pass the limit on the file
	from, steps, err := s.readDelta(hash)
	if err != nil {
		return nil, err
	}
	base, err := s.readWhole(from)
	if err != nil {
		return nil, fmt.Errorf("object %s is stored as a change to another: %w", hash, err)
	}
	text, err := delta.Apply(base, steps, largest)
	if err != nil || schema.Sum(text) != hash {
		return nil, mismatch(hash)
	}
	return text, nil
}

// File returns the name and the content of the file that holds an object, given the object's text.
func (s Store) File(hash string, text []byte) (name string, data []byte, err error) {
	if !disk.Exists(s.Path(hash) + DeltaSuffix) {
		return hash, text, nil
	}
	data, err = os.ReadFile(s.Path(hash) + DeltaSuffix)
	return hash + DeltaSuffix, data, err
}

// DamagedBase returns the hash of the object that a delta is based on, if that object is damaged; else "".
func (s Store) DamagedBase(hash string) string {
	base, _, err := s.readDelta(hash)
	if err != nil {
		return ""
	}
	if _, err := s.readWhole(base); err == nil {
		return ""
	}
	return base
}
