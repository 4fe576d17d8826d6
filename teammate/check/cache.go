package check

// This file caches results for a session, and for the length of a run. After a run, the machine may have changed.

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
	salt  string // everything besides the tree that a result depends on
}

func openCache(l *ledger.Ledger, team *config.Team, b *schema.Board) *resultCache {
	c := &resultCache{known: map[string]schema.Run{}}
	if b.Started == 0 || b.Stopped || !l.Running() {
		return c
	}
	c.dir = filepath.Join(l.Dir, "cache", "checks", strconv.Itoa(b.Started))
	c.salt = fmt.Sprintln(team.Setup, team.Allow, team.Sandbox)
	for _, name := range workspace.MatchCopyGlobs(l.Root, team.Copy) {
		if info, err := os.Stat(filepath.Join(l.Root, name)); err == nil {
			c.salt += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return c
}

// inRun reports whether a team is running.
func (c *resultCache) inRun() bool { return c.dir != "" }

func (c *resultCache) path(key string) string {
	return filepath.Join(c.dir, schema.Sum([]byte(c.salt+key)))
}

// lock makes the processes that need one result wait for the first of them.
func (c *resultCache) lock(ctx context.Context, key string) (unlock func(), err error) {
	if !c.inRun() {
		return func() {}, nil
	}
	return disk.Lock(ctx, c.path(key)+".lock", false)
}

func (c *resultCache) get(key string) (run schema.Run, ok bool) {
	if run, ok := c.known[key]; ok || !c.inRun() {
		return run, ok
	}
	data, _ := os.ReadFile(c.path(key)) // a missing file does not decode
	err := json.Unmarshal(data, &run)
	return run, err == nil
}

func (c *resultCache) put(key string, run schema.Run) {
	c.known[key] = run
	if c.inRun() && run.Verdict != schema.VerdictUnclear {
		data, _ := json.Marshal(run) // plain values always encode
		disk.Cache(c.path(key), data)
	}
}

// dropOlder removes earlier runs' results. Any that it cannot remove are never read.
func (c *resultCache) dropOlder() {
	if !c.inRun() {
		return
	}
	runs, _ := os.ReadDir(filepath.Dir(c.dir))
	for _, run := range runs {
		if run.Name() != filepath.Base(c.dir) {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(c.dir), run.Name()))
		}
	}
}
