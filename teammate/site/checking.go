package site

// This file says which checks are running now. The journal has each only once it has ended.

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"baton/ledger/disk"
	"baton/schema"
)

// Checking is a check that is running.
type Checking struct {
	Task    string    `json:"task"`
	Member  string    `json:"member"`
	Command string    `json:"command"`
	Since   time.Time `json:"since"`
}

func (s *Site) checkingDir() string { return filepath.Join(s.Ledger.Dir, "cache", "checking") }

// NoteChecking says that a member has begun a check, until done is called or the process dies.
func (s *Site) NoteChecking(member, task, command string) (done func()) {
	path := filepath.Join(s.checkingDir(), rand.Text())
	unlock := disk.TryLock(path)
	if unlock == nil { // the check runs all the same
		return func() {}
	}
	data, _ := json.Marshal(Checking{Task: task, Member: member, Command: schema.Mask(command), Since: time.Now()})
	_ = os.WriteFile(path, data, 0o644)
	return func() {
		unlock()
		_ = os.Remove(path)
	}
}

// Checking lists the checks that are running, the oldest first.
func (s *Site) Checking() (all []Checking) {
	entries, _ := os.ReadDir(s.checkingDir())
	for _, e := range entries {
		path := filepath.Join(s.checkingDir(), e.Name())
		data, _ := os.ReadFile(path)
		var c Checking
		if json.Unmarshal(data, &c) == nil && disk.Held(path) {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b Checking) int { return a.Since.Compare(b.Since) })
	return all
}
