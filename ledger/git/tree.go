package git

// This file compares trees, and makes one from another.

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The modes of entries that are not plain files.
const (
	modeAbsent    = "000000"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// Executable is the mode of a file that can be run.
const Executable = "100755"

// Entry is what a tree holds at a path. The zero Entry is nothing.
type Entry struct {
	Mode string `json:"mode,omitempty"`
	Hash string `json:"hash,omitempty"`
}

// Exists reports whether there is anything at the path.
func (e Entry) Exists() bool { return e.Hash != "" }

// IsSubmodule reports whether the entry is another repository's commit.
func (e Entry) IsSubmodule() bool { return e.Mode == modeSubmodule }

// IsFile reports whether the entry is a plain file.
func (e Entry) IsFile() bool { return e.Exists() && e.Mode != modeLink && !e.IsSubmodule() }

func entry(mode, hash string) Entry {
	if mode == modeAbsent {
		return Entry{}
	}
	return Entry{Mode: mode, Hash: hash}
}

// Delta is how two trees differ at a path.
type Delta struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"` // the old path, if it was renamed
	Old  Entry  `json:"old,omitzero"`
	New  Entry  `json:"new,omitzero"`
}

// Retyped reports whether a file became a link, or the like. A patch shows that as a deletion and an addition.
func (d Delta) Retyped() bool {
	return d.Old.Exists() && d.New.Exists() && d.Old.Mode[:2] != d.New.Mode[:2]
}

// Renames is the flag by which [Repo.Deltas] and [Repo.Diff] pair a deletion with an addition.
const Renames = "--find-renames"

// compare is how every comparison starts. A tree's own settings cannot hide a submodule from it.
func compare(flags ...string) []string {
	return append([]string{"diff-tree", "-r", "--no-renames", "--ignore-submodules=none"}, flags...)
}

// Deltas lists how two commits or trees differ, in the order of their patch.
// The caller must not change them.
func (r *Repo) Deltas(ctx context.Context, from, to string, flags ...string) (deltas []Delta, err error) {
	deltas, err = r.plainDeltas(ctx, from, to)
	deletes := slices.ContainsFunc(deltas, func(d Delta) bool { return !d.New.Exists() })
	if err != nil || len(flags) == 0 || slices.Equal(flags, []string{Renames}) && !deletes {
		return deltas, err
	}
	return r.askDeltas(ctx, from, to, flags...)
}

func (r *Repo) plainDeltas(ctx context.Context, from, to string) ([]Delta, error) {
	key := objectOf(from) + " " + objectOf(to)
	if deltas, known := comparisons.get(key); known {
		return deltas, nil
	}
	deltas, err := r.askDeltas(ctx, from, to)
	if lasting := objectOf(from) != "" && objectOf(to) != ""; lasting && err == nil {
		comparisons.put(key, deltas)
	}
	return deltas, err
}

func (r *Repo) askDeltas(ctx context.Context, from, to string, flags ...string) (deltas []Delta, err error) {
	words, err := r.List(ctx, append(compare(flags...), "-z", "--raw", "--no-abbrev", from, to)...)
	for len(words) > 1 {
		var oldMode, newMode, oldHash, newHash, status string
		if _, err := fmt.Sscanf(words[0], ":%s %s %s %s %s", &oldMode, &newMode, &oldHash, &newHash, &status); err != nil {
			return nil, fmt.Errorf("git diff-tree printed %q: %w", words[0], err)
		}
		d := Delta{Path: words[1], Old: entry(oldMode, oldHash), New: entry(newMode, newHash)}
		words = words[2:]
		if status[0] == 'R' {
			d.From = d.Path
			d.Path = words[0]
			words = words[1:]
		}
		deltas = append(deltas, d)
	}
	return deltas, err
}

// Changed lists the paths that differ between two commits or trees.
func (r *Repo) Changed(ctx context.Context, from, to string) ([]string, error) {
	return r.List(ctx, compare("-z", "--name-only", from, to)...)
}

// Diff returns the patch between two commits or trees.
func (r *Repo) Diff(ctx context.Context, from, to string, flags ...string) (string, error) {
	return r.Pipe(ctx, "", append(compare(flags...), "-p", "--no-color", "--no-ext-diff", "--no-textconv", from, to)...)
}

// TreeOf returns the id of the tree that rev names.
func (r *Repo) TreeOf(ctx context.Context, rev string) (string, error) {
	id := objectOf(rev)
	if tree, known := trees.get(id); known {
		return tree, nil
	}
	tree, err := r.Run(ctx, "rev-parse", rev+"^{tree}")
	if err == nil && id != "" {
		trees.put(id, tree)
		trees.put(tree, tree)
	}
	return tree, err
}

// Entries returns all that a commit or a tree holds, by path.
func (r *Repo) Entries(ctx context.Context, tree string) (map[string]Entry, error) {
	lines, err := r.List(ctx, "ls-tree", "-r", "-z", "--full-tree", tree)
	entries := make(map[string]Entry, len(lines))
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		words := strings.Fields(about)
		entries[path] = Entry{Mode: words[0], Hash: words[2]}
	}
	return entries, err
}

// Text returns the content of a plain file, and "" for any other entry.
func (r *Repo) Text(ctx context.Context, e Entry) (string, error) {
	if !e.IsFile() {
		return "", nil
	}
	return r.Pipe(ctx, "", "cat-file", "blob", e.Hash)
}

// Store writes a file's content, as it is, and returns its entry.
func (r *Repo) Store(ctx context.Context, mode, text string) (Entry, error) {
	hash, err := r.Pipe(ctx, text, "hash-object", "-w", "--no-filters", "--stdin")
	return Entry{Mode: cmp.Or(mode, "100644"), Hash: strings.TrimSpace(hash)}, err
}

// Amend returns a tree with other entries at some paths. With none, that is the tree as it was named.
func (r *Repo) Amend(ctx context.Context, tree string, entries map[string]Entry) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	dir, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	scratch := r.Over(r.Root, filepath.Join(dir, "index"))
	if _, err := scratch.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := scratch.Stage(ctx, entries); err != nil {
		return "", err
	}
	return scratch.Run(ctx, "write-tree")
}

// Stage puts entries in the index. Removals go first, since a file may have become a folder.
func (r *Repo) Stage(ctx context.Context, entries map[string]Entry) error {
	var removed, added strings.Builder
	for path, e := range entries {
		if e.Exists() {
			fmt.Fprintf(&added, "%s %s\t%s\x00", e.Mode, e.Hash, path)
		} else {
			removed.WriteString(path + "\x00")
		}
	}
	if removed.Len() > 0 {
		if _, err := r.Pipe(ctx, removed.String(), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return err
		}
	}
	if added.Len() == 0 {
		return nil
	}
	_, err := r.Pipe(ctx, added.String(), "update-index", "-z", "--index-info")
	return err
}
