package ledger

// This file has the journal follow a task file that is moved or renamed.

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/taskfile"
	"baton/schema"
)

// namesPath lists the names that the file has had with this journal, one a line.
func (l *Ledger) namesPath() string { return filepath.Join(l.Dir, "names") }

// findFormerNames lists what the file was once called, as the state folder or git has it.
func (l *Ledger) findFormerNames() []string {
	noted, _ := os.ReadFile(l.namesPath())
	names := strings.Split(string(noted), "\n")
	if l.Repo == nil {
		return names
	}
	// It fails on a branch with no commit. Its statuses, such as R100, do no harm among the names.
	renames, _ := l.Repo.List(context.Background(), "log", "-z", "--no-show-signature", "--format=", "--follow", "--diff-filter=R", "--name-status", "--", l.Name)
	return append(names, renames...)
}

// goesBy reports whether a record or a commit that gives that name means this ledger.
func (l *Ledger) goesBy(name string) bool {
	if name == l.Name || strings.EqualFold(name, l.Name) && AsListed(filepath.Join(l.Root, name)) == filepath.Join(l.Root, l.Name) {
		return true
	}
	vacated := name != "" && !disk.Exists(filepath.Join(l.Root, name))
	return vacated && slices.Contains(l.formerNames(), name)
}

// followMove takes over the journal of a file that is gone, if this file is that one under a new name.
func (l *Ledger) followMove(ctx context.Context) error {
	if l.Started() || !disk.Exists(l.Path) {
		return nil
	}
	checkout := strings.TrimPrefix(filepath.Base(l.Dir), url.PathEscape(l.Name))
	entries, _ := os.ReadDir(filepath.Dir(l.Dir))
	for _, entry := range entries {
		key, sameCheckout := strings.CutSuffix(entry.Name(), checkout)
		name, err := url.PathUnescape(key)
		if err != nil || !sameCheckout || strings.Contains(key, "@") {
			continue
		}
		old := &Ledger{Name: name, Root: l.Root, Repo: l.Repo, Dir: filepath.Join(filepath.Dir(l.Dir), entry.Name())}
		if old.Started() && !disk.Exists(filepath.Join(l.Root, name)) && l.continues(old) {
			return l.takeOver(ctx, old)
		}
	}
	return nil
}

// continues reports whether the file's closing comment is of another ledger's journal, or git has seen it renamed from that.
func (l *Ledger) continues(old *Ledger) bool {
	raw, _ := readFile(l.file()) // one that cannot be read has no comment
	if doc, problem := taskfile.Parse(raw); problem == nil && doc.Stamp.Seq > 0 {
		for e := range old.events(doc.Stamp.Seq-1, old.size(), nil) {
			return strings.HasPrefix(e.Hash, doc.Stamp.Hash)
		}
	}
	return l.goesBy(old.Name)
}

func (l *Ledger) takeOver(ctx context.Context, old *Ledger) error {
	if disk.Held(filepath.Join(old.Dir, "locks", "run")) {
		return schema.Refuse(schema.CodeAlreadyRunning, "end it with baton stop --file "+old.Name+", and the journal will follow the file",
			"%s was %s, on which a team is still running", l.Name, old.Name)
	}
	unlock, err := l.lockRefs()
	if err != nil {
		return err
	}
	defer unlock()
	if l.Started() { // another process was first
		return nil
	}
	if err := old.moveState(l.Dir); err != nil {
		return err
	}
	if l.ownRecord() == "" {
		return nil
	}
	return l.moveRefs(ctx, old.refName(), l.refName())
}

func (l *Ledger) moveState(dir string) error {
	release, err := l.lockFile(false)
	if err != nil {
		return err
	}
	defer release()
	names, _ := os.ReadFile(l.namesPath())
	if err := disk.WriteFile("names", l.namesPath(), append(names, l.Name+"\n"...)); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil { // with no journal, it has only locks and caches
		return err
	}
	return os.Rename(l.Dir, dir)
}

// whereItWent returns the path of a ledger whose file is missing: its own, unless another file has taken its journal over.
func (l *Ledger) whereItWent(ctx context.Context) string {
	for _, name := range findBelow(l.Root) {
		if other, err := Open(ctx, filepath.Join(l.Root, name)); err == nil && !l.Started() {
			return other.Path
		}
	}
	return l.Path
}
