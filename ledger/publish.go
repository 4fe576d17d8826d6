package ledger

// This file replaces tasks.md, without losing a save that comes in meanwhile.

import (
	"bytes"
	"context"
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

// publish makes the file show the board. What it displaces may turn out to be
// a save that came in meanwhile: that is folded in, and it goes round again.
func (tx *Tx) publish() error {
	const rounds = 8 // then the next write carries on
	for range rounds {
		upToDate := tx.doc == nil && tx.shows == tx.Board.Shown
		nothingToShow := len(tx.Board.Tasks) == 0 && len(tx.raw) > 0
		if tx.leave || upToDate || nothingToShow {
			return nil
		}
		aside, err := tx.replaceFile()
		if err != nil || aside == "" {
			return err
		}
		saved, err := tx.settle(aside, true)
		if err != nil || !saved {
			return err
		}
	}
	return nil
}

// replaceFile writes the board's text, and returns where the displaced file is, or "" if none was.
func (tx *Tx) replaceFile() (aside string, err error) {
	doc, err := tx.excerpt("")
	if err != nil {
		return "", err
	}
	out := doc.Render(tx.Board)
	if len(out) > taskfile.MaxSize {
		return "", errors.New("it would pass the limit of 16 MiB; delete finished tasks")
	}
	if !bytes.Equal(out, tx.raw) {
		aside, err = tx.l.swap(out, tx.sum)
		if errors.Is(err, fs.ErrNotExist) { // an editor has moved it away to save
			return "", nil
		}
		if err != nil {
			return "", err
		}
	}
	tx.raw = out
	tx.sum = schema.Sum(out)
	tx.shows = tx.Board.Shown
	disk.Note(tx.l.shownPath(), fmt.Sprint(tx.sum, " ", tx.shows))
	return aside, nil
}

// swapDir returns where files wait before and after a swap: in the state
// folder if that is on the same file system, else beside the file.
func (l *Ledger) swapDir() string {
	file := l.file()
	fileDevice, _ := disk.Identity(filepath.Dir(file))
	stateDevice, _ := disk.Identity(l.Dir)
	if fileDevice == stateDevice {
		return filepath.Join(l.Dir, "swap")
	}
	return filepath.Join(filepath.Dir(file), "."+filepath.Base(file)+".baton")
}

// asideName names a file that is about to be swapped in. The name holds its
// inode and the hash of what the old file should be, so that after a crash it
// can be told whether there was a swap, and a save.
func asideName(inode uint64, expected string) string {
	return fmt.Sprintf("%020d_%d_%s", time.Now().UnixNano(), inode, expected)
}

// wasSwapped reports whether a file in the swap folder is one that was displaced.
func wasSwapped(aside string) bool {
	parts := strings.Split(filepath.Base(aside), "_")
	if len(parts) != 3 { // no asideName
		return false
	}
	_, inode := disk.Identity(aside)
	stillTheNewFile := inode != 0 && parts[1] == strconv.FormatUint(inode, 10)
	return !stillTheNewFile
}

// swap puts text in the file's place, and returns where the old file is now.
// Expected is the hash that the old one has unless somebody has saved to it.
func (l *Ledger) swap(text []byte, expected string) (string, error) {
	info, err := os.Stat(l.file())
	if err != nil {
		return "", err
	}
	dir := l.swapDir()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	tmp, err := disk.Temp("file", dir, text, info.Mode().Perm())
	if err != nil {
		return "", err
	}
	disk.Chown(tmp, info)
	_, inode := disk.Identity(tmp)
	aside := filepath.Join(dir, asideName(inode, expected))
	if err := os.Rename(tmp, aside); err != nil {
		_ = os.Remove(tmp)
		return "", err
	}
	if err := disk.Swap("file", aside, l.file()); err != nil {
		_ = os.Remove(aside)
		return "", err
	}
	_ = disk.Step("file.swapped", aside)
	return aside, nil
}

// settle folds in a displaced file if somebody saved to it, and says whether
// they did. One that is fresh and untouched is kept for the next write to look
// at again, since an editor may have been about to open it.
func (tx *Tx) settle(aside string, fresh bool) (saved bool, err error) {
	raw, saved, err := readIfSaved(aside)
	if errors.Is(err, disk.ErrBusy) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if saved {
		if err := tx.foldDisplaced(raw, fresh); err != nil {
			return false, err
		}
	}
	if fresh && !saved {
		return false, nil
	}
	return saved, os.Remove(aside)
}

// readIfSaved returns a displaced file, unless it has the hash that its name expects.
func readIfSaved(aside string) (raw []byte, saved bool, err error) {
	sum, err := disk.SumQuiet(aside, readLimit, patience)
	if err != nil {
		return nil, false, err
	}
	if strings.Contains(aside, sum) {
		return nil, false, nil
	}
	raw, err = readFile(aside)
	return raw, true, err
}

// foldDisplaced takes in a save that a swap has displaced.
func (tx *Tx) foldDisplaced(raw []byte, fresh bool) error {
	tx.shows = 0
	if _, err := tx.putVersion(schema.Saved, raw, tx.Board.Text); err != nil {
		return err
	}
	// As in any write, the events that were accepted before a failure are stored.
	foldErr := tx.fold(raw, false)
	commitErr := tx.Commit()
	if err := errors.Join(foldErr, commitErr); err != nil {
		return err
	}
	if !tx.leave {
		return nil
	}
	if fresh { // it is broken, and for the person to mend: put it back
		_, err := tx.l.swap(raw, tx.sum)
		return err
	}
	tx.leave = false
	tx.problem = fmt.Errorf("a save was not taken, and is kept as object %.12s: %w", schema.Sum(raw), tx.problem)
	return nil
}

// recoverSwaps deals with what earlier writes left in the swap folder.
func (tx *Tx) recoverSwaps() error {
	dir := tx.l.swapDir()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !wasSwapped(path) {
			_ = os.Remove(path)
			continue
		}
		if _, err := tx.settle(path, false); err != nil {
			return err
		}
	}
	besideTheFile := !strings.HasPrefix(dir, tx.l.Dir)
	if len(entries) > 0 && besideTheFile {
		_ = os.Remove(dir)
	}
	return nil
}

// Rewrite writes the file again from the journal if it is missing, empty or
// cut short, and reports whether it did. What was there is kept as an object.
func (l *Ledger) Rewrite(ctx context.Context) (done bool, err error) {
	err = l.update(ctx, true, func(tx *Tx) error {
		ours, err := tx.present()
		if err != nil {
			return err
		}
		if !tx.leave || !tx.fileIsStartOf(ours) {
			return nil
		}
		if _, err := tx.Put(schema.Saved, tx.raw); err != nil {
			return err
		}
		done = true
		tx.leave = false
		tx.problem = nil
		if disk.Exists(l.Path) {
			return nil
		}
		tx.sum = schema.Sum(nil)
		return os.WriteFile(l.Path, nil, 0o644) // a swap needs a file to displace
	})
	return done, err
}

// fileIsStartOf reports whether the file is missing, or holds only the start of whole.
func (tx *Tx) fileIsStartOf(whole *taskfile.Doc) bool {
	unreadable := tx.raw == nil && disk.Exists(tx.l.Path)
	if unreadable {
		return false
	}
	theirs, problem := tx.reading().Parse(tx.raw)
	return problem == nil && theirs.Cut(whole)
}
