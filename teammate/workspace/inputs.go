package workspace

// This file finds which of the project's files setup reads. If setup builds
// the project, as npm's prepare does, that build must not outlast its sources.

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"baton/ledger/git"
)

// inputs is what setup read, besides the manifests.
type inputs struct {
	Files []string `json:"files,omitempty"`
	Dirs  []string `json:"dirs,omitempty"` // it listed these, and read a file under each, so a new file there may matter
	All   bool     `json:"all,omitempty"`  // the file system does not record reads
}

// unread is the access time that marks a file as not read since.
var unread = time.Unix(1, 0)

// RecordsReads reports whether the file system that holds dir updates access times.
func RecordsReads(dir string) bool {
	f, err := os.CreateTemp(dir, ".read-")
	if err != nil {
		return false
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if _, err := f.WriteString("x"); err != nil || os.Chtimes(f.Name(), unread, time.Time{}) != nil {
		return false
	}
	_, err = os.ReadFile(f.Name())
	return err == nil && wasRead(f.Name())
}

// watchReads marks the files of a tree in root as unread. The result tells which have been read since.
func watchReads(root string, entries map[string]git.Entry) func() inputs {
	if !RecordsReads(root) {
		return func() inputs { return inputs{All: true} }
	}
	var files []string
	dirs := map[string]bool{}
	for file, e := range entries {
		if e.IsFile() && !isManifest(file) && !isReadByGit(file) {
			files = append(files, file)
			addParents(dirs, file)
		}
	}
	for _, name := range slices.AppendSeq(slices.Clone(files), maps.Keys(dirs)) {
		_ = os.Chtimes(filepath.Join(root, name), unread, time.Time{}) // then it counts as read
	}
	return func() (read inputs) {
		isUnread := func(name string) bool { return !wasRead(filepath.Join(root, name)) }
		read.Files = slices.DeleteFunc(files, isUnread)
		above := map[string]bool{}
		for _, file := range read.Files {
			addParents(above, file)
		}
		read.Dirs = slices.DeleteFunc(slices.Sorted(maps.Keys(above)), isUnread)
		slices.Sort(read.Files)
		return read
	}
}

// isReadByGit reports whether any git status reads the file, as it lists every directory.
func isReadByGit(file string) bool {
	return path.Base(file) == ".gitignore" || path.Base(file) == ".gitattributes"
}

func addParents(dirs map[string]bool, file string) {
	for file != "." {
		file = path.Dir(file)
		dirs[file] = true
	}
}

// has reports whether setup read a file.
func (in inputs) has(file string) bool {
	_, found := slices.BinarySearch(in.Files, file)
	return in.All || found
}

// listed returns the part of a path that setup saw in its deepest listing, or "".
func (in inputs) listed(file string) string {
	for ; file != "." && len(in.Dirs) > 0; file = path.Dir(file) {
		if _, found := slices.BinarySearch(in.Dirs, path.Dir(file)); found {
			return file
		}
	}
	return ""
}
