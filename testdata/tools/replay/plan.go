package main

// This file turns a commit into the tool calls that make it.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"baton/teammate/model/scripted"
	"baton/teammate/prose"
)

// Each write_file is a turn. What lies beyond these is checked out by one command.
const (
	maxWrites    = 20
	maxWriteSize = 256 << 10
)

// The commands of an author. Each reads its paths from a file, since a path may
// be any bytes, and there may be more than a command line holds.
const (
	removeCommand = `xargs -0 rm -rf -- < %s`

	// The worktree's own index cannot be written from the sandbox.
	checkoutCommand = `export GIT_INDEX_FILE="$TMPDIR/index" && git read-tree %s && git checkout-index --force -z --stdin < %%s`

	// Where a submodule's commit is not at hand, an empty repository with that HEAD stands for it.
	submoduleCommand = `xargs -0 -n 2 sh -c '{ test -e "./$1/.git" && git -C "./$1" checkout --quiet --detach "$2"; } ||
{ rm -rf "./$1" && git init --quiet --object-format="$(git rev-parse --show-object-format)" "./$1" && echo "$2" > "./$1/.git/HEAD"; }
' sh < %s`
)

// A plan is a commit's changes, sorted by how they are made.
type plan struct {
	removals   []string
	checkouts  []string
	submodules []string // each path, and then its commit
	writes     []scripted.Reply
}

// callsFor returns the tool calls that give the branch the tree of a commit.
// The lists of paths that they read are written to dir.
func callsFor(clone repo, hash, dir string) ([]scripted.Reply, error) {
	differences, err := clone.differences(hash)
	if err != nil {
		return nil, err
	}
	var p plan
	for _, d := range differences {
		if d.newMode == modeAbsent {
			p.removals = append(p.removals, d.path)
		}
	}
	for _, d := range differences {
		if err := p.add(clone, d); err != nil {
			return nil, err
		}
	}
	steps := []struct {
		name, command string
		items         []string
	}{
		{"removals", removeCommand, p.removals}, // first, since a file may give way to a directory
		{"checkouts", fmt.Sprintf(checkoutCommand, hash), p.checkouts},
		{"submodules", submoduleCommand, p.submodules},
	}
	var calls []scripted.Reply
	for _, step := range steps {
		if len(step.items) == 0 {
			continue
		}
		list := filepath.Join(dir, hash+"."+step.name)
		if err := os.WriteFile(list, []byte(strings.Join(step.items, "\x00")+"\x00"), 0o644); err != nil {
			return nil, err
		}
		calls = append(calls, scripted.Call("run", "command", fmt.Sprintf(step.command, prose.ShellQuote(list))))
	}
	return append(calls, p.writes...), nil
}

func (p *plan) add(clone repo, d difference) error {
	switch {
	case d.newMode == modeAbsent:
	case d.newMode == modeSubmodule:
		p.submodules = append(p.submodules, d.path, d.newHash)
	case p.mayWrite(d):
		return p.addPlain(clone, d)
	default:
		p.checkouts = append(p.checkouts, d.path)
	}
	return nil
}

// mayWrite reports whether d is a plain file that takes the place of nothing else, with a name that JSON can carry.
func (p *plan) mayWrite(d difference) bool {
	plain := d.newMode == modePlain && (d.oldMode == modePlain || d.oldMode == modeAbsent)
	if !plain || len(p.writes) == maxWrites || !utf8.ValidString(d.path) {
		return false
	}
	wasFolder := slices.ContainsFunc(p.removals, func(path string) bool { return strings.HasPrefix(path, d.path+"/") })
	return !wasFolder
}

// addPlain uses write_file if the file is text, both before and after.
func (p *plan) addPlain(clone repo, d difference) error {
	content, err := clone.git("cat-file", "blob", d.newHash)
	if err != nil {
		return err
	}
	old := ""
	if d.oldMode != modeAbsent {
		old, err = clone.git("cat-file", "blob", d.oldHash)
	}
	if err != nil {
		return err
	}
	if smallText(old) && smallText(content) {
		if old != "" { // write_file keeps a file's line ends, and will not replace what has not been read
			p.removals = append(p.removals, d.path)
		}
		p.writes = append(p.writes, scripted.Call("write_file", "path", d.path, "content", content))
	} else {
		p.checkouts = append(p.checkouts, d.path)
	}
	return nil
}

func smallText(content string) bool {
	return len(content) <= maxWriteSize && utf8.ValidString(content) && !strings.Contains(content, "\x00")
}
