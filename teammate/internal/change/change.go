// Package change is one change: what an author hands in, turned into artifacts
// and a diff, and what a reviewer should be told about it.
package change

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/internal/site"
	"baton/teammate/internal/worktree"
)

// Change is a submission, resolved.
type Change struct {
	Artifacts []schema.Artifact // a commit, files, or none
	Diff      string

	binary string // the diff of its binary files, as text
	flags  []string
}

// Paths lists the paths that artifacts change.
func Paths(artifacts []schema.Artifact) (paths []string) {
	for _, a := range artifacts {
		paths = append(paths, a.Paths...)
	}
	return paths
}

// Of returns the change that some work makes, which is a commit or nothing.
func Of(repo *git.Repo, work []schema.Artifact) (Change, error) {
	commit := schema.Find(work, schema.Commit)
	if commit.Hash == "" {
		return Change{}, nil
	}
	diff, err := repo.Diff(commit.Base, commit.Hash)
	return Change{Artifacts: work, Diff: diff}, err
}

// AsText returns the diff with binary files as text, so that none can escape a rule by passing for one.
func (c Change) AsText(repo *git.Repo) (string, error) {
	commit := schema.Find(c.Artifacts, schema.Commit)
	if commit.Hash != "" && strings.Contains(c.Diff, "\nBinary files ") {
		return repo.Diff(commit.Base, commit.Hash, "--text")
	}
	return c.Diff + c.binary, nil
}

// Covers refuses a name, given from here or from root, that the change does not touch.
func (c Change) Covers(t *schema.Task, root, name string) error {
	path, err := relative(root, name)
	if err != nil {
		return err
	}
	under := func(changed string) bool { return changed == path || strings.HasPrefix(changed, path+"/") }
	if !slices.ContainsFunc(Paths(c.Artifacts), under) {
		return unchanged(t, path)
	}
	return nil
}

func unchanged(t *schema.Task, what string) error {
	return schema.Refuse(schema.CodeUnchanged, "submit what you changed", "%s is unchanged since %s was claimed", what, t.ID)
}

// relative returns the path from root of a file that exists, given from here or from root.
func relative(root, name string) (string, error) {
	abs, _ := filepath.Abs(name)
	for _, candidate := range []string{abs, filepath.Join(root, name)} {
		resolved, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		if path, _ := filepath.Rel(root, resolved); filepath.IsLocal(path) {
			return filepath.ToSlash(path), nil
		}
	}
	return "", schema.Refuse(schema.CodeNoArtifact, "name a file that you made", "there is no %s in %s", name, root)
}

// Commit makes a pinned commit of files on base, or nothing if they are the
// same. The same files at the same time give the same commit.
func Commit(repo *git.Repo, t *schema.Task, base string, files worktree.Files, when int64) ([]schema.Artifact, error) {
	if len(files.Changed) == 0 {
		return nil, nil
	}
	date := fmt.Sprintf("DATE=@%d +0000", when)
	repo = repo.As(t.Author()).With("GIT_AUTHOR_"+date, "GIT_COMMITTER_"+date)
	commit, err := repo.Commit(files.Tree, "Work on "+t.ID+"\n", base)
	if err != nil {
		return nil, err
	}
	return []schema.Artifact{{Kind: schema.Commit, Hash: commit, Base: base, Paths: files.Changed}}, repo.Pin(commit)
}

// FromCommit returns the work that a revision holds for the task's branch.
func FromCommit(s *site.Site, t *schema.Task, rev string) ([]schema.Artifact, error) {
	repo := s.Ledger.Repo
	if repo == nil {
		return nil, schema.Refuse(schema.BadInput, "use --artifact", "there are no commits outside a git repository")
	}
	commit := callersCheckout(repo).Resolve(rev)
	if commit == "" {
		return nil, schema.Refuse(schema.CodeNoArtifact, "name one that git rev-parse knows", "there is no commit %q", rev)
	}
	target, err := s.Target(t.Branch)
	if err != nil {
		return nil, err
	}
	base, err := repo.Run("merge-base", target.Tip, commit)
	if err != nil {
		return nil, schema.Refuse(schema.CodeNoArtifact, "rebase it", "%s shares no history with %s", rev, t.Branch)
	}
	onBranch := base == commit
	if onBranch {
		base = cmp.Or(t.Base, repo.Resolve(commit+"^"), commit)
	}
	files, err := worktree.Without(repo, base, commit+"^{tree}", s.OffLimits())
	if err != nil {
		return nil, err
	}
	work, err := Commit(repo, t, base, files, t.Since.Unix())
	if err != nil {
		return nil, err
	}
	if work == nil || repo.Contains(base, commit) {
		return nil, unchanged(t, "the commit "+rev)
	}
	if !onBranch {
		return work, nil
	}
	work[0].Hash = commit // it is its own landing
	return work, repo.Pin(commit)
}

// callersCheckout returns the checkout that this process is in, which is the one that HEAD means.
func callersCheckout(repo *git.Repo) *git.Repo {
	here := repo
	dir, _ := os.Getwd()
	for _, checkout := range repo.Checkouts() {
		if path, _ := filepath.Rel(checkout.Root, dir); filepath.IsLocal(path) {
			here = checkout
		}
	}
	return here
}

// Shown returns the change that a task last submitted, or else the work kept for it, or else its report.
func Shown(s *site.Site, t *schema.Task) (string, error) {
	work := schema.Find(t.Work, schema.Commit)
	unsubmitted := work.Hash != "" && work.Hash != schema.Find(t.Artifacts, schema.Commit).Hash
	if unsubmitted && t.State != schema.Review {
		return s.Ledger.Repo.Diff(work.Base, work.Hash)
	}
	if diff := schema.Find(t.Artifacts, schema.Diff); diff.Hash != "" {
		data, err := s.Ledger.Object(diff.Hash)
		return string(data), err
	}
	return s.Report(t), nil
}
