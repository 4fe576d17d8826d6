package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/git"
	"baton/ledger/internal/taskfile"
	"baton/schema"
)

// Audit is what [Ledger.Verify] found.
type Audit struct {
	Events  int      `json:"events"`
	Objects int      `json:"objects"`
	Landed  int      `json:"landed"`
	Faults  []Damage `json:"faults"`           // the earliest first
	Doubts  []string `json:"doubts,omitempty"` // what a crash could explain as well as tampering

	l         *Ledger
	board     *schema.Board
	objects   map[string]bool
	commits   map[string]int // to the first event that names each
	approvals map[string]bool
	landings  map[string]string // commit to task
}

// Fault adds a finding about the event seq, or about none if that is 0.
func (a *Audit) Fault(seq int, format string, args ...any) {
	const enough = 50
	if len(a.Faults) < enough {
		a.Faults = append(a.Faults, Damage{seq, fmt.Sprintf(format, args...)})
	}
}

// Verify replays the journal through [schema.Decide], and checks it against the
// objects, tasks.md and git. It calls each with every event, and changes nothing.
// others are the ledger's other records, whose commits are not this one's to explain.
func (l *Ledger) Verify(others []*Ledger, each func(*Audit, schema.Event)) (*Audit, error) {
	a := &Audit{
		Faults: []Damage{}, l: l, board: &schema.Board{},
		objects: map[string]bool{}, commits: map[string]int{}, approvals: map[string]bool{}, landings: map[string]string{},
	}
	if !l.Started() {
		a.Fault(0, "%s has no journal, so there is nothing to vouch for it; in a clone, run: git fetch origin 'refs/baton/*:refs/baton/*'", l.Name)
		return a, nil
	}
	// What points into the journal is read first, since a team may be adding to both.
	anchors, landed := l.anchors(), l.landedIn("--branches", "--glob=refs/baton/pins")
	err := l.writes(0, 0, "", func(events []schema.Event, _ int64) bool {
		for _, e := range events {
			a.replay(e)
			each(a, e)
			for _, at := range anchors {
				if at.seq == e.Seq && !strings.HasPrefix(e.Hash, at.hash) {
					a.Fault(e.Seq, "%s knows it by another hash, so the chain was recomputed at or before it", at.where)
				}
			}
		}
		return true
	})
	if damage, ok := errors.AsType[*Damage](err); ok {
		a.Faults = append(a.Faults, *damage)
		return a, nil
	} else if err != nil {
		return nil, err
	}
	for _, at := range anchors {
		if at.seq > a.Events {
			a.Fault(a.Events+1, "the journal ends before it, though %s has seen event %d: its tail was cut", at.where, at.seq)
		}
	}
	a.checkCommits()
	a.checkTrailers(landed, others)
	slices.SortStableFunc(a.Faults, func(x, y Damage) int { return x.Seq - y.Seq })
	return a, nil
}

func (a *Audit) replay(e schema.Event) {
	a.Events = e.Seq
	if again, err := schema.Decide(a.board, e); err != nil {
		a.Fault(e.Seq, "it breaks a rule: %v", err)
	} else if again.From != e.From || again.To != e.To {
		a.Fault(e.Seq, "it takes %s from %q to %q, where the rules give %q to %q", e.Task, e.From, e.To, again.From, again.To)
	} else {
		a.board.Apply(e)
	}
	for _, artifact := range e.Artifacts {
		switch {
		case artifact.Kind == schema.Submission, a.objects[artifact.Hash], a.commits[artifact.Hash] > 0:
		case !stored(artifact):
			a.commits[artifact.Hash] = e.Seq
		default:
			a.objects[artifact.Hash] = true
			a.Objects++
			// A transcript is not in a record unless the team shares them.
			if _, err := a.l.Object(artifact.Hash); err != nil && (artifact.Kind != schema.Transcript || !errors.Is(err, fs.ErrNotExist)) {
				a.Fault(e.Seq, "its %s is missing or changed: %v", artifact.Kind, err)
			}
		}
	}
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

// An anchor is a place outside the journal that names one of its events.
type anchor struct {
	where, hash string
	seq         int
}

func (l *Ledger) anchors() (all []anchor) {
	if l.foreign {
		return nil
	}
	// A comment that git brought from another clone is not this journal's to explain.
	raw, _ := os.ReadFile(l.file())
	if doc, problem := taskfile.Parse(raw); problem == nil && doc.Stamp.Seq > 0 {
		shown, _ := os.ReadFile(l.shownPath())
		if strings.HasPrefix(string(shown), schema.Sum(raw)) || len(shown) == 0 && !l.fromGit(false) {
			all = append(all, anchor{l.Name, doc.Stamp.Hash, doc.Stamp.Seq})
		}
	}
	if last, _ := os.ReadFile(l.headPath()); len(last) > 0 {
		if digits, hash, ok := strings.Cut(strings.TrimSpace(string(last)), " "); ok && len(hash) == 64 {
			seq, _ := strconv.Atoi(digits)
			all = append(all, anchor{"the last writer", hash, seq})
		}
	}
	if l.Repo != nil && l.cloneID(false) != "" {
		body, _ := l.Repo.Run("for-each-ref", "--format=%(contents:body)", l.records()+l.cloneID(false))
		if words := strings.Fields(body); len(words) >= 4 {
			seq, _ := strconv.Atoi(words[len(words)-3])
			all = append(all, anchor{"the record in git", words[len(words)-1], seq})
		}
	}
	return all
}

func (a *Audit) checkCommits() {
	if a.l.Repo == nil || len(a.commits) == 0 {
		return
	}
	var ids strings.Builder
	for id := range a.commits {
		ids.WriteString(schema.Line(id, 64) + "\n")
	}
	out, err := a.l.Repo.Pipe(ids.String(), "cat-file", "--batch-check")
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
	vouched := map[string]bool{}
	for _, c := range landed {
		vouched[c.Task] = vouched[c.Task] || a.approvals[c.Approval]
	}
	for _, c := range landed {
		task, ours := a.landings[c.Commit]
		if a.approvals[c.Approval] || ours && task == "" {
			continue
		}
		known := slices.ContainsFunc(others, func(other *Ledger) bool {
			for e := range other.events(0, 1<<62, []string{hashKey + c.Approval}) {
				return e.Kind == schema.Approve
			}
			return false
		})
		// Work that was landed in another clone has no part in this journal.
		t := a.board.Task(c.Task)
		if !known && (ours || t != nil && !vouched[t.ID] && t.Landing != "" && !t.Imported && t.State == schema.Completed && c.Subject == Subject(t.ID, t.Title)) {
			seq := 0
			if t != nil {
				seq = t.Last
			}
			a.Fault(seq, "commit %.7s landed %s on an approval that the journal does not have, so the chain was recomputed at or before it", c.Commit, c.Task)
		}
	}
}
