package ledger

// This file tells what git did to tasks.md from what the person did.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger/git"
	"baton/ledger/internal/taskfile"
	"baton/schema"
)

// gitGrace is how long a file that git has put back is left alone, so that
// "stash, pull, stash pop" finds it as git left it.
const gitGrace = 5 * time.Second

func (l *Ledger) gitBusy() string {
	if l.Repo == nil {
		return ""
	}
	op := l.Repo.Busy()
	for i := 0; i < 20 && strings.HasSuffix(op, ".lock)"); i++ { // most commands take a moment
		time.Sleep(5 * time.Millisecond)
		op = l.Repo.Busy()
	}
	return op
}

func age(path ...string) time.Duration {
	info, err := os.Stat(filepath.Join(path...))
	if err != nil {
		return 1 << 62
	}
	return time.Since(info.ModTime())
}

func (l *Ledger) justCommitted() bool {
	action, _ := l.Repo.Run("reflog", "-1", "--format=%gs")
	return strings.HasPrefix(action, "commit")
}

// fromGit reports whether git wrote the file: then the index matches it, down
// to its inode. The exception is an edit of the newest version, which the
// person has staged or committed before baton saw it.
func (l *Ledger) fromGit(newest bool) bool {
	if l.Repo == nil {
		return false
	}
	if touched, err := l.Repo.Run("diff-files", "--name-only", "--", l.Name); err != nil || touched != "" {
		return false
	}
	if tracked, _ := l.Repo.Run("ls-files", "--", l.Name); tracked == "" {
		return false
	}
	if !newest {
		return true
	}
	staged, _ := l.Repo.Run("diff-index", "--cached", "--name-only", "HEAD", "--", l.Name)
	return staged == "" && !l.justCommitted()
}

// pulledAway reports whether a task left the file with the commits that git
// has just brought in, as when an autostash is applied on top of them.
func (l *Ledger) pulledAway(t *schema.Task) bool {
	if l.Repo == nil || (age(l.Repo.Dir, "logs", "HEAD")-age(l.file())).Abs() > gitGrace || l.justCommitted() {
		return false
	}
	has := func(rev string) bool {
		text, _ := l.Repo.Run("cat-file", "blob", rev+":"+l.Name)
		return strings.Contains(text, t.Title)
	}
	return has("ORIG_HEAD") && !has("HEAD")
}

// landedIn lists the ledger's landings in some history.
func (l *Ledger) landedIn(revisions ...string) []git.Landed {
	if l.Repo == nil {
		return nil
	}
	all, _ := l.Repo.Landed(revisions...) // a branch with no commit has landed nothing
	return slices.DeleteFunc(all, func(c git.Landed) bool { return c.Ledger != l.Name })
}

// landed returns a function that finds the commit, on this branch, that landed an item.
func (l *Ledger) landed() func(it *taskfile.Item, stamped bool) []schema.Artifact {
	all := l.landedIn("HEAD")
	return func(it *taskfile.Item, stamped bool) []schema.Artifact {
		for _, c := range all {
			// A file with no comment may be a new plan that uses old ids again.
			same := c.Subject == Subject(c.Task, it.Title) || stamped && c.Task == it.ID
			if same && it.Reason == "" && len(it.Issues) == 0 && l.Repo.Pin(c.Commit) == nil {
				return []schema.Artifact{{Kind: schema.Commit, Hash: c.Commit}}
			}
		}
		return nil
	}
}

// Subject returns the first line of the commit that lands a task.
func Subject(id, title string) string { return id + ": " + schema.Line(title, 100) }
