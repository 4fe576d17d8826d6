package check

// This file keeps a check from the other copies of the code.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"baton/teammate/internal/sandbox"
	"baton/teammate/internal/site"
)

// maxOpen bounds the untracked paths that a check may read. Those nearest the top come first.
const maxOpen = 400

// veil returns a shell that can read neither the files that the person's checkout tracks, nor any other worktree.
func veil(s *site.Site, shell sandbox.Shell) sandbox.Shell {
	latest.Lock()
	defer latest.Unlock()
	if latest.root != s.Ledger.Root || time.Since(latest.time) > listedFor {
		latest.root = s.Ledger.Root
		latest.time = time.Now()
		latest.open = unveiled(s)
	}
	shell.Veil = []string{s.Ledger.Root, s.Home.Dir}
	shell.Unveil = latest.open
	return shell
}

// Listing what is untracked walks the whole checkout, so the latest list serves for a moment.
const listedFor = 5 * time.Second

var latest struct {
	sync.Mutex
	root string
	time time.Time
	open []string
}

// unveiled lists what is not code in the person's checkout: git's folder, baton's files, and all that git does not track.
func unveiled(s *site.Site) []string {
	repo := s.Ledger.Repo
	untracked, _ := repo.List("ls-files", "-z", "--others", "--directory") // without it, a check can only read less
	untracked = slices.DeleteFunc(untracked, func(path string) bool {
		return strings.HasSuffix(path, "__pycache__/") || strings.HasSuffix(path, ".pyc")
	})
	depth := func(path string) int { return strings.Count(strings.TrimSuffix(path, "/"), "/") }
	slices.SortStableFunc(untracked, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	open := []string{repo.Common, s.Ledger.Path, filepath.Join(repo.Root, ".baton")}
	for _, path := range untracked[:min(len(untracked), maxOpen)] {
		path = filepath.Join(repo.Root, path)
		if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved == path { // a link may lead to code
			open = append(open, path)
		}
	}
	return open
}
