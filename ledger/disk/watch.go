package disk

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Poll covers file systems that send no events, and watches that were dropped.
const Poll = 2 * time.Second

// Watch signals whenever one of the files may have changed, and every poll
// besides, until ctx ends. A path that ends in "*" stands for all the
// files in its directory.
func Watch(ctx context.Context, poll time.Duration, paths ...string) <-chan struct{} {
	changed := make(chan struct{}, 1)
	var events <-chan fsnotify.Event
	var errs <-chan error
	w, err := fsnotify.NewWatcher()
	if err != nil { // there are no watchers left, and the poll has to do
		poll = min(poll, Poll)
	} else {
		events, errs = w.Events, w.Errors
		context.AfterFunc(ctx, func() { _ = w.Close() })
		for _, path := range paths {
			_ = w.Add(filepath.Dir(path)) // a watch on the file dies when it is replaced
		}
	}
	go func() {
		tick := time.NewTicker(poll)
		defer tick.Stop()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-tick.C:
			case <-errs: // an overflow: look again
			case e := <-events:
				if !watched(paths, e.Name) {
					continue
				}
			}
			select {
			case changed <- struct{}{}:
			default: // a signal is waiting already
			}
		}
	}()
	return changed
}

// watched reports whether one of the paths stands for the file name.
func watched(paths []string, name string) bool {
	wholeDir := filepath.Join(filepath.Dir(name), "*")
	return slices.Contains(paths, name) || slices.Contains(paths, wholeDir)
}
