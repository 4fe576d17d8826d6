package check

// This file runs the person's own hooks, as git commit would, with the change staged.

import (
	"context"
	"path/filepath"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// hookProbe returns the probe for an event's hooks, or false if the user has none. It is the user's
// copy of a hook that runs, so it may read the directory that it is part of.
func (s *Session) hookProbe(hooks git.Hooks, event, command string) (probe, bool) {
	p := probe{name: "the " + event + " hook", command: command, env: []string{"BATON_HOOKS=" + hooks.Dir}, programs: hooks.Commands(event)}
	if file := hooks.File(event); file != "" {
		dir := hooks.Dir
		if filepath.Base(dir) == "_" { // husky's .husky/_ calls the scripts in .husky
			dir = filepath.Dir(dir)
		}
		p.reads = []string{file}
		if !disk.Exists(filepath.Join(dir, ".git")) {
			p.reads = append(p.reads, dir)
		}
	}
	return p, hooks.Find(event) != ""
}

// runHooks runs both kinds: the file in the user's directory, and the commands in git's settings.
const runHooks = `git -c core.hooksPath="$BATON_HOOKS" hook run --ignore-missing `

func (s *Session) preCommitProbe(hooks git.Hooks) (probe, bool) {
	return s.hookProbe(hooks, git.PreCommit, runHooks+git.PreCommit)
}

// PreCommit runs the pre-commit hook on a change, if there is one.
func (s *Session) PreCommit(ctx context.Context, hooks git.Hooks, commit schema.Artifact) (outcome Outcome, err error) {
	p, exists := s.preCommitProbe(hooks)
	if !exists {
		return outcome, nil
	}
	on, err := s.subject(ctx, commit.Base, commit.Hash, "")
	if err != nil {
		return outcome, err
	}
	r, err := s.try(ctx, on, p)
	if err != nil {
		return outcome, err
	}
	return s.verdictOf(ctx, on, p, r)
}

func (s *Session) verdictOf(ctx context.Context, on subject, p probe, r result) (outcome Outcome, err error) {
	outcome.add(r)
	if r.Verdict == schema.VerdictPassed {
		return outcome, nil
	}
	outcome.Failed = r.failure(p.name)
	// What fails for a cause outside the change does so without it. A message is the same on any tree, so less counts there.
	suspect := r.ran.ExitCode == notFound || r.advice != "" && p.input == ""
	if r.setupErr == nil && !suspect {
		return outcome, nil
	}
	return outcome, s.failsAnyway(ctx, on, p, p.name, r)
}

// messageMark stands between what the commit-msg hook prints, and the message as it leaves it.
const messageMark = "\n--- the message ---\n"

const judgeMessage = `cat > .git/COMMIT_EDITMSG && ` + runHooks + git.CommitMsg +
	` -- .git/COMMIT_EDITMSG && printf %s "$BATON_MARK" && cat .git/COMMIT_EDITMSG`

func (s *Session) commitMsgProbe(ctx context.Context, hooks git.Hooks, message string) (probe, bool) {
	p, exists := s.hookProbe(hooks, git.CommitMsg, judgeMessage)
	if !exists {
		return p, false
	}
	name, email := s.runner.Ledger.Repo.User(ctx)
	p.input = message
	p.env = append(p.env, "BATON_MARK="+messageMark,
		"GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email)
	return p, true
}

// CommitMsg has the commit-msg hook, if there is one, judge a message, and returns that as the hook leaves it.
func (s *Session) CommitMsg(ctx context.Context, hooks git.Hooks, commit schema.Artifact, message string) (string, Outcome, error) {
	p, exists := s.commitMsgProbe(ctx, hooks, message)
	if !exists {
		return message, Outcome{}, nil
	}
	on, err := s.subject(ctx, commit.Base, commit.Hash, "")
	if err != nil {
		return "", Outcome{}, err
	}
	r, err := s.confirm(ctx, on, p)
	if err != nil {
		return "", Outcome{}, err
	}
	outcome, err := s.verdictOf(ctx, on, p, r)
	_, edited, _ := strings.Cut(r.ran.Output, messageMark)
	return edited, outcome, err
}
