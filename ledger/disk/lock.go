package disk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Patience is how long to wait for a lock that is only ever held briefly.
const Patience = time.Minute

// Lock takes the lock at path, a file that is never replaced or removed.
// The lock lasts until unlock is called, or the process dies.
func Lock(ctx context.Context, path string, shared bool) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("cannot create a lock: %w", err)
	}
	l := flock.New(path, flock.SetPermissions(0o644)) // one object excludes no goroutine from itself
	release := func() { _ = l.Unlock() }
	try, wait := l.TryLock, l.Lock
	if shared {
		try, wait = l.TryRLock, l.RLock
	}
	if ok, err := try(); ok || err != nil {
		return release, err
	}
	// A blocking wait is fair and costs no CPU, but cannot be cancelled.
	got := make(chan error, 1)
	go func() { got <- wait() }()
	select {
	case err := <-got:
		return release, err
	case <-ctx.Done():
		go func() {
			<-got
			release()
		}()
		return nil, fmt.Errorf("another process holds %s; resume or end it: %w", path, ctx.Err())
	}
}

// LockWithin is [Lock] with a time limit.
func LockWithin(limit time.Duration, path string, shared bool) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return Lock(ctx, path, shared)
}

// Held reports whether some process holds the lock at path for itself.
func Held(path string) bool {
	if !Exists(path) {
		return false
	}
	l := flock.New(path)
	free, err := l.TryRLock()
	_ = l.Unlock()
	return err == nil && !free
}

// TryLock takes the lock at path if it is free, and returns how to release it, or nil.
func TryLock(path string) (unlock func()) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil
	}
	l := flock.New(path, flock.SetPermissions(0o644))
	if ok, _ := l.TryLock(); !ok {
		return nil
	}
	return func() { _ = l.Unlock() }
}
