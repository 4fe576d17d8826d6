package change

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/workspace"
)

// clockSlack is how far file modification times may lag behind the clock.
const clockSlack = 20 * time.Millisecond

// FromFiles stores files of the user's checkout. The files are already in place, so there is nothing to land.
func FromFiles(ctx context.Context, l *ledger.Ledger, team *config.Team, t *schema.Task, names []string) (Change, error) {
	var c Change
	for _, name := range names {
		top, err := relative(l.Root, name)
		if err != nil {
			return c, err
		}
		before := len(c.Artifacts)
		if err := c.addTree(ctx, l, t, top); err != nil {
			return c, err
		}
		if len(c.Artifacts) == before {
			return c, cmp.Or(ctx.Err(), unchanged(t, top))
		}
	}
	sorter := NewClassifier(l.Repo, team, t)
	var listing string
	for _, path := range Paths(c.Artifacts) {
		listing += listLine(sorter.KindOf(path), path, "")
	}
	c.Diff = listing + c.Diff
	return c, ctx.Err() // if interrupted, tracked files look new
}

// TreeOf returns base with the submitted files added.
func TreeOf(ctx context.Context, l *ledger.Ledger, base string, artifacts []schema.Artifact) (string, error) {
	entries := map[string]git.Entry{}
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		data, err := l.Object(a.Hash)
		if err != nil {
			return "", fmt.Errorf("reading the submitted %s: %w", a.Paths[0], err)
		}
		mode := ""
		if info, err := os.Stat(filepath.Join(l.Root, a.Paths[0])); err == nil && info.Mode()&0o100 != 0 {
			mode = git.Executable
		}
		entries[a.Paths[0]], err = l.Repo.Store(ctx, mode, string(data))
		if err != nil {
			return "", fmt.Errorf("adding %s to git: %w", a.Paths[0], err)
		}
	}
	return l.Repo.Amend(ctx, base, entries)
}

// Altered returns the first submitted file that has changed since, or "".
func Altered(l *ledger.Ledger, artifacts []schema.Artifact) string {
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		now, err := disk.ReadFile(filepath.Join(l.Root, a.Paths[0]), disk.MaxData)
		if err != nil || schema.Sum(now) != a.Hash {
			return a.Paths[0]
		}
	}
	return ""
}

func (c *Change) addTree(ctx context.Context, l *ledger.Ledger, t *schema.Task, top string) error {
	offLimits := l.OffLimits()
	return fs.WalkDir(os.DirFS(l.Root), top, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && e.Name() == ".git":
			return fs.SkipDir
		case !e.Type().IsRegular() || schema.Match(offLimits, path):
			return nil
		}
		return c.addFile(ctx, l, t, path)
	})
}

// addFile adds a file, unless it is unchanged since the task was claimed.
func (c *Change) addFile(ctx context.Context, l *ledger.Ledger, t *schema.Task, path string) error {
	full := filepath.Join(l.Root, path)
	info, err := os.Stat(full)
	if err != nil {
		return err
	}
	if info.Size() > workspace.MaxFile {
		return schema.Refuse(schema.BadInput, "commit it, and submit the commit", "%s is larger than the limit of 16 MiB", path)
	}
	data, err := disk.ReadFile(full, disk.MaxData)
	if err != nil {
		return err
	}
	old, tracked := inBase(ctx, l, t, path)
	if tracked && old == string(data) {
		return nil
	}
	stale := info.ModTime().Before(t.Since.Add(-clockSlack))
	if !tracked && stale && len(t.Artifacts) == 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("`%s` was last written before the task was claimed", path))
	}
	a, err := l.Put(schema.File, data)
	if err != nil {
		return fmt.Errorf("storing %s: %w", path, err)
	}
	a.Paths = []string{path}
	c.Artifacts = append(c.Artifacts, a)
	c.Diff += fmt.Sprintf("diff --git a/%s b/%[1]s\n", path)
	if bytes.IndexByte(data, 0) < 0 {
		c.Diff += udiff.Unified("a/"+path, "b/"+path, old, string(data))
		return nil
	}
	c.Diff += fmt.Sprintf("Binary file %.12s\n", a.Hash)
	c.binary += "diff --git a b\n" + udiff.Unified("a/"+path, "b/"+path, old, strings.ToValidUTF8(string(data), "?"))
	return nil
}

// inBase returns a file as it was when the task was claimed, if git had it.
func inBase(ctx context.Context, l *ledger.Ledger, t *schema.Task, path string) (text string, tracked bool) {
	if t.Base == "" {
		return "", false
	}
	text, err := l.Repo.Blob(ctx, t.Base+":"+path)
	return text, err == nil
}
