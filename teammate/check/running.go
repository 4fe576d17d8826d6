package check

// This file says which checks are running now. The journal records a check only when it has ended.

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
)

// Running is a check that is running.
type Running struct {
	Task    string    `json:"task"`
	Member  string    `json:"member"`
	Command string    `json:"command"`
	Since   time.Time `json:"since"`
}

func runningDir(l *ledger.Ledger) string { return filepath.Join(l.LiveDir(), "checking") }

// markRunning lists a member's check as running, until done is called or the process dies.
// The list is only for display, so a failure to write or read it is ignored.
func markRunning(l *ledger.Ledger, member, task, command string) (done func()) {
	path := filepath.Join(runningDir(l), rand.Text())
	unlock := disk.TryLock(path)
	if unlock == nil { // the check runs all the same
		return func() {}
	}
	data, _ := json.Marshal(Running{Task: task, Member: member, Command: schema.Mask(command), Since: time.Now()})
	_ = os.WriteFile(path, data, 0o644)
	return func() {
		unlock()
		_ = os.Remove(path)
	}
}

// ListRunning lists the checks that are running, the oldest first.
func ListRunning(l *ledger.Ledger) (all []Running) {
	entries, _ := os.ReadDir(runningDir(l))
	for _, e := range entries {
		path := filepath.Join(runningDir(l), e.Name())
		data, _ := os.ReadFile(path)
		var c Running
		if json.Unmarshal(data, &c) == nil && disk.Held(path) {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b Running) int { return a.Since.Compare(b.Since) })
	return all
}
