package ledger

// This file reads tasks.md, and knows the present text.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/ledger/taskfile"
	"baton/schema"
)

const (
	patience  = 500 * time.Millisecond // how long to wait for an editor that is in the middle of a save
	renameGap = 20 * time.Millisecond  // how long the file may be missing in such a save
	readLimit = taskfile.MaxSize + 1   // enough to tell that a file is too large
)

func readFile(path string) ([]byte, error) { return disk.ReadQuiet(path, readLimit, patience) }

func (l *Ledger) missing() error {
	if l.Started() {
		const remedy = "put it back, name it with --file if you have renamed it, or run baton init to write it again from the journal"
		return schema.Refuse(schema.BadInput, remedy, "%s is missing or empty", l.Name)
	}
	return l.absent()
}

// at returns a problem in the file as a refusal.
func (l *Ledger) at(p *taskfile.Problem) error {
	return Finding{File: l.Name, Line: p.Line, What: p.What, Fix: p.Fix}.Refuse()
}

// hold leaves the file alone, and lets the journal carry on if there is one.
func (tx *Tx) hold(why error) error {
	if tx.Board.Seq == 0 {
		return why
	}
	tx.leave = true
	tx.problem = why
	return nil
}

// shownPath holds the hash of the file that baton last wrote, and the event that it shows.
func (l *Ledger) shownPath() string { return filepath.Join(l.Dir, "cache", "shown") }

// load reads the file, and folds it in unless it is what baton last wrote.
func (tx *Tx) load() error {
	l := tx.l
	if err := l.wrongName(); err != nil && len(tx.Board.Tasks) == 0 { // an earlier version began a journal for any file
		return err
	}
	if err := tx.vetUnit(); err != nil {
		return err
	}
	started := tx.Board.Seq > 0
	raw, err := readFile(l.file())
	if errors.Is(err, fs.ErrNotExist) && started {
		time.Sleep(renameGap)
		raw, err = readFile(l.file())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return tx.hold(l.missing())
	}
	if err != nil {
		return tx.hold(schema.Refuse(schema.BadInput, "baton leaves it alone until it can", "cannot read %s: %v", l.Name, err))
	}
	tx.raw = raw
	tx.sum = schema.Sum(raw)
	tx.shows = tx.shownBy(tx.sum)
	if op := l.gitBusy(); op != "" && started {
		return tx.hold(fmt.Errorf("git is in the middle of %s, so %s is left alone until that ends", op, l.Name))
	}
	if tx.shows > 0 {
		return nil
	}
	return tx.fold(raw, true)
}

// shownBy returns the event that the file with that hash shows, if it is the one that baton last wrote; else 0.
func (tx *Tx) shownBy(sum string) int {
	note, _ := os.ReadFile(tx.l.shownPath())
	digits, ours := strings.CutPrefix(string(note), sum+" ")
	if !ours {
		return 0
	}
	seq, _ := strconv.Atoi(strings.TrimSpace(digits))
	if seq > tx.Board.Seq {
		return 0
	}
	return seq
}

// fileHasEverySave reports whether baton wrote the file, and has taken in no save since.
func (tx *Tx) fileHasEverySave() bool { return tx.shows > 0 && tx.shows >= tx.Board.SavedAt }

// text returns the present text: the file if it has everything, else the last merged save.
func (tx *Tx) text() (doc *taskfile.Doc, err error) {
	switch {
	case tx.doc != nil:
	case tx.fileHasEverySave():
		tx.doc, err = tx.parse(tx.raw, tx.Board)
	default:
		tx.doc, err = tx.textOf(tx.Board)
	}
	return tx.doc, err
}

// present returns the file as baton would write it now.
func (tx *Tx) present() (*taskfile.Doc, error) {
	doc, err := tx.text()
	if err != nil {
		return nil, err
	}
	return tx.parse(doc.Render(tx.Board), tx.Board)
}

// excerpt returns enough of the present text to show this write's changes, and the task id.
func (tx *Tx) excerpt(id string) (*taskfile.Doc, error) {
	if tx.doc != nil {
		return tx.doc, nil
	}
	upToDate := tx.shows == tx.began.Shown && tx.fileHasEverySave()
	if !upToDate {
		return tx.text()
	}
	ids := taskfile.Changed(tx.began, tx.Board)
	if id != "" {
		ids[id] = true
	}
	if tx.part != nil && tx.part.Covers(ids) {
		return tx.part, nil
	}
	doc := tx.reading().Excerpt(tx.raw, ids)
	if doc == nil {
		return tx.text()
	}
	found := doc.Bind(tx.Board).ByID()
	for id := range ids {
		if t := tx.began.Task(id); t != nil && found[t.ID] == nil { // its id does not open its text
			return tx.text()
		}
	}
	tx.part = doc
	return doc, nil
}

// textOf returns the last merged save that b knows.
func (tx *Tx) textOf(b *schema.Board) (*taskfile.Doc, error) {
	if b.Text == "" {
		return tx.parse(nil, b)
	}
	text, err := tx.object(b.Text)
	if err != nil {
		return tx.withoutText(b, err)
	}
	return tx.parse(text, b)
}

// parse reads a text that baton made for b.
func (tx *Tx) parse(text []byte, b *schema.Board) (*taskfile.Doc, error) {
	doc, problem := tx.reading().ParseOwn(text)
	if problem != nil {
		return nil, tx.l.at(problem)
	}
	return doc.Bind(b), nil
}
