// Package ledger keeps tasks.md and the journal behind it.
//
// Every change goes through [Ledger.Update]: take the lock, fold in any hand
// edit, decide, append to the journal, sync, swap in the new tasks.md. The sync
// is the commit; if the process dies after it, the next Update finishes the job.
//
// The lock is advisory and assumes a local disk. Editors ignore it, which is
// why the file is swapped and merged, never overwritten.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// Ledger is one tasks.md and its state. It is safe for concurrent use.
type Ledger struct {
	Path string    // of the file
	Name string    // its path from Root, with slashes
	Root string    // the repository; outside git, the file's folder
	Dir  string    // its state
	Repo *git.Repo // nil outside git

	// Warn, if set, hears of what is wrong but stops nothing.
	Warn func(string)
	// Strict makes a file that cannot be read at all an error. Otherwise the
	// journal carries on without it.
	Strict bool

	user    func() string
	foreign bool // it is another clone's record

	mu     sync.Mutex
	board  *schema.Board // as of end
	end    int64         // of the journal's last whole write
	behind int           // events since the last checkpoint
	warned string
}

const defaultName = "tasks.md"

// Open returns the ledger at path, which need not exist yet. It creates nothing.
func Open(path string) (*Ledger, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if info, _ := os.Stat(path); err != nil || info != nil && info.IsDir() {
		return nil, schema.Refuse(schema.BadInput, "name a Markdown file in a folder that exists", "%s cannot be a ledger", path)
	}
	l := &Ledger{Path: filepath.Join(dir, filepath.Base(path)), Root: dir, Repo: git.Find(dir)}
	state := filepath.Join(dir, ".baton", "state")
	if l.Repo != nil {
		l.Root, state = l.Repo.Root, filepath.Join(l.Repo.Common, "baton")
	}
	name, _ := filepath.Rel(l.Root, l.Path)
	if target, err := filepath.Rel(l.Root, l.file()); err == nil && filepath.IsLocal(target) {
		name = target // a link and its target are one ledger
	}
	l.Name = filepath.ToSlash(name)
	key := url.PathEscape(l.Name)
	if l.Repo != nil && l.Repo.Dir != l.Repo.Common { // the person's own second checkout
		key += "@" + filepath.Base(l.Repo.Dir)
	}
	l.Dir = filepath.Join(state, key)
	l.user = sync.OnceValue(func() (name string) {
		if l.Repo != nil {
			name, _ = l.Repo.Run("config", "user.name")
		}
		return name
	})
	return l, nil
}

// file returns the path to read and replace: a symlink's target.
func (l *Ledger) file() string {
	if target, err := filepath.EvalSymlinks(l.Path); err == nil {
		return target
	}
	return l.Path
}

// Find returns the path of the ledger that a command in dir means: tasks.md, in
// any case, here or above, else the only one below. If there is none, it
// returns where one would be made.
func Find(dir string) (string, error) {
	for at := dir; ; at = filepath.Dir(at) {
		if path := filepath.Join(at, defaultName); disk.Exists(path) {
			return path, nil
		}
		entries, _ := os.ReadDir(at)
		for _, e := range entries {
			if strings.EqualFold(e.Name(), defaultName) {
				return filepath.Join(at, e.Name()), nil
			}
		}
		if l, err := Open(filepath.Join(at, defaultName)); err == nil && l.Started() {
			return l.Path, nil
		}
		if at == filepath.Dir(at) || disk.Exists(filepath.Join(at, ".git")) {
			break
		}
	}
	switch below := findBelow(dir); len(below) {
	case 0:
		return filepath.Join(dir, defaultName), nil
	case 1:
		return filepath.Join(dir, below[0]), nil
	default:
		return "", schema.Refuse(schema.BadInput, "choose one with --file", "there are several ledgers: %s", strings.Join(below, ", "))
	}
}

func findBelow(dir string) (found []string) {
	const enough = 20000 // folders; a home folder has more than is worth waiting for
	seen := 0
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, _ error) error {
		switch {
		case e == nil: // a folder that cannot be read has no ledger to offer
		case e.IsDir():
			if seen++; seen > enough {
				return fs.SkipAll
			}
			if name := e.Name(); name == ".git" || name == ".baton" || name == ".cache" || name == "node_modules" || name == "vendor" {
				return fs.SkipDir
			}
		case strings.EqualFold(e.Name(), defaultName):
			found = append(found, filepath.FromSlash(path))
		}
		return nil
	})
	return found
}

func (l *Ledger) journalPath() string { return filepath.Join(l.Dir, "journal.jsonl") }

// Started reports whether the ledger has a journal.
func (l *Ledger) Started() bool {
	info, err := os.Stat(l.journalPath())
	return err == nil && info.Size() > 0
}

// lock takes the ledger's lock and brings the board up to date.
func (l *Ledger) lock(shared bool) (unlock func(), err error) {
	l.mu.Lock()
	release := func() {}
	if path := filepath.Join(l.Dir, "locks", "ledger"); !shared || disk.Exists(path) {
		release, err = disk.LockWithin(disk.Patience, path, shared)
	}
	if err == nil {
		if err = l.refresh(); err != nil {
			release()
		}
	}
	if err != nil {
		l.mu.Unlock()
		return nil, err
	}
	return func() {
		release()
		l.mu.Unlock()
	}, nil
}

// Board returns the board as the journal has it, without looking at the file.
// It must not be changed.
func (l *Ledger) Board() (*schema.Board, error) {
	unlock, err := l.lock(true)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return l.board, nil
}

// Watch signals when the journal or any of the other paths may have changed,
// and every poll besides, until ctx ends.
func (l *Ledger) Watch(ctx context.Context, poll time.Duration, others ...string) <-chan struct{} {
	paths := append(others, l.journalPath())
	for _, path := range paths {
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // without it, the poll has to do
	}
	return disk.Watch(ctx, poll, paths...)
}

// WatchFile signals when tasks.md may have changed, until ctx ends.
func (l *Ledger) WatchFile(ctx context.Context) <-chan struct{} {
	return disk.Watch(ctx, disk.Poll, l.Path, l.file())
}

// warn passes a complaint on, unless it was also the last one.
func (l *Ledger) warn(err error) {
	if err == nil {
		l.warned = ""
	} else if l.Warn != nil && err.Error() != l.warned {
		l.warned = err.Error()
		l.Warn(l.warned)
	}
}

func (l *Ledger) objectPath(hash string) string { return filepath.Join(l.Dir, "objects", hash) }

// Put stores an object for an event to carry. Secrets in it are masked, unless
// it is a file, which has to stay exact.
func (l *Ledger) Put(kind string, data []byte) (schema.Artifact, error) {
	switch kind {
	case schema.File, schema.Saved, schema.Labels, schema.Merged:
	default:
		data = []byte(schema.Mask(string(data)))
	}
	a := schema.Artifact{Kind: kind, Hash: schema.Sum(data)}
	if disk.Exists(l.objectPath(a.Hash)) {
		return a, nil
	}
	return a, disk.WriteFile("object", l.objectPath(a.Hash), data)
}

// Object returns the object whose hash starts with prefix.
func (l *Ledger) Object(prefix string) ([]byte, error) {
	matches := []string{l.objectPath(prefix)}
	if len(prefix) < 6 || strings.Trim(prefix, "0123456789abcdef") != "" {
		matches = nil
	} else if len(prefix) < 64 {
		matches, _ = fs.Glob(os.DirFS(l.objectPath("")), prefix+"*")
		for i := range matches {
			matches[i] = l.objectPath(matches[i])
		}
	}
	if len(matches) != 1 {
		return nil, fmt.Errorf("object %q: %w", prefix, fs.ErrNotExist)
	}
	data, err := os.ReadFile(matches[0])
	if err == nil && schema.Sum(data) != filepath.Base(matches[0]) {
		return nil, errors.New("object " + filepath.Base(matches[0]) + " does not match its hash")
	}
	return data, err
}
