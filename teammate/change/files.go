package change

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/site"
	"baton/teammate/workspace"
)

// clockSlack is how far the times of files run behind the clock.
const clockSlack = 20 * time.Millisecond

// FromFiles stores files of the person's checkout. They are in place, so there is nothing to land.
func FromFiles(ctx context.Context, s *site.Site, t *schema.Task, names []string) (Change, error) {
	var c Change
	for _, name := range names {
		top, err := relative(s.Ledger.Root, name)
		if err != nil {
			return c, err
		}
		before := len(c.Artifacts)
		if err := c.addTree(ctx, s, t, top); err != nil {
			return c, err
		}
		if len(c.Artifacts) == before {
			return c, unchanged(t, top)
		}
	}
	sorter := NewSorter(s, t)
	var listing string
	for _, path := range Paths(c.Artifacts) {
		listing += listLine(sorter.KindOf(path), path, "")
	}
	c.Diff = listing + c.Diff
	return c, nil
}

// TreeOf returns base with the files that were handed in.
func TreeOf(ctx context.Context, s *site.Site, base string, artifacts []schema.Artifact) (string, error) {
	entries := map[string]git.Entry{}
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		data, err := s.Ledger.Object(a.Hash)
		if err != nil {
			return "", err
		}
		mode := ""
		if info, err := os.Stat(filepath.Join(s.Ledger.Root, a.Paths[0])); err == nil && info.Mode()&0o100 != 0 {
			mode = git.Executable
		}
		entries[a.Paths[0]], err = s.Ledger.Repo.Store(ctx, mode, string(data))
		if err != nil {
			return "", err
		}
	}
	return s.Ledger.Repo.Amend(ctx, base, entries)
}

// Altered returns the first of the files that were handed in which is no longer as it was; or "".
func Altered(s *site.Site, artifacts []schema.Artifact) string {
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		now, err := disk.ReadFile(filepath.Join(s.Ledger.Root, a.Paths[0]), disk.MaxData)
		if err != nil || schema.Sum(now) != a.Hash {
			return a.Paths[0]
		}
	}
	return ""
}

func (c *Change) addTree(ctx context.Context, s *site.Site, t *schema.Task, top string) error {
	offLimits := s.OffLimits()
	return fs.WalkDir(os.DirFS(s.Ledger.Root), top, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && e.Name() == ".git":
			return fs.SkipDir
		case !e.Type().IsRegular() || schema.Match(offLimits, path):
			return nil
		}
		return c.addFile(ctx, s, t, path)
	})
}

// addFile adds a file, unless it is as it was when the task was claimed.
func (c *Change) addFile(ctx context.Context, s *site.Site, t *schema.Task, path string) error {
	full := filepath.Join(s.Ledger.Root, path)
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
	old, tracked := inBase(ctx, s, t, path)
	if tracked && old == string(data) {
		return nil
	}
	stale := info.ModTime().Before(t.Since.Add(-clockSlack))
	if !tracked && stale && len(t.Artifacts) == 0 {
		c.flags = append(c.flags, fmt.Sprintf("`%s` was last written before the task was claimed", path))
	}
	a, err := s.Ledger.Put(schema.File, data)
	if err != nil {
		return err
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
func inBase(ctx context.Context, s *site.Site, t *schema.Task, path string) (text string, tracked bool) {
	if t.Base == "" {
		return "", false
	}
	text, err := s.Ledger.Repo.Pipe(ctx, "", "cat-file", "blob", t.Base+":"+path)
	return text, err == nil
}
