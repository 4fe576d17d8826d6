package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Fetched lists the commits that the repository says its remotes have. It only reads files, so it is safe in an untrusted repository.
func (r *Repo) Fetched() (ids []string) {
	lines := strings.Split(read(r.Dir, "FETCH_HEAD"), "\n")
	for line := range strings.Lines(read(r.Common, "packed-refs")) {
		if !strings.Contains(line, " refs/heads/") {
			lines = append(lines, line)
		}
	}
	remotes := filepath.Join(r.Common, "refs", "remotes")
	_ = fs.WalkDir(os.DirFS(remotes), ".", func(name string, _ fs.DirEntry, _ error) error { // there may be none
		lines = append(lines, read(remotes, name))
		return nil
	})
	for _, line := range lines {
		if words := strings.Fields(line); len(words) > 0 && isID(words[0]) {
			ids = append(ids, words[0])
		}
	}
	return ids
}
