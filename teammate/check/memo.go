package check

// This file remembers results: for a session, and for as long as a run lasts. Later the machine may differ.

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/site"
	"baton/teammate/workspace"
)

type memo struct {
	known map[string]schema.Run
	dir   string // the run's; "" if there is no run
	salt  string // all but the tree that a result depends on
}

func openMemo(s *site.Site, b *schema.Board) *memo {
	m := &memo{known: map[string]schema.Run{}}
	if b.Started == 0 || b.Stopped || !s.Running() {
		return m
	}
	m.dir = filepath.Join(s.Ledger.Dir, "cache", "checks", strconv.Itoa(b.Started))
	m.salt = fmt.Sprintln(s.Team.Setup, s.Team.Allow, s.Team.Sandbox)
	for _, name := range workspace.Matches(s.Ledger.Root, s.Team.Copy) {
		if info, err := os.Stat(filepath.Join(s.Ledger.Root, name)); err == nil {
			m.salt += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return m
}

// lasts reports whether a team is running.
func (m *memo) lasts() bool { return m.dir != "" }

func (m *memo) path(key string) string { return filepath.Join(m.dir, schema.Sum([]byte(m.salt+key))) }

// lock makes all who need one result wait for the first.
func (m *memo) lock(ctx context.Context, key string) (unlock func(), err error) {
	if !m.lasts() {
		return func() {}, nil
	}
	return disk.Lock(ctx, m.path(key)+".lock", false)
}

func (m *memo) recall(key string) (run schema.Run, ok bool) {
	if run, ok := m.known[key]; ok || !m.lasts() {
		return run, ok
	}
	data, _ := os.ReadFile(m.path(key))
	err := json.Unmarshal(data, &run)
	return run, err == nil
}

func (m *memo) note(key string, run schema.Run) {
	m.known[key] = run
	if m.lasts() && run.Verdict != schema.Unclear {
		data, _ := json.Marshal(run)
		disk.Cache(m.path(key), data)
	}
}

// dropOlder removes what earlier runs remembered.
func (m *memo) dropOlder() {
	if !m.lasts() {
		return
	}
	runs, _ := os.ReadDir(filepath.Dir(m.dir))
	for _, run := range runs {
		if run.Name() != filepath.Base(m.dir) {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(m.dir), run.Name()))
		}
	}
}
