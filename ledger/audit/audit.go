// Package audit checks a ledger's journal against the rules, the objects, the task file and git. It changes nothing.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"baton/ledger"
	"baton/ledger/archive"
	"baton/ledger/git"
	"baton/ledger/internal/object"
	"baton/ledger/journal"
	"baton/schema"
)

// Audit is what [Verify] found.
type Audit struct {
	Events  int              `json:"events"`
	Objects int              `json:"objects"`
	Landed  int              `json:"landed"`
	Faults  []journal.Damage `json:"faults"`           // the earliest first
	Doubts  []string         `json:"doubts,omitempty"` // what a crash could explain as well as tampering
	Lost    []string         `json:"lost,omitempty"`   // each completed task whose work is gone from its branch, in words
	Signed  []Signature      `json:"signed,omitempty"`

	l         *ledger.Ledger
	board     *schema.Board
	store     object.Store
	objects   map[string]bool   // those checked so far
	commits   map[string]int    // to the first event that names each
	approvals map[string]bool   // the hashes of the approving events
	landings  map[string]string // commit to task, or to "" if it landed elsewhere and was imported
	grades    gradeAudit
	sealed    archive.Seal // the latest
}

// Fault adds a finding about the event seq, or about none if that is 0.
func (a *Audit) Fault(seq int, format string, args ...any) {
	const enough = 50
	if len(a.Faults) < enough {
		a.Faults = append(a.Faults, journal.Damage{Seq: seq, What: fmt.Sprintf(format, args...)})
	}
}

// Verify replays the journal through [schema.Decide], and checks it against the
// objects, tasks.md and git. It calls each with every event, and changes nothing.
// others are the ledger's other records, whose commits are not this one's to explain.
func Verify(ctx context.Context, l *ledger.Ledger, others []*ledger.Ledger, each func(*Audit, schema.Event)) (*Audit, error) {
	a := newAudit(l)
	if !l.Started() {
		a.faultNoJournal()
		return a, nil
	}
	// What points into the journal is read first, since a team may be adding to both.
	a.sealed = l.Archive.LastSeal(ctx)
	anchors := a.anchors(ctx)
	a.checkSignature(ctx)
	landed := l.Landed(ctx, git.Range{Globs: []string{"refs/heads/", archive.PinRefs, git.LoosePins}})
	err := l.Journal.Replay(func(e schema.Event) {
		a.replay(e)
		a.checkArtifacts(ctx, e)
		a.tally(e)
		a.checkGrade(e)
		each(a, e)
		a.checkAnchors(e, anchors)
	})
	if damage, ok := errors.AsType[*journal.Damage](err); ok {
		a.Faults = append(a.Faults, *damage)
		return a, nil
	}
	if err != nil {
		return nil, err
	}
	a.checkTail(anchors)
	a.checkCommits(ctx)
	a.checkLosses(ctx)
	a.checkGradedTrees(ctx)
	a.checkGradeTrailers(landed)
	a.checkTrailers(landed, others)
	slices.SortStableFunc(a.Faults, func(x, y journal.Damage) int { return x.Seq - y.Seq })
	return a, nil
}

func (a *Audit) faultNoJournal() {
	if a.l.Archive.Unreadable != nil {
		a.Fault(0, "the record in %s cannot be read; fetch it again: %v", a.l.Archive.FetchedAs, a.l.Archive.Unreadable)
		return
	}
	const remedy = "in a clone, run: git fetch origin 'refs/baton/*:refs/baton/*'"
	a.Fault(0, "%s has no journal, so there is nothing to vouch for it; %s", a.l.Name, remedy)
}

func newAudit(l *ledger.Ledger) *Audit {
	return &Audit{
		Faults:    []journal.Damage{},
		l:         l,
		store:     object.In(l.Dir),
		board:     &schema.Board{},
		objects:   map[string]bool{},
		commits:   map[string]int{},
		approvals: map[string]bool{},
		landings:  map[string]string{},
		grades:    gradeAudit{runs: map[int]checkRun{}, landed: map[string]graded{}},
	}
}

// replay applies e if the rules would decide it just so.
func (a *Audit) replay(e schema.Event) {
	again, err := schema.Decide(a.board, e)
	switch {
	case err != nil:
		a.Fault(e.Seq, "it breaks a rule: %v", err)
	case again.From != e.From || again.To != e.To:
		a.Fault(e.Seq, "it takes %s from %q to %q, where the rules give %q to %q", e.Task, e.From, e.To, again.From, again.To)
	default:
		a.board.Apply(e)
	}
}

// tally counts e, and notes an approval or a landing for checkTrailers.
func (a *Audit) tally(e schema.Event) {
	a.Events = e.Seq
	switch commit := schema.Find(e.Artifacts, schema.Commit).Hash; {
	case e.Kind == schema.Approve:
		a.approvals[e.Hash] = true
	case e.Kind == schema.Land && commit != "":
		a.Landed++
		a.landings[commit] = e.Task
	case e.Kind == schema.Imported && commit != "":
		a.landings[commit] = ""
	}
}

// checkTrailers checks that each landed commit names an approval on record.
func (a *Audit) checkTrailers(landed []git.Landed, others []*ledger.Ledger) {
	approved := map[string]bool{} // the tasks of which some commit names an approval of this journal
	for _, c := range landed {
		if a.approvals[c.Approval] {
			approved[c.Task] = true
		}
	}
	for _, c := range landed {
		task, named := a.landings[c.Commit]
		imported := named && task == ""
		if a.approvals[c.Approval] || imported {
			continue
		}
		// Work that was landed in another clone has no part in this journal.
		t := a.board.Task(c.Task)
		ours := named || (t != nil && !approved[t.ID] && looksLikeLanding(c, t))
		if !ours || approvedIn(others, c.Approval) {
			continue
		}
		seq := 0
		if t != nil {
			seq = t.Last
		}
		const fault = "commit %.7s landed %s on an approval that the journal does not have, so the chain was recomputed at or before it"
		a.Fault(seq, fault, c.Commit, c.Task)
	}
}

// looksLikeLanding reports whether t landed here, by a commit that has the title of c.
func looksLikeLanding(c git.Landed, t *schema.Task) bool {
	landedHere := t.State == schema.Completed && t.Landing != "" && !t.Imported
	return landedHere && c.Title == git.Title(t.Title)
}

// approvedIn reports whether one of the records has an approval with that hash.
func approvedIn(records []*ledger.Ledger, hash string) bool {
	return slices.ContainsFunc(records, func(record *ledger.Ledger) bool {
		for e := range record.Journal.Scan(0, journal.Unbounded, journal.HashNeedle(hash)) {
			return e.Kind == schema.Approve
		}
		return false
	})
}
