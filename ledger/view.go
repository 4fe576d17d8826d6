package ledger

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/internal/taskfile"
	"baton/schema"
)

// View is the ledger as a reader sees it: with any hand edit folded in, and
// nothing stored.
type View struct {
	*schema.Board

	// Problem says why the file could not be taken into account, if so.
	Problem error

	l   *Ledger
	raw []byte
	doc *taskfile.Doc // of the file as it is
}

// Read returns the ledger's present state. It never writes tasks.md.
func (l *Ledger) Read() (*View, error) {
	if err := l.restore(); err != nil {
		return nil, err
	}
	unlock, err := l.lock(true)
	if err != nil {
		return nil, err
	}
	defer unlock()
	tx := &Tx{l: l, Board: l.board.Clone(), preview: true, objects: map[string][]byte{}}
	if err := tx.load(); err != nil {
		return nil, err
	}
	l.warn(tx.problem)
	return &View{Board: tx.Board, Problem: tx.problem, l: l, raw: tx.raw, doc: tx.theirs}, nil
}

func (v *View) file() *taskfile.Doc {
	if v.doc == nil {
		doc, problem := taskfile.Parse(v.raw)
		if problem != nil {
			doc, _ = taskfile.Parse(nil)
		}
		v.doc = doc.Bind(v.Board)
	}
	return v.doc
}

// Lines maps each task in the file to its line.
func (v *View) Lines() map[string]int {
	lines := make(map[string]int, len(v.Tasks))
	for _, it := range v.file().Items {
		lines[it.ID] = it.Line
	}
	return lines
}

// Unlisted returns a refusal if the file keeps its tasks as headings, table
// rows or bullets with no box, so that an empty board does not mean "all done".
func (v *View) Unlisted() error {
	if len(v.Tasks) > bytes.Count(v.raw, []byte("# "))+bytes.Count(v.raw, []byte("|")) { // too few to outnumber them
		return nil
	}
	if p := v.file().Unlisted(); p != nil {
		return v.l.at(p)
	}
	return nil
}

// Finding is something wrong at a place in a file, and how to fix it.
type Finding = schema.Finding

// Lint lists the problems in the file, given the roles and members there are.
func (v *View) Lint(roles, members []string) (findings []Finding) {
	doc, cycles := v.file(), v.Cycles()
	for _, p := range doc.Lint() {
		findings = append(findings, Finding{File: v.l.Name, Line: p.Line, What: p.What, Fix: p.Fix})
	}
	for _, it := range doc.Items {
		t := v.Task(it.ID)
		if t == nil || v.State(t).Ended() {
			continue
		}
		report := func(key string, fatal bool, fix, format string, args ...any) {
			findings = append(findings, Finding{File: v.l.Name, Line: doc.LineOf(it, key), What: t.ID + " " + fmt.Sprintf(format, args...), Fix: fix, Fatal: fatal})
		}
		for _, id := range t.After {
			if u := v.Task(id); u == nil {
				report("after", false, schema.Suggest(id, v.IDs()), "comes after %q, which is no task", id)
			} else if v.State(u) == schema.Cancelled {
				report("after", false, "reopen that, or take it out of after", "comes after %s, which is cancelled", u.ID)
			}
		}
		if loop := cycles[t.ID]; loop != "" && len(t.After) > 0 {
			report("after", false, "take one of these out of after", "waits for itself: %s", loop)
		}
		if t.Role != "" && !slices.Contains(roles, t.Role) {
			report("role", true, schema.Suggest(t.Role, roles), "is for the role %q, which does not exist", t.Role)
		}
		if t.For != "" && !slices.Contains(members, t.For) {
			report("for", false, schema.Suggest(t.For, members), "is for %q, who is not a member yet", t.For)
		}
		for _, name := range t.Review {
			approvers := append([]string{schema.Human, schema.Checks}, roles...)
			if _, err := strconv.Atoi(name); err != nil && !slices.Contains(approvers, name) {
				report("review", true, schema.Suggest(name, approvers), "is to be reviewed by %q, which is no role", name)
			} else if name == schema.Checks && len(t.Checks) == 0 && !v.Group(t) {
				report("review", true, "add a check, or name a reviewer", "is to be reviewed by its checks, and has none")
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	return findings
}

// OrderRead says in words how the order of the file was understood.
func (v *View) OrderRead() string {
	count := func(has func(*schema.Task) bool) (n int) {
		for _, t := range v.Tasks {
			if !t.Archived && has(t) {
				n++
			}
		}
		return n
	}
	var parts []string
	for _, kind := range []struct {
		text string
		has  func(*schema.Task) bool
	}{
		{"independent", func(t *schema.Task) bool { return !t.Numbered && t.Wave == 0 && len(t.After) == 0 }},
		{"in a numbered plan that runs top to bottom", func(t *schema.Task) bool { return t.Numbered && t.Wave == 0 && len(t.After) == 0 }},
		{"of those marked [P] to run side by side", func(t *schema.Task) bool { return t.Numbered && t.Step != "" && len(t.After) == 0 }},
		{"in waves", func(t *schema.Task) bool { return t.Wave > 0 }},
		{"after tasks that they name", func(t *schema.Task) bool { return len(t.After) > 0 }},
		{"optional, and left out without --optional", v.LeftOut},
	} {
		if n := count(kind.has); n > 0 {
			parts = append(parts, strconv.Itoa(n)+" "+kind.text)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no tasks")
}

// Decode returns the text of a settings file, in any encoding that tasks.md may have.
func Decode(raw []byte) (string, *Finding) {
	text, _, finding := disk.Decode(raw)
	return text, finding
}

// Line returns the line of a task in the file, or 0.
func (l *Ledger) Line(id string) int {
	// Most ids open their task's text and nothing else, which saves parsing the file.
	raw, _ := os.ReadFile(l.file())
	if opening := []byte("] " + id + " "); bytes.Count(raw, opening) == 1 {
		return 1 + bytes.Count(raw[:bytes.Index(raw, opening)], []byte("\n"))
	}
	view, err := l.Read()
	if err != nil {
		return 0
	}
	return view.Lines()[id]
}
