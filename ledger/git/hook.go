package git

// This file finds the user's hooks: those in a directory, and those that git's settings define.

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The hooks that baton runs.
const (
	PreCommit = "pre-commit"
	CommitMsg = "commit-msg"
)

// Hooks are the user's hooks.
type Hooks struct {
	Dir      string
	settings []Setting
}

// Hooks returns the user's hooks.
func (r *Repo) Hooks(ctx context.Context) Hooks {
	h := Hooks{Dir: filepath.Join(r.Common, "hooks")}
	h.settings, _ = r.Settings(ctx) // if git cannot read them, its next call says so
	for _, s := range h.settings {
		if s.Key != "core.hookspath" {
			continue
		}
		if rest, ok := strings.CutPrefix(s.Value, "~/"); ok {
			s.Value = filepath.Join(os.Getenv("HOME"), rest)
		}
		h.Dir = join(r.Root, s.Value)
	}
	return h
}

// File returns the path of the hook of that name in the directory, or "".
func (h Hooks) File(event string) string {
	hook := filepath.Join(h.Dir, event)
	if info, err := os.Stat(hook); err != nil || info.Mode()&0o111 == 0 {
		return ""
	}
	return hook
}

// Commands lists the commands that the settings define for an event.
func (h Hooks) Commands(event string) (commands []string) {
	for _, s := range h.settings {
		name, isCommand := strings.CutSuffix(s.Key, ".command")
		if isCommand && strings.HasPrefix(name, "hook.") && slices.Contains(h.settings, Setting{Key: name + ".event", Value: event}) {
			commands = append(commands, s.Value)
		}
	}
	return commands
}

// Find names all that runs for an event, or returns "".
func (h Hooks) Find(event string) string {
	all := h.Commands(event)
	if file := h.File(event); file != "" {
		all = append(all, file)
	}
	return strings.Join(all, "; ")
}

// readOnly lists the commands that run no hook, and that baton calls most.
var readOnly = strings.Fields(`cat-file commit-tree config diff-files diff-index diff-tree for-each-ref grep hash-object log ls-files
	ls-tree merge-base merge-tree mktree rev-list rev-parse var version`)

// withoutHooks returns the options that turn off the hooks in git's settings, which core.hooksPath does not.
func (r *Repo) withoutHooks(ctx context.Context, command string) []string {
	if slices.Contains(readOnly, command) {
		return nil
	}
	settings, _ := r.Settings(ctx) // if git cannot read them, the command fails too
	var events []string
	for _, s := range settings {
		if strings.HasPrefix(s.Key, "hook.") && strings.HasSuffix(s.Key, ".event") {
			events = append(events, "--config-env="+s.Key+"="+emptyVariable) // an empty value clears the hook's events
		}
	}
	return events
}

// emptyVariable is set to "" for each call. Unlike -c, --config-env takes a key with "=" in it.
const emptyVariable = "BATON_EMPTY"
