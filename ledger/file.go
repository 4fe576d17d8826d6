package ledger

// This file reads and replaces tasks.md itself.

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/ledger/internal/taskfile"
	"baton/schema"
)

// patience is how long to wait for an editor that is in the middle of a save.
const patience = 500 * time.Millisecond

func readFile(path string) ([]byte, error) { return disk.ReadQuiet(path, taskfile.MaxSize+1, patience) }

func (l *Ledger) missing() error {
	if l.Started() {
		return schema.Refuse(schema.BadInput, "put it back, or run baton init to write it again from the journal", "%s is missing or empty", l.Name)
	}
	return schema.Refuse(schema.BadInput, `write one with a line such as "- [ ] Fix the login bug", run baton init, or name one with --file`, "there is no ledger at %s", l.Path)
}

func (l *Ledger) at(p *taskfile.Problem) error {
	return Finding{File: l.Name, Line: p.Line, What: p.What, Fix: p.Fix}.Refuse()
}

// hold leaves the file alone, and lets the journal carry on if there is one.
func (tx *Tx) hold(why error) error {
	if tx.Board.Seq == 0 {
		return why
	}
	tx.leave, tx.problem = true, why
	return nil
}

func (l *Ledger) shownPath() string { return filepath.Join(l.Dir, "cache", "shown") }

// load reads the file, and folds it in unless it is what baton last wrote.
func (tx *Tx) load() error {
	l := tx.l
	raw, err := readFile(l.file())
	if errors.Is(err, fs.ErrNotExist) && tx.Board.Seq > 0 { // as for a moment in some editors' saves
		time.Sleep(20 * time.Millisecond)
		raw, err = readFile(l.file())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return tx.hold(l.missing())
	} else if err != nil {
		return tx.hold(schema.Refuse(schema.BadInput, "baton leaves it alone until it can", "cannot read %s: %v", l.Name, err))
	}
	tx.raw, tx.sum = raw, schema.Sum(raw)
	shown, _ := os.ReadFile(l.shownPath())
	if seq, ok := strings.CutPrefix(string(shown), tx.sum+" "); ok {
		if tx.shows, _ = strconv.Atoi(strings.TrimSpace(seq)); tx.shows > tx.Board.Seq {
			tx.shows = 0
		}
	}
	if op := l.gitBusy(); op != "" && tx.Board.Seq > 0 {
		return tx.hold(fmt.Errorf("git is in the middle of %s, so %s is left alone until that ends", op, l.Name))
	}
	if tx.shows > 0 {
		return nil
	}
	return tx.fold(raw, true)
}

// text returns the present text: the file if it has everything, else the last merged save.
func (tx *Tx) text() (doc *taskfile.Doc, err error) {
	switch {
	case tx.doc != nil:
	case tx.shows > 0 && tx.shows >= tx.Board.SavedAt:
		tx.doc, err = tx.parse(tx.raw, tx.Board)
	default:
		tx.doc, err = tx.textOf(tx.Board)
	}
	return tx.doc, err
}

// excerpt returns enough of the present text to show this write's changes, and the task id.
func (tx *Tx) excerpt(id string) (*taskfile.Doc, error) {
	if tx.doc != nil || tx.shows != tx.began.Shown || tx.shows == 0 || tx.shows < tx.Board.SavedAt {
		return tx.text()
	}
	ids := taskfile.Changed(tx.began, tx.Board)
	if id != "" {
		ids[id] = true
	}
	if tx.part != nil && tx.part.Covers(ids) {
		return tx.part, nil
	}
	doc, problem := taskfile.Excerpt(tx.raw, ids)
	if problem != nil {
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

func (tx *Tx) textOf(b *schema.Board) (*taskfile.Doc, error) {
	if b.Text == "" {
		return tx.parse(nil, b)
	}
	text, err := tx.object(b.Text)
	if err != nil {
		return nil, err
	}
	return tx.parse(text, b)
}

// parse reads a text that baton made for b.
func (tx *Tx) parse(text []byte, b *schema.Board) (*taskfile.Doc, error) {
	doc, problem := taskfile.Parse(text)
	if problem != nil {
		return nil, tx.l.at(problem)
	}
	return doc.Bind(b), nil
}

// publish makes the file show the board. What it displaces may turn out to be
// a save that came in meanwhile: that is folded in, and it goes round again.
func (tx *Tx) publish() error {
	const rounds = 8 // then the next write carries on
	for range rounds {
		if tx.leave || tx.doc == nil && tx.shows == tx.Board.Shown {
			return nil
		}
		doc, err := tx.excerpt("")
		if err != nil {
			return err
		}
		out := doc.Render(tx.Board)
		if len(out) > taskfile.MaxSize {
			return errors.New("it would pass the limit of 16 MiB; delete finished tasks")
		}
		aside := ""
		if !bytes.Equal(out, tx.raw) {
			if aside, err = tx.l.swap(out, tx.sum); errors.Is(err, fs.ErrNotExist) {
				return nil // an editor has moved it away to save
			} else if err != nil {
				return err
			}
		}
		tx.raw, tx.sum, tx.shows = out, schema.Sum(out), tx.Board.Shown
		disk.Note(tx.l.shownPath(), fmt.Sprint(tx.sum, " ", tx.shows))
		if aside == "" {
			return nil
		}
		if saved, err := tx.settle(aside, true); err != nil || !saved {
			return err
		}
	}
	return nil
}

// swapDir returns where files wait before and after a swap: in the state
// folder if that is on the same file system, else beside the file.
func (l *Ledger) swapDir() string {
	here, _ := disk.Identity(filepath.Dir(l.file()))
	if there, _ := disk.Identity(l.Dir); here == there {
		return filepath.Join(l.Dir, "swap")
	}
	return filepath.Join(filepath.Dir(l.file()), "."+filepath.Base(l.file())+".baton")
}

// swap puts text in the file's place, and returns where the old file is now.
// That name holds the new file's inode and the hash of what the old one should
// be, so that after a crash it can be told whether there was a swap, and a save.
func (l *Ledger) swap(text []byte, expected string) (string, error) {
	info, err := os.Stat(l.file())
	if err == nil {
		err = os.MkdirAll(l.swapDir(), 0o755)
	}
	if err != nil {
		return "", err
	}
	tmp, err := disk.Temp("file", l.swapDir(), text, info.Mode().Perm())
	if err != nil {
		return "", err
	}
	disk.Chown(tmp, info)
	_, inode := disk.Identity(tmp)
	aside := filepath.Join(l.swapDir(), fmt.Sprintf("%020d_%d_%s", time.Now().UnixNano(), inode, expected))
	if err = os.Rename(tmp, aside); err == nil {
		err = disk.Swap("file", aside, l.file())
	}
	if err != nil {
		_, _ = os.Remove(tmp), os.Remove(aside)
		return "", err
	}
	_ = disk.Step("file.swapped", aside)
	return aside, nil
}

// settle folds in a displaced file if somebody saved to it, and says whether
// they did. One that is fresh and untouched is kept for the next write to look
// at again, since an editor may have been about to open it.
func (tx *Tx) settle(aside string, fresh bool) (saved bool, err error) {
	var raw []byte
	sum, err := disk.SumQuiet(aside, taskfile.MaxSize+1, patience)
	if saved = err == nil && !strings.Contains(aside, sum); saved {
		raw, err = readFile(aside)
	}
	if errors.Is(err, disk.ErrBusy) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if saved {
		tx.shows = 0
		if _, err := tx.Put(schema.Saved, raw); err != nil {
			return false, err
		}
		if err := errors.Join(tx.fold(raw, false), tx.Commit()); err != nil {
			return false, err
		}
		if tx.leave && fresh { // it is broken, and for the person to mend: put it back
			if _, err := tx.l.swap(raw, tx.sum); err != nil {
				return false, err
			}
		} else if tx.leave {
			tx.leave = false
			tx.problem = fmt.Errorf("a save was not taken, and is kept as object %.12s: %w", schema.Sum(raw), tx.problem)
		}
	}
	if saved || !fresh {
		err = os.Remove(aside)
	}
	return saved, err
}

// recoverSwaps deals with what earlier writes left in the swap folder.
func (tx *Tx) recoverSwaps() error {
	dir := tx.l.swapDir()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		parts := strings.Split(entry.Name(), "_")
		if _, inode := disk.Identity(path); len(parts) != 3 || inode != 0 && parts[1] == strconv.FormatUint(inode, 10) {
			_ = os.Remove(path) // it never took the file's place
		} else if _, err := tx.settle(path, false); err != nil {
			return err
		}
	}
	if len(entries) > 0 && !strings.HasPrefix(dir, tx.l.Dir) {
		_ = os.Remove(dir)
	}
	return nil
}

// Rewrite writes the file again from the journal if it is missing, empty or
// cut short, and reports whether it did. What was there is kept as an object.
func (l *Ledger) Rewrite() (done bool, err error) {
	err = l.update(true, func(tx *Tx) error {
		ours, err := tx.present()
		if err != nil || !tx.leave {
			return err
		}
		if theirs, problem := taskfile.Parse(tx.raw); problem != nil || !theirs.Cut(ours) || tx.raw == nil && disk.Exists(l.Path) {
			return nil
		}
		if _, err := tx.Put(schema.Saved, tx.raw); err != nil {
			return err
		}
		if !disk.Exists(l.Path) {
			tx.sum, err = schema.Sum(nil), os.WriteFile(l.Path, nil, 0o644)
		}
		done, tx.leave, tx.problem = true, false, nil
		return err
	})
	return done, err
}
