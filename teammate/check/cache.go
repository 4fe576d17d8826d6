package check

// This file remembers results: for a session, and for as long as a run lasts. Later the machine may differ.

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/workspace"
)

type resultCache struct {
	known map[string]schema.Run
	dir   string // the run's; "" if there is no run
	salt  string // all but the tree that a result depends on
}

func openCache(l *ledger.Ledger, team *config.Team, b *schema.Board) *resultCache {
	m := &resultCache{known: map[string]schema.Run{}}
	if b.Started == 0 || b.Stopped || !l.Running() {
		return m
	}
	m.dir = filepath.Join(l.Dir, "cache", "checks", strconv.Itoa(b.Started))
	m.salt = fmt.Sprintln(team.Setup, team.Allow, team.Sandbox)
	for _, name := range workspace.MatchCopyGlobs(l.Root, team.Copy) {
		if info, err := os.Stat(filepath.Join(l.Root, name)); err == nil {
			m.salt += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return m
}

// lasts reports whether a team is running.
func (m *resultCache) lasts() bool { return m.dir != "" }

func (m *resultCache) path(key string) string {
	return filepath.Join(m.dir, schema.Sum([]byte(m.salt+key)))
}

// lock makes all who need one result wait for the first.
func (m *resultCache) lock(ctx context.Context, key string) (unlock func(), err error) {
	if !m.lasts() {
		return func() {}, nil
	}
	return disk.Lock(ctx, m.path(key)+".lock", false)
}

func (m *resultCache) recall(key string) (run schema.Run, ok bool) {
	if run, ok := m.known[key]; ok || !m.lasts() {
		return run, ok
	}
	data, _ := os.ReadFile(m.path(key))
	err := json.Unmarshal(data, &run)
	return run, err == nil
}

func (m *resultCache) note(key string, run schema.Run) {
	m.known[key] = run
	if m.lasts() && run.Verdict != schema.VerdictUnclear {
		data, _ := json.Marshal(run)
		disk.Cache(m.path(key), data)
	}
}

// dropOlder removes what earlier runs remembered.
func (m *resultCache) dropOlder() {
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
