package ledger

// This file stores the versions of the file, so that the state grows with what changed.
//
// A version is a whole object, or a delta from one that is whole. So reading one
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

// A delta lies beside the whole objects, under its text's hash and this suffix.
// Its first line gives its format and the hash of its base.
const (
	deltaSuffix = ".delta"
	deltaHeader = "baton-delta %d %s\n"
	deltaFormat = 1
)

const (
	diskBlock = 4096 // a smaller object takes as much room whole

	// Deltas grow as the text leaves their base behind. Past this share of it, it becomes the new base.
	deltaShare    = 50
	smallestLimit = 1024
)

// putVersion is [Tx.Put] for a text that is much like the object with some hash, which an event must carry.
func (tx *Tx) putVersion(kind string, text []byte, like string) (schema.Artifact, error) {
	if tx.preview || like == "" || len(text) <= diskBlock {
		return tx.Put(kind, text)
	}
	l := tx.l
	a := schema.Artifact{Kind: kind, Hash: schema.Sum(text)}
	if l.hasObject(a.Hash) {
		return a, l.keepSound(a.Hash, text)
	}
	if base, _, err := l.readDelta(like); err == nil {
		like = base
	}
	base, err := l.wholeObject(like)
	if err != nil { // a base that is damaged is no reason to lose this version too
		return tx.Put(kind, text)
	}
	steps, small := delta.Make(base, text, max(len(text)/deltaShare, smallestLimit))
	if !small {
		return tx.Put(kind, text)
	}
	data := append(fmt.Appendf(nil, deltaHeader, deltaFormat, like), steps...)
	return a, disk.WriteFile("object", l.objectPath(a.Hash)+deltaSuffix, data)
}

// readDelta returns the base and the steps of an object that is stored as a delta.
func (l *Ledger) readDelta(hash string) (base string, steps []byte, err error) {
	path := l.objectPath(hash) + deltaSuffix
	data, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	header, steps, _ := bytes.Cut(data, []byte("\n"))
	var version int
	_, err = fmt.Sscanf(string(header)+"\n", deltaHeader, &version, &base)
	switch {
	case version > deltaFormat:
		return "", nil, schema.Refuse(schema.BadInput, "upgrade baton", "%s is in format %d, and this baton reads up to %d", path, version, deltaFormat)
	case err != nil || len(base) != hashLen || !isHex(base):
		return "", nil, mismatch(hash)
	}
	return base, steps, nil
}

// deltaObject returns an object that is stored as a delta.
func (l *Ledger) deltaObject(hash string) ([]byte, error) {
	const largest = 2 * taskfile.MaxSize // a merged text may pass the limit on the file
	from, steps, err := l.readDelta(hash)
	if err != nil {
		return nil, err
	}
	base, err := l.wholeObject(from)
	if err != nil {
		return nil, fmt.Errorf("object %s is stored as a change to another: %w", hash, err)
	}
	text, err := delta.Apply(base, steps, largest)
	if err != nil || schema.Sum(text) != hash {
		return nil, mismatch(hash)
	}
	return text, nil
}

// storedObject returns the name and the content of the file that holds an object, if that is sound.
func (l *Ledger) storedObject(hash string) (name string, data []byte, err error) {
	data, err = l.Object(hash)
	if err != nil || !disk.Exists(l.objectPath(hash)+deltaSuffix) {
		return hash, data, err
	}
	data, err = os.ReadFile(l.objectPath(hash) + deltaSuffix)
	return hash + deltaSuffix, data, err
}
