package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/schema"
)

// Audit is what [Ledger.Verify] found.
type Audit struct {
	Events  int         `json:"events"`
	Objects int         `json:"objects"`
	Landed  int         `json:"landed"`
	Faults  []Damage    `json:"faults"`           // the earliest first
	Doubts  []string    `json:"doubts,omitempty"` // what a crash could explain as well as tampering
	Lost    []string    `json:"lost,omitempty"`   // each completed task whose work is gone from its branch, in words
	Signed  []Signature `json:"signed,omitempty"`

	l         *Ledger
	board     *schema.Board
	objects   map[string]bool   // those checked so far
	commits   map[string]int    // to the first event that names each
	approvals map[string]bool   // the hashes of the approving events
	landings  map[string]string // commit to task, or to "" if it landed elsewhere and was imported
	grades    gradeAudit
	sealed    seal // the latest
}

// Fault adds a finding about the event seq, or about none if that is 0.
func (a *Audit) Fault(seq int, format string, args ...any) {
	const enough = 50
	if len(a.Faults) < enough {
		a.Faults = append(a.Faults, Damage{Seq: seq, What: fmt.Sprintf(format, args...)})
	}
}

// Verify replays the journal through [schema.Decide], and checks it against the
// objects, tasks.md and git. It calls each with every event, and changes nothing.
// others are the ledger's other records, whose commits are not this one's to explain.
func (l *Ledger) Verify(ctx context.Context, others []*Ledger, each func(*Audit, schema.Event)) (*Audit, error) {
	a := newAudit(l)
	if !l.Started() {
		a.faultNoJournal()
		return a, nil
	}
	// What points into the journal is read first, since a team may be adding to both.
	anchors := l.anchors(ctx)
	a.checkSignature(ctx)
	landed := l.landedIn(ctx, "--branches", "--glob="+pinRefs, "--glob="+git.LoosePins)
	err := l.writes(0, 0, "", func(events []schema.Event, _ int64) bool {
		for _, e := range events {
			a.replay(e)
			a.checkArtifacts(ctx, e)
			a.tally(e)
			a.checkGrade(e)
			each(a, e)
			a.checkAnchors(e, anchors)
		}
		return true
	})
	if damage, ok := errors.AsType[*Damage](err); ok {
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
	slices.SortStableFunc(a.Faults, func(x, y Damage) int { return x.Seq - y.Seq })
	return a, nil
}

func (a *Audit) faultNoJournal() {
	if a.l.unreadable != nil {
		a.Fault(0, "the record in %s cannot be read; fetch it again: %v", a.l.fetchedAs, a.l.unreadable)
		return
	}
	const remedy = "in a clone, run: git fetch origin 'refs/baton/*:refs/baton/*'"
	a.Fault(0, "%s has no journal, so there is nothing to vouch for it; %s", a.l.Name, remedy)
}

func newAudit(l *Ledger) *Audit {
	return &Audit{
		Faults:    []Damage{},
		l:         l,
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

// checkArtifacts checks the objects that e is the first to carry, and notes its commits for checkCommits.
// Another clone's record has to hold a change only once that has landed.
func (a *Audit) checkArtifacts(ctx context.Context, e schema.Event) {
	for _, artifact := range e.Artifacts {
		local := !stored(artifact) && !landsCommit(e) || isWork(artifact) && !a.l.hasObject(artifact.Hash)
		if !local || !a.l.foreign {
			a.checkArtifact(ctx, e.Seq, artifact)
		}
	}
	if t := a.board.Task(e.Task); t != nil && e.Kind == schema.Land {
		for _, artifact := range t.Artifacts {
			if artifact.Kind != schema.File { // one with a secret in it never travels
				a.checkArtifact(ctx, e.Seq, artifact)
			}
		}
	}
}

func (a *Audit) checkArtifact(ctx context.Context, seq int, artifact schema.Artifact) {
	seen := a.objects[artifact.Hash] || a.commits[artifact.Hash] > 0
	switch {
	case seen || artifact.Kind == schema.Submission:
	case stored(artifact):
		a.objects[artifact.Hash] = true
		a.Objects++
		a.checkObject(ctx, seq, artifact)
	default:
		a.commits[artifact.Hash] = seq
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

// checkCommits checks that git has every commit that an event names.
func (a *Audit) checkCommits(ctx context.Context) {
	if a.l.Repo == nil || len(a.commits) == 0 {
		return
	}
	var ids strings.Builder
	for id := range a.commits {
		ids.WriteString(schema.Line(id, hashLen) + "\n")
	}
	out, err := a.l.Repo.Pipe(ctx, ids.String(), "cat-file", "--batch-check")
	if err != nil {
		a.Fault(0, "the commits could not be checked: %v", err)
	}
	for line := range strings.Lines(out) {
		if id, ok := strings.CutSuffix(line, " missing\n"); ok {
			a.Fault(a.commits[id], "its commit %.7s is not in the repository", id)
		}
	}
}

// checkTrailers checks that each landed commit names an approval on record.
func (a *Audit) checkTrailers(landed []git.Landed, others []*Ledger) {
	vouched := map[string]bool{} // the tasks of which some commit names an approval of this journal
	for _, c := range landed {
		if a.approvals[c.Approval] {
			vouched[c.Task] = true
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
		ours := named || (t != nil && !vouched[t.ID] && looksLikeLanding(c, t))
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
func approvedIn(records []*Ledger, hash string) bool {
	return slices.ContainsFunc(records, func(record *Ledger) bool {
		for e := range record.events(0, unbounded, []string{hashKey + hash}) {
			return e.Kind == schema.Approve
		}
		return false
	})
}
