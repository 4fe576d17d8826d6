package teammate

// This file prepares worktrees, and saves the work in them.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/sandbox"
	"baton/teammate/internal/worktree"
)

// policy returns what a command in a worktree may do.
func (s *Seat) policy(dir string, offline bool) sandbox.Policy {
	l, allow := s.Ledger, s.team.Allow
	p := sandbox.Policy{
		Off: s.team.Sandbox == "off", Own: dir, Write: allow.Write, Reveal: allow.Read, Offline: offline,
		Protect: []string{l.Root, l.Path, filepath.Dir(s.home.Dir)}, Hide: []string{filepath.Dir(l.Dir)},
		Env: slices.Concat(allow.Env, []string{runVariable, "BATON_FILE=" + l.Path, "BATON_AS=" + s.Name}),
	}
	if l.Repo != nil {
		p.Protect = append(p.Protect, l.Repo.Common)
	}
	if s.Name == schema.Human || s.Name == schema.Baton { // a check is nobody, least of all the person
		p.Env[len(p.Env)-1] = "BATON_AS=check"
	}
	return p
}

// unconfined returns why commands are not confined, or nil if they are.
func (s *Seat) unconfined() error {
	if s.team.Sandbox == "off" {
		return fmt.Errorf("team.yaml says sandbox: off")
	}
	return sandbox.Available()
}

func (s *Seat) requireSandbox() error {
	if err := s.unconfined(); err != nil && s.team.Sandbox == "require" {
		return schema.Refuse(schema.BadInput, "run where there is one, or remove sandbox: require", "commands cannot be confined: %v", err)
	}
	return nil
}

// shell runs a command under a policy, within the limits on commands.
func (s *Seat) shell(ctx context.Context, p sandbox.Policy, dir, command, input string) (sandbox.Result, error) {
	if err := s.requireSandbox(); err != nil {
		return sandbox.Result{}, err
	}
	proc, err := p.Prepare(dir, command)
	if err != nil {
		return sandbox.Result{}, err
	}
	if input != "" {
		proc.Stdin = strings.NewReader(input)
	}
	return proc.Wait(ctx, s.team.Limits.Command.Time, s.team.Limits.Command.Output)
}

// hook runs one of the person's own commands in their checkout, unconfined.
// What it is told comes in variables and on its input, never in its text.
func (s *Seat) hook(ctx context.Context, command string, t *schema.Task, text string, env ...string) error {
	env = slices.Concat(os.Environ(), env, []string{"BATON_TASK=" + t.ID, "BATON_TITLE=" + t.Title, "BATON_TEXT=" + schema.Line(text, 4000)})
	result, err := s.shell(ctx, sandbox.Policy{Off: true, Env: env}, s.Ledger.Root, command, text+"\n")
	if err == nil && result.Fault != "" {
		err = fmt.Errorf("%s: %s: %s", command, result.Fault, schema.Line(result.Output, 300))
	}
	return err
}

// notify tells the person that a task needs them, if they have said how.
func (s *Seat) notify(ctx context.Context, t *schema.Task, text string) {
	if s.team.Notify == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	if err := s.hook(ctx, s.team.Notify, t, t.ID+" "+t.Title+": "+text); err != nil {
		s.log(t.ID, "notify failed: "+err.Error())
	}
}

// log records something that happened, and changes nothing.
func (s *Seat) log(id, text string) {
	_, err := s.Ledger.Record(s.request(schema.Log, id, text))
	s.warn(err)
}

// offLimits lists the paths that are never part of a teammate's change.
func (s *Seat) offLimits() []string {
	literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	link, _ := filepath.Rel(s.Ledger.Root, s.Ledger.Path)
	return append([]string{".baton", literal.Replace(s.Ledger.Name), literal.Replace(filepath.ToSlash(link))}, s.team.Copy...)
}

// manifests are the files whose change means that setup has to run again.
var manifests = strings.Fields("go.sum package-lock.json pnpm-lock.yaml yarn.lock requirements.txt uv.lock poetry.lock Cargo.lock Gemfile.lock")

// prepare makes the worktree name hold a commit, with the files of a tree on
// top if one is given. The caller holds its lock.
func (s *Seat) prepare(ctx context.Context, name, commit, files string, job worktree.Job) (*worktree.Tree, error) {
	tree, err := s.home.Ensure(name, commit)
	if err != nil {
		return nil, err
	}
	old := tree.Job()
	job.Setup, job.Prepared, job.Ignored, job.Time = old.Setup, old.Prepared, old.Ignored, time.Now().Unix()
	if old.Task != "" { // half reset, it is no task's work
		if err := tree.SetJob(worktree.Job{Setup: old.Setup, Prepared: old.Prepared, Ignored: old.Ignored}); err != nil {
			return nil, err
		}
	}
	if err := tree.Reset(commit, files, name != s.Name); err != nil {
		return nil, err
	}
	if err := tree.Copy(s.Ledger.Root, s.team.Copy); err != nil {
		return nil, fmt.Errorf("copy: %w", err)
	}
	if s.team.Setup != "" {
		blobs, _ := tree.Run(append([]string{"ls-files", "--stage", "--"}, manifests...)...)
		job.Setup = schema.Sum([]byte(s.team.Setup + blobs))
	}
	if job.Setup != old.Setup {
		result, err := s.shell(ctx, s.policy(tree.Root, false), tree.Root, s.team.Setup, "")
		if err != nil {
			return nil, err
		} else if result.Fault != "" {
			return nil, schema.Refuse("setup_failed", "mend it, or setup in team.yaml", "setup `%s` failed (%s): %s", s.team.Setup, result.Fault, tail(result.Output, 1000))
		}
		if job.Prepared, job.Ignored, err = tree.Untracked(); err != nil {
			return nil, err
		}
	}
	if job.Task == "" && job.Setup == old.Setup {
		return tree, nil
	}
	return tree, tree.SetJob(job)
}

// checkout prepares the member's own worktree, after saving what was in it.
func (s *Seat) checkout(ctx context.Context, commit, files string, job worktree.Job) (string, error) {
	if err := s.salvage(s.Name); err != nil {
		return "", err
	}
	unlock, err := disk.Lock(ctx, s.home.LockPath(s.Name), false)
	if err != nil {
		return "", err
	}
	defer unlock()
	tree, err := s.prepare(ctx, s.Name, commit, files, job)
	if err != nil {
		return "", err
	}
	return tree.Root, nil
}

// treeFor returns the worktree in which t's latest author worked on it, or nil.
func (s *Seat) treeFor(t *schema.Task) *worktree.Tree {
	if t.Author() == "" {
		return nil
	}
	tree := s.home.Find(t.Author())
	if tree == nil || tree.Job().Task != t.ID || tree.Job().Claim != t.Claimed {
		return nil
	}
	return tree
}

// workSoFar commits what is in t's worktree, if it has one and that has changed.
// The same files give the same commit.
func (s *Seat) workSoFar(t *schema.Task) ([]schema.Artifact, error) {
	if t.State == schema.Review || s.treeFor(t) == nil {
		return nil, nil
	}
	unlock, err := disk.LockWithin(disk.Patience, s.home.LockPath(t.Author()), false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	tree := s.treeFor(t)
	if tree == nil {
		return nil, nil
	}
	job := tree.Job()
	files, err := tree.Snapshot(job.Base, s.offLimits())
	if err != nil {
		return nil, fmt.Errorf("saving the work in %s: %w", tree.Root, err)
	}
	return s.commitOf(t, job.Base, files, job.Time)
}

// commitOf makes a pinned commit of files on base, or nothing if they are the same.
func (s *Seat) commitOf(t *schema.Task, base string, files worktree.Files, when int64) ([]schema.Artifact, error) {
	if len(files.Changed) == 0 {
		return nil, nil
	}
	date := fmt.Sprintf("DATE=@%d +0000", when)
	repo := s.Ledger.Repo.As(t.Author()).With("GIT_AUTHOR_"+date, "GIT_COMMITTER_"+date)
	commit, err := repo.Commit(files.Tree, "Work on "+t.ID+"\n", base)
	if err != nil {
		return nil, err
	}
	return []schema.Artifact{{Kind: schema.Commit, Hash: commit, Base: base, Paths: files.Changed}}, repo.Pin(commit)
}

// salvage keeps the work in a member's worktree if its claim ended without it,
// as when the person took the task away by hand.
func (s *Seat) salvage(name string) error {
	tree := s.home.Find(name)
	if tree == nil || tree.Job().Task == "" {
		return nil
	}
	t, err := s.task(tree.Job().Task)
	if err != nil || t.Author() != name || t.State == schema.Completed {
		return nil //nolint:nilerr // a task that is gone has no work to keep
	}
	work, err := s.workSoFar(t)
	if err != nil || work == nil || work[0].Hash == schema.Find(t.Work, schema.Commit).Hash {
		return err
	}
	return s.Ledger.Update(func(tx *ledger.Tx) error {
		// If the task has moved on, the commit stays pinned all the same.
		_, _ = tx.Try(schema.Event{Kind: schema.Keep, Actor: schema.Baton, Task: t.ID, Artifacts: work, Causes: []string{schema.Ref(t.Claimed)}})
		return nil
	})
}

// tail returns the end of text, in at most about n bytes.
func tail(text string, n int) string {
	if text = strings.TrimSpace(text); len(text) > n {
		return "…" + strings.ToValidUTF8(text[len(text)-n:], "")
	}
	return text
}
