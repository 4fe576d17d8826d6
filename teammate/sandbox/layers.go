package sandbox

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/schema"
)

// This file gives a worktree its own layer over each of the user's package caches.

// stateDir returns the directory of a worktree's layers. No command can read it.
func stateDir(worktree string) string {
	return filepath.Join(filepath.Dir(worktree), stateName, filepath.Base(worktree))
}

// stateName is the directory, beside the worktrees, in which the sandbox keeps its files for each.
const stateName = ".sandbox"

// RemoveLayers removes a worktree's layers, when the worktree is removed.
func RemoveLayers(worktree string) {
	RemoveAll(stateDir(worktree))
	all := filepath.Dir(stateDir(worktree))
	if left := firstEntries(all, 2); len(left) == 0 || slices.Equal(left, []string{warmLayer}) {
		RemoveAll(all)
	}
}

const createdName = "created"

// InitLayers gives a worktree that has no files yet empty layers.
func InitLayers(worktree string) error {
	state := stateDir(worktree)
	RemoveAll(state)
	if err := os.MkdirAll(state, 0o700); err != nil {
		return fmt.Errorf("making a directory for the worktree's caches: %w", err)
	}
	return os.WriteFile(filepath.Join(state, createdName), []byte(timestamp()), 0o644)
}

// The layers of a worktree, from the bottom.
const (
	setupLayer  = "setup"  // what setup wrote on a commit of the branch
	changeLayer = "change" // what the latest setup wrote, if that ran on unreviewed work
	authorLayer = "author" // what an author or a reviewer wrote
)

// warmLayer holds what the checks at the start of a run wrote. It lies beside the worktrees' own layers, and serves them all.
const warmLayer = "_warm" // no member can have this name

// cacheMount returns how a cache appears to the session.
func (l *layout) cacheMount(c cache, path string) (mount, error) {
	name := filepath.Base(path) + "-" + schema.Sum([]byte(strings.TrimPrefix(path, l.worktree)))[:8]
	m := mount{Path: path, Writable: true}
	if l.mode.Overlays {
		m.Source, m.Lower = l.layers(c, path, name)
		m.Work = filepath.Join(l.scratch, "work", name)
	} else {
		m.Source = filepath.Join(l.sharedCaches(), name)
	}
	if err := os.MkdirAll(m.Source, 0o755); err != nil {
		return m, fmt.Errorf("making a private cache: %w", err)
	}
	if c.byTime && l.policy.Warm {
		if err := l.noteBuild(m.Source); err != nil {
			return m, err
		}
	}
	if l.policy.Check && c.path == l.host.goCache {
		if err := expireGoTests(m.Source); err != nil {
			return m, err
		}
	}
	if len(m.Lower) == 0 {
		return m, nil
	}
	m.Type = "overlay"
	return m, os.MkdirAll(m.Work, 0o700)
}

// layers returns the directory that takes a session's writes to a cache, and those below it, from the top.
func (l *layout) layers(c cache, path, name string) (upper string, lower []string) {
	layer := func(layer string) string { return filepath.Join(l.state, layer, name) }
	warm := filepath.Join(filepath.Dir(l.state), warmLayer, name)
	lower = []string{layer(changeLayer), layer(setupLayer)}
	if !within(path, l.worktree) && canCopyUp(path) {
		lower = append(lower, path)
	}
	switch p := l.policy; {
	case p.Setup && p.OnBranch:
		upper, lower = lower[1], lower[2:]
	case p.Setup:
		upper, lower = lower[0], lower[1:]
	case !p.Check:
		upper = layer(authorLayer)
	case c.warmed && p.Warm:
		upper = warm
	default:
		upper = filepath.Join(l.scratch, "check", name)
	}
	if c.warmed && upper != warm && (!c.byTime || l.isNewerThan(warm)) {
		lower = slices.Insert(lower, 0, warm)
	}
	return upper, slices.DeleteFunc(lower, func(dir string) bool { return len(firstEntries(dir, 1)) == 0 })
}

// creation returns when the worktree was made, in a form that sorts by time; or "".
func (l *layout) creation() string {
	created, _ := os.ReadFile(filepath.Join(l.state, createdName)) // without the file, no warm build is reused
	return string(created)
}

// noteBuild records that the worktree is about to build in a warm layer. A build of another worktree's is of no use to it.
func (l *layout) noteBuild(warm string) error {
	if !l.isNewerThan(warm) {
		RemoveAll(warm)
	}
	stamp := l.creation() + "\n" + timestamp()
	return errors.Join(os.MkdirAll(warm, 0o755), os.WriteFile(warm+".built", []byte(stamp), 0o644))
}

// isNewerThan reports whether each source that differs from the build in a warm layer is newer than that build.
// That holds in the worktree that built it, and in one that was made later.
func (l *layout) isNewerThan(warm string) bool {
	stamp, err := os.ReadFile(warm + ".built")
	builder, built, _ := strings.Cut(string(stamp), "\n")
	created := l.creation()
	return err == nil && created != "" && (created == builder || created > built)
}

func timestamp() string { return time.Now().UTC().Format("20060102150405.000000000") }

// sharedCaches is where the caches lie without overlays. Empty caches are slow, so these outlast
// the run: one set for a task file's checks, and one for its authors.
func (l *layout) sharedCaches() string {
	switch {
	case l.worktree == "":
		return filepath.Join(l.scratch, "caches")
	case l.policy.Check:
		return filepath.Dir(l.worktree) + ".caches/checks"
	}
	return filepath.Dir(l.worktree) + ".caches/authors"
}

// expireGoTests makes go test run every test. Its cache misses inputs such as a program that a test builds.
func expireGoTests(goCache string) error {
	path := filepath.Join(goCache, "testexpire.txt")
	text := fmt.Appendln(nil, int64(math.MaxInt64))
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		if old, err := os.ReadFile(path); err == nil && slices.Equal(old, text) {
			return nil
		}
	}
	root, err := os.OpenRoot(goCache) // an earlier check may have left a link there
	if err == nil {
		err = errors.Join(root.WriteFile(filepath.Base(path), text, 0o644), root.Close())
	}
	if err != nil {
		return fmt.Errorf("turning Go's test cache off: %w", err)
	}
	return nil
}

func firstEntries(dir string, n int) []string {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(n) // a file has none
	return names
}

// canCopyUp reports whether an overlay can change the files of a cache. It cannot if they have
// another owner or group, as after sudo npm. It looks at a sample.
func canCopyUp(dir string) bool {
	const sample = 8
	paths := []string{dir}
	for _, name := range firstEntries(dir, sample) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return !slices.ContainsFunc(paths, func(path string) bool { return !isMapped(path) })
}
