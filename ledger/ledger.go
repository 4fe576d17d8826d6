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
	"net/url"
	"os"
	"path/filepath"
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
	// Unit, if set, says what a task is in a file that has had none: "box" or "heading".
	Unit string

	user        func() string
	formerNames func() []string

	foreign    bool   // it is another clone's or checkout's record
	fetchedAs  string // under this ref
	unreadable error  // why it could not be unpacked, if so

	writers sync.Mutex // they line up here for mu, so that a reader does not wait behind them all

	mu     sync.Mutex
	board  *schema.Board // as of end
	end    int64         // of the journal's last whole write
	behind int           // events since the last checkpoint
	warned string
}

const defaultName = "tasks.md"

// What lies in a ledger's state folder, and in its record in git.
const (
	journalName = "journal.jsonl"
	objectsDir  = "objects"
	mailDir     = "mail"
)

// Open returns the ledger at path, which need not exist yet. It creates nothing,
// though it moves the state folder of a file that has been renamed.
func Open(ctx context.Context, path string) (*Ledger, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil || isDir(path) {
		return nil, schema.Refuse(schema.BadInput, "name a Markdown file in a folder that exists", "%s cannot be a ledger", path)
	}
	l := &Ledger{Path: filepath.Join(dir, filepath.Base(path)), Root: dir, Repo: git.Find(dir)}
	if l.Repo != nil {
		l.Root = l.Repo.Root
	}
	l.Name = l.nameFromRoot()
	l.Dir = l.stateDir()
	l.user = sync.OnceValue(l.gitUser)
	if err := l.wrongName(); err != nil && !l.Started() {
		return nil, err
	}
	l.formerNames = sync.OnceValue(l.findFormerNames)
	if err := l.followMove(ctx); err != nil {
		return nil, err
	}
	return l, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (l *Ledger) nameFromRoot() string {
	target, err := filepath.Rel(l.Root, l.file())
	if err == nil && filepath.IsLocal(target) { // a link and its target are one ledger
		return filepath.ToSlash(target)
	}
	name, _ := filepath.Rel(l.Root, l.Path)
	return filepath.ToSlash(name)
}

func (l *Ledger) stateDir() string {
	key := url.PathEscape(l.Name)
	if l.Repo == nil {
		return filepath.Join(l.Root, ".baton", "state", key)
	}
	if l.Repo.Dir != l.Repo.Common { // the person's own second checkout
		key += "@" + filepath.Base(l.Repo.Dir)
	}
	return filepath.Join(l.Repo.Common, "baton", key)
}

func (l *Ledger) gitUser() string {
	if l.Repo == nil {
		return ""
	}
	name, _ := l.Repo.Run(context.Background(), "config", "user.name")
	return name
}

// file returns the path to read and replace: a symlink's target.
func (l *Ledger) file() string {
	if target, err := filepath.EvalSymlinks(l.Path); err == nil {
		return target
	}
	return l.Path
}

func (l *Ledger) journalPath() string { return filepath.Join(l.Dir, journalName) }

// Started reports whether the ledger has a journal.
func (l *Ledger) Started() bool {
	info, err := os.Stat(l.journalPath())
	return err == nil && info.Size() > 0
}

// lock takes the ledger's lock and brings the board up to date.
func (l *Ledger) lock(shared bool) (unlock func(), err error) {
	if !shared {
		l.writers.Lock()
		defer l.writers.Unlock()
	}
	l.mu.Lock()
	release, err := l.lockFile(shared)
	if err != nil {
		l.mu.Unlock()
		return nil, err
	}
	unlock = func() {
		release()
		l.mu.Unlock()
	}
	if err := l.refresh(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// lockFile shuts out other processes.
func (l *Ledger) lockFile(shared bool) (release func(), err error) {
	path := filepath.Join(l.Dir, "locks", "ledger")
	if shared && !disk.Exists(path) { // nobody has ever written, and a reader creates nothing
		return func() {}, nil
	}
	return disk.LockWithin(disk.Patience, path, shared)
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
		return
	}
	if l.Warn != nil && err.Error() != l.warned {
		l.warned = err.Error()
		l.Warn(l.warned)
	}
}

// tell passes a complaint on, if there is one. It needs no lock.
func (l *Ledger) tell(err error) {
	if err != nil && l.Warn != nil {
		l.Warn(err.Error())
	}
}
