package teammate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/internal/worktree"
)

// Submission is what an author hands in. With neither files nor a commit it is
// what is in the member's worktree, or else the summary as a report.
type Submission struct {
	Summary string
	Files   []string
	Commit  string
}

// A change is a submission, resolved.
type change struct {
	artifacts []schema.Artifact // a commit, files, or none
	diff      string
	hidden    string // the diff of its binary files, as text
	flags     []string
}

// Submit sends a task to review, if it breaks no rule and its checks pass.
func (s *Seat) Submit(ctx context.Context, id string, sub Submission) (*schema.Task, error) {
	lib, err := s.library()
	if err != nil {
		return nil, err
	}
	e := s.request(schema.Submit, id, clip(strings.TrimSpace(sub.Summary), 2000))
	var t *schema.Task
	if err := s.Ledger.Update(func(tx *ledger.Tx) error { // before any check is spent on it
		trial := e
		trial.Artifacts, t = []schema.Artifact{{Kind: schema.Report, Hash: "any"}}, tx.Board.Task(id)
		_, err := schema.Decide(tx.Board, trial)
		return tx.Refuse(e, cmp.Or(err, s.steered(t)))
	}); err != nil {
		return nil, err
	}
	c, err := s.resolve(t, sub)
	if err != nil {
		return nil, s.refuse(schema.Submit, t.ID, err)
	}
	e.Artifacts = c.artifacts
	for _, part := range [][2]string{{schema.Diff, c.diff}, {schema.Report, strings.TrimSpace(sub.Summary)}} {
		if err := s.attach(&e, part[0], part[1]); err != nil {
			return nil, err
		}
	}
	if t.Judged == schema.Content(e.Artifacts) {
		return nil, s.refuse(schema.Submit, t.ID, schema.Refuse(unchangedCode, "deal with its issues first", "this is the very artifact that was rejected for %s", t.ID))
	}
	if e.Gates, err = s.enforce(lib, t, c); err != nil {
		return nil, err
	}
	run, err := s.check(ctx, lib, t, c.artifacts, atSubmit)
	if err != nil {
		return nil, err
	} else if run.failed != "" {
		return nil, s.refuse(schema.Submit, t.ID, schema.Refuse(checkFailedCode, "fix that, and submit again", "%s", run.failed))
	}
	e.Items, e.Causes = append(c.flags, suspect(t, c)...), append(e.Causes, run.events...)
	if err := s.attach(&e, schema.Output, run.output); err != nil {
		return nil, err
	}
	gated := false
	err = s.write(ctx, func(tx *ledger.Tx) error {
		now := tx.Board.Task(t.ID)
		if now.State == schema.InProgress && now.Owner == s.Name && (now.Claimed != t.Claimed || !slices.Equal(now.Checks, t.Checks)) {
			return tx.Refuse(e, schema.Refuse("stale", "submit it again", "%s changed while its checks ran", t.ID))
		} else if err := s.steered(now); err != nil {
			return tx.Refuse(e, err)
		}
		_, err := tx.Do(e)
		gated = err == nil && slices.Contains(tx.Board.Missing(tx.Board.Task(t.ID)), schema.Human)
		return err
	})
	if err != nil {
		return nil, err
	}
	if gated {
		s.notify(ctx, t, "waits for your approval")
	}
	return s.finish(ctx, t.ID)
}

const unchangedCode, checkFailedCode = "unchanged", "check_failed"

// attach stores text, if there is any, for an event to carry.
func (s *Seat) attach(e *schema.Event, kind, text string) error {
	if text == "" {
		return nil
	}
	a, err := s.Ledger.Put(kind, []byte(text))
	e.Artifacts = append(slices.Clip(e.Artifacts), a)
	return err
}

// steered refuses a model that has not read what the person last said.
func (s *Seat) steered(t *schema.Task) error {
	if !s.live || t == nil || t.Owner != s.Name {
		return nil
	}
	unread, err := s.box().Unread()
	if t.Exec != "" && t.State == schema.InProgress { // a command reads no mail
		unread = nil
	}
	if len(t.Steering) > 0 || slices.ContainsFunc(unread, func(m schema.Message) bool { return m.From == schema.Human }) {
		return schema.Refuse("unread", "read it in your inbox, act on it, and try again", "the person has said something about your work that you have not read")
	}
	return err
}

func (s *Seat) resolve(t *schema.Task, sub Submission) (c change, err error) {
	tree := s.treeFor(t)
	switch {
	case sub.Commit != "":
		c.artifacts, err = s.givenCommit(t, sub.Commit)
	case tree != nil:
		c.artifacts, err = s.workSoFar(t)
	case len(sub.Files) > 0:
		return s.givenFiles(t, sub.Files)
	}
	if err != nil {
		return c, err
	}
	commit, root := schema.Find(c.artifacts, schema.Commit), s.Ledger.Root
	if tree != nil {
		root = tree.Root
	}
	for _, name := range sub.Files {
		path, err := relative(root, name)
		if err == nil && !slices.ContainsFunc(commit.Paths, func(p string) bool { return p == path || strings.HasPrefix(p, path+"/") }) {
			err = unchanged(t, path)
		}
		if err != nil {
			return c, err
		}
	}
	if commit.Hash != "" {
		c.diff, err = s.Ledger.Repo.Diff(commit.Base, commit.Hash)
	} else if strings.TrimSpace(sub.Summary) == "" {
		err = schema.Refuse("no_artifact", "name what you made with --artifact or --commit, or say in a summary why nothing had to change", "%s has nothing to show for it", t.ID)
	}
	return c, err
}

func unchanged(t *schema.Task, what string) error {
	return schema.Refuse(unchangedCode, "submit what you changed", "%s is unchanged since %s was claimed", what, t.ID)
}

// relative returns the path from root of a file that exists, given from here or from root.
func relative(root, name string) (string, error) {
	abs, _ := filepath.Abs(name)
	for _, candidate := range []string{abs, filepath.Join(root, name)} {
		real, err := filepath.EvalSymlinks(candidate)
		if path, _ := filepath.Rel(root, real); err == nil && filepath.IsLocal(path) {
			return filepath.ToSlash(path), nil
		}
	}
	return "", schema.Refuse("no_artifact", "name a file that you made", "there is no %s in %s", name, root)
}

// givenCommit returns the change that a commit makes to the task's branch.
func (s *Seat) givenCommit(t *schema.Task, rev string) ([]schema.Artifact, error) {
	repo := s.Ledger.Repo
	if repo == nil {
		return nil, schema.Refuse(schema.BadInput, "use --artifact", "there are no commits outside a git repository")
	}
	here := repo
	dir, _ := os.Getwd()
	for _, checkout := range repo.Checkouts() { // HEAD means the one that the caller is in
		if path, _ := filepath.Rel(checkout.Root, dir); filepath.IsLocal(path) {
			here = checkout
		}
	}
	commit := here.Resolve(rev)
	if commit == "" {
		return nil, schema.Refuse("no_artifact", "name one that git rev-parse knows", "there is no commit %q", rev)
	}
	_, tip, err := s.target(t.Branch, false)
	if err != nil {
		return nil, err
	}
	base, err := repo.Run("merge-base", tip, commit)
	if err != nil {
		return nil, schema.Refuse("no_artifact", "rebase it", "%s shares no history with %s", rev, t.Branch)
	}
	onBranch := base == commit
	if onBranch {
		base = cmp.Or(t.Base, repo.Resolve(commit+"^"), commit)
	}
	files, err := worktree.Without(repo, base, commit+"^{tree}", s.offLimits())
	if err != nil {
		return nil, err
	}
	work, err := s.commitOf(t, base, files, t.Since.Unix())
	if err == nil && (work == nil || repo.Contains(base, commit)) {
		err = unchanged(t, "the commit "+rev)
	}
	if err == nil && onBranch { // it is its own landing
		work[0].Hash, err = commit, repo.Pin(commit)
	}
	return work, err
}

const maxFile = 16 << 20

// givenFiles stores files of the person's checkout. They are in place, so there is nothing to land.
func (s *Seat) givenFiles(t *schema.Task, names []string) (c change, err error) {
	root := s.Ledger.Root
	for _, name := range names {
		top, err := relative(root, name)
		if err != nil {
			return c, err
		}
		before := len(c.artifacts)
		err = fs.WalkDir(os.DirFS(root), top, func(path string, e fs.DirEntry, err error) error {
			if err == nil && e.Name() == ".git" && e.IsDir() {
				return fs.SkipDir
			} else if err != nil || !e.Type().IsRegular() || schema.Match(s.offLimits(), path) {
				return err
			}
			return s.addFile(&c, t, path)
		})
		if err != nil {
			return c, err
		} else if len(c.artifacts) == before {
			return c, unchanged(t, top)
		}
	}
	return c, nil
}

// addFile adds a file to a change, unless it is as it was when the task was claimed.
func (s *Seat) addFile(c *change, t *schema.Task, path string) error {
	info, err := os.Stat(filepath.Join(s.Ledger.Root, path))
	if err != nil {
		return err
	} else if info.Size() > maxFile {
		return schema.Refuse(schema.BadInput, "commit it, and submit the commit", "%s is larger than the limit of 16 MiB", path)
	}
	data, err := os.ReadFile(filepath.Join(s.Ledger.Root, path))
	if err != nil {
		return err
	}
	old, tracked := "", false
	if t.Base != "" {
		old, err = s.Ledger.Repo.Pipe("", "cat-file", "blob", t.Base+":"+path)
		tracked = err == nil
	}
	if tracked && old == string(data) {
		return nil
	}
	if !tracked && info.ModTime().Before(t.Since.Add(-20*time.Millisecond)) && len(t.Artifacts) == 0 { // file times run a little behind
		c.flags = append(c.flags, fmt.Sprintf("`%s` was last written before the task was claimed", path))
	}
	a, err := s.Ledger.Put(schema.File, data)
	a.Paths = []string{path}
	c.artifacts = append(c.artifacts, a)
	c.diff += fmt.Sprintf("diff --git a/%s b/%[1]s\n", path)
	if bytes.IndexByte(data, 0) >= 0 {
		c.diff += fmt.Sprintf("Binary file %.12s\n", a.Hash)
		c.hidden += "diff --git a b\n" + udiff.Unified("a/"+path, "b/"+path, old, strings.ToValidUTF8(string(data), "?"))
	} else {
		c.diff += udiff.Unified("a/"+path, "b/"+path, old, string(data))
	}
	return err
}
