package check

// This file runs the user's own hooks, as git commit would, with the change staged.

import (
	"context"
	"path/filepath"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// runHooks runs both kinds of hook: the file in the user's directory, and the commands in git's settings.
const runHooks = `git -c core.hooksPath="$BATON_HOOKS" hook run --ignore-missing `

// messageMark separates what the commit-msg hook prints from the message as the hook leaves it.
const messageMark = "\n--- the message ---\n"

const runCommitMsg = `cat > .git/COMMIT_EDITMSG && ` + runHooks + git.CommitMsg +
	` -- .git/COMMIT_EDITMSG && printf %s "$BATON_MARK" && cat .git/COMMIT_EDITMSG`

// hookCall returns the call that runs an event's hooks. message is for commit-msg.
// The user's copy of a hook is the one that runs, so the call may read that copy's directory.
func (s *Session) hookCall(ctx context.Context, hooks git.Hooks, event, message string) call {
	c := call{name: "the " + event + " hook", command: runHooks + event, env: []string{"BATON_HOOKS=" + hooks.Dir}, programs: hooks.Commands(event)}
	if file := hooks.File(event); file != "" {
		dir := hooks.Dir
		if filepath.Base(dir) == "_" { // husky's .husky/_ calls the scripts in .husky
			dir = filepath.Dir(dir)
		}
		c.reads = []string{file}
		if !disk.Exists(filepath.Join(dir, ".git")) {
			c.reads = append(c.reads, dir)
		}
	}
	if event == git.CommitMsg {
		name, email := s.runner.Ledger.Repo.User(ctx)
		c.command = runCommitMsg
		c.input = message
		c.env = append(c.env, "BATON_MARK="+messageMark,
			"GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email)
	}
	return c
}

// PreCommit runs the pre-commit hook, if there is one, on a change.
func (s *Session) PreCommit(ctx context.Context, hooks git.Hooks, commit schema.Artifact) (Outcome, error) {
	_, outcome, err := s.runHook(ctx, hooks, git.PreCommit, commit, "")
	return outcome, err
}

// CommitMsg runs the commit-msg hook, if there is one, and returns the message as the hook leaves it.
func (s *Session) CommitMsg(ctx context.Context, hooks git.Hooks, commit schema.Artifact, message string) (string, Outcome, error) {
	return s.runHook(ctx, hooks, git.CommitMsg, commit, message)
}

func (s *Session) runHook(ctx context.Context, hooks git.Hooks, event string, commit schema.Artifact, message string) (edited string, outcome Outcome, _ error) {
	if hooks.Find(event) == "" {
		return message, outcome, ctx.Err() // an interrupted search finds no hook either
	}
	on, err := s.target(ctx, commit.Base, commit.Hash, "")
	if err != nil {
		return "", outcome, err
	}
	c := s.hookCall(ctx, hooks, event, message)
	r, err := s.runCached(ctx, on, c)
	if err != nil {
		return "", outcome, err
	}
	outcome.add(r)
	if r.Verdict == schema.VerdictPassed {
		_, edited, _ = strings.Cut(r.ran.Output, messageMark)
		return edited, outcome, nil
	}
	outcome.Failed = r.failure(c.name)
	// If the cause may lie outside the change, try the base too. A bad message fails on any tree, so for commit-msg the base tells less.
	if r.setupErr != nil || r.ran.ExitCode == notFound || r.advice != "" && event == git.PreCommit {
		err = s.failsOnBase(ctx, on, c, c.name, r)
	}
	return "", outcome, err
}
