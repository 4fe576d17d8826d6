// Package check runs checks. Each runs on a clean checkout of exactly what would
// land, never in its author's worktree, so a pass holds for that tree wherever
// it turns up again in the run.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/internal/change"
	"baton/teammate/internal/config"
	"baton/teammate/internal/site"
)

// Stage is when checks run.
type Stage int

// The stages.
const (
	AtSubmit Stage = iota
	AtLanding
)

// Runner runs checks on a member's behalf, and records them.
type Runner struct {
	Site    *site.Site
	Clerk   *site.Clerk
	Library *config.Library
	ByHand  bool // a person's command asked for them, and no model
}

// Outcome is how some checks went.
type Outcome struct {
	Output string
	Failed string   // the first failure, in words
	Events []string // one for each check that ran
}

// Task runs the checks that are due at a stage on a task's artifacts.
func (r Runner) Task(ctx context.Context, t *schema.Task, artifacts []schema.Artifact, at Stage) (Outcome, error) {
	b, err := r.Site.Ledger.Board()
	if err != nil {
		return Outcome{}, err
	}
	role := r.Library.Roles[b.RoleOf(t)]
	commands := r.commands(t, role, change.Paths(artifacts), at)
	s := session{runner: r, task: t.ID, epoch: b.Started, offline: role.Offline}
	commit := schema.Find(artifacts, schema.Commit)
	switch {
	case commit.Hash != "":
		s.base = commit.Base
		s.files = commit.Hash
		if at == AtSubmit {
			s.hook = PreCommit(r.Site.Ledger.Repo)
		}
		if s.hook != "" {
			commands = slices.Insert(commands, 0, preCommit)
		}
	case schema.Find(artifacts, schema.File).Hash == "" && t.Base != "":
		s.base = cmp.Or(r.Site.Ledger.Repo.Tip(t.Branch), t.Base)
		s.files = s.base
	default:
		// The files are in the person's folder. Their own checks run there as they
		// would by hand; a teammate's run confined, and cannot write to it.
		s.trusted = t.AddedBy == schema.Human && r.ByHand && r.Site.Team.Sandbox != config.SandboxRequire
	}
	return s.run(ctx, commands)
}

// Base fails if setup or a team-wide check fails on a commit, before anything has changed.
func (r Runner) Base(ctx context.Context, commit string) error {
	b, err := r.Site.Ledger.Board()
	if err != nil {
		return err
	}
	var commands []string
	for _, c := range r.Site.Team.Checks {
		commands = append(commands, c.Run)
	}
	s := session{runner: r, epoch: b.Started, base: commit, files: commit}
	if len(commands) == 0 && r.Site.Team.Setup != "" {
		defer s.giveBack()
		if err := s.borrow(ctx); err != nil {
			return errors.New(err.Error()) // a failure, not a refusal
		}
	}
	outcome, err := s.run(ctx, commands)
	if err != nil || outcome.Failed == "" {
		return err
	}
	return fmt.Errorf("no attempt was spent, since the base commit %.7s fails already; mend that, or team.yaml: %s", commit, outcome.Failed)
}

// commands lists the checks for a change to paths: the team's, the task's, and
// those of the rules that cover it and of its role's skills.
func (r Runner) commands(t *schema.Task, role schema.Role, paths []string, at Stage) (all []string) {
	add := func(commands ...string) {
		for _, c := range commands {
			due := at == AtLanding || !slices.Contains(t.Slow, c)
			if due && !slices.Contains(all, c) {
				all = append(all, c)
			}
		}
	}
	if len(paths) > 0 {
		for _, c := range r.Site.Team.Checks {
			if c.At != config.AtLanding || at == AtLanding {
				add(c.Run)
			}
		}
		for _, name := range role.Skills {
			add(r.Library.Skills[name].Checks...)
		}
	}
	add(t.Checks...)
	for _, rule := range r.Library.Rules {
		if slices.ContainsFunc(paths, rule.Covers) {
			add(rule.Checks...)
		}
	}
	return all
}

// preCommit stands for the repository's pre-commit hook, which runs with the
// change staged. It may stage more, so it gets an index and objects of its own.
const preCommit = `objects=$(git rev-parse --path-format=absolute --git-path objects) &&
cp "$(git rev-parse --git-path index)" "$TMPDIR/index" && mkdir "$TMPDIR/objects" &&
GIT_INDEX_FILE=$TMPDIR/index GIT_OBJECT_DIRECTORY=$TMPDIR/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=$objects exec "$BATON_HOOK"`

// PreCommit returns the person's pre-commit hook, or "".
func PreCommit(repo *git.Repo) string {
	dir := filepath.Join(repo.Common, "hooks")
	// The last value is baton's own, which turns hooks off.
	if values, _ := repo.List("config", "-z", "--type=path", "--get-all", "core.hooksPath"); len(values) > 1 {
		dir = values[len(values)-2]
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(repo.Root, dir)
	}
	hook := filepath.Join(dir, "pre-commit")
	if info, err := os.Stat(hook); err != nil || info.Mode()&0o111 == 0 {
		return ""
	}
	return hook
}
