package audit

// This file checks the journal against what is known of it elsewhere.

import (
	"context"
	"strings"

	"baton/schema"
)

// An anchor is a place outside the journal that names one of its events.
type anchor struct {
	where string
	seq   int
	hash  string // or its start
}

// anchors returns the task file's closing comment, the last writer's note and the last seal, where those exist.
func (a *Audit) anchors(ctx context.Context) (all []anchor) {
	l := a.l
	if l.Archive.Fetched() {
		return nil
	}
	if stamp, ok := l.FileStamp(ctx); ok {
		all = append(all, anchor{where: l.Name, seq: stamp.Seq, hash: stamp.Hash})
	}
	if seq, hash, ok := l.Journal.LastWritten(); ok {
		all = append(all, anchor{where: "the last writer", seq: seq, hash: hash})
	}
	if a.sealed.Head != "" && !l.Archive.BehindOriginal(a.sealed) {
		all = append(all, anchor{where: "the record in git", seq: a.sealed.Seq, hash: a.sealed.Head})
	}
	return all
}

// checkAnchors checks that each anchor which names e knows it by its hash.
func (a *Audit) checkAnchors(e schema.Event, anchors []anchor) {
	for _, at := range anchors {
		if at.seq == e.Seq && !strings.HasPrefix(e.Hash, at.hash) {
			a.Fault(e.Seq, "%s knows it by another hash, so the chain was recomputed at or before it", at.where)
		}
	}
}

// checkTail checks that no anchor names an event past the journal's end.
func (a *Audit) checkTail(anchors []anchor) {
	for _, at := range anchors {
		if at.seq > a.Events {
			a.Fault(a.Events+1, "the journal ends before it, though %s has seen event %d: its tail was cut", at.where, at.seq)
		}
	}
}
