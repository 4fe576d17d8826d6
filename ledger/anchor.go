package ledger

// This file checks the journal against what is known of it elsewhere.

import (
	"context"
	"os"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/taskfile"
	"baton/schema"
)

// An anchor is a place outside the journal that names one of its events.
type anchor struct {
	where string
	seq   int
	hash  string // or its start
}

func (l *Ledger) anchors(ctx context.Context) (all []anchor) {
	if l.foreign {
		return nil
	}
	if at, ok := l.fileAnchor(ctx); ok {
		all = append(all, at)
	}
	if at, ok := l.writerAnchor(); ok {
		all = append(all, at)
	}
	if at, ok := l.recordAnchor(ctx); ok {
		all = append(all, at)
	}
	return all
}

// fileAnchor is the file's closing comment. One that git brought from another
// clone is not this journal's to explain.
func (l *Ledger) fileAnchor(ctx context.Context) (anchor, bool) {
	raw, _ := disk.ReadFile(l.file(), disk.MaxData)
	doc, problem := taskfile.Parse(raw)
	if problem != nil || doc.Stamp.Seq <= 0 {
		return anchor{}, false
	}
	at := anchor{where: l.Name, seq: doc.Stamp.Seq, hash: doc.Stamp.Hash}
	shown, _ := os.ReadFile(l.shownPath())
	if len(shown) == 0 { // nothing says what baton last wrote
		return at, !l.fromGit(ctx, false)
	}
	return at, strings.HasPrefix(string(shown), schema.Sum(raw))
}

// writerAnchor is the note that the last write left.
func (l *Ledger) writerAnchor() (anchor, bool) {
	note, _ := os.ReadFile(l.headPath())
	digits, hash, _ := strings.Cut(strings.TrimSpace(string(note)), " ")
	seq, _ := strconv.Atoi(digits)
	return anchor{where: "the last writer", seq: seq, hash: hash}, len(hash) == hashLen
}

// recordAnchor is the last seal of this clone's record.
func (l *Ledger) recordAnchor(ctx context.Context) (anchor, bool) {
	ref := l.ownRecord()
	if ref == "" {
		return anchor{}, false
	}
	last := l.lastSeal(ctx, ref)
	return anchor{where: "the record in git", seq: last.seq, hash: last.head}, last.head != "" && !l.outrunByOriginal(last)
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
