package workspace

// This file runs setup, and remembers what it did, so that that is paid for once and is nobody's work.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/prose"
)

// A setupRecord is what setup did to a worktree.
type setupRecord struct {
	Key     string      `json:"key,omitempty"` // a hash of the command, the manifests and the inputs
	Inputs  inputs      `json:"inputs,omitzero"`
	Changed []git.Delta `json:"changed,omitempty"` // what git would add
	Left    []string    `json:"left,omitempty"`    // the rest: ignored files, and folders of dependencies
}

// downloads are the hosts that setup reached on a commit of the branch. On unreviewed work it may reach only those, and the registries.
type downloads struct {
	Key   string   `json:"key,omitempty"` // of that commit's manifests
	Hosts []string `json:"hosts,omitempty"`
}

// manifests are the names of the files that say what a project depends on.
var manifests = strings.Fields(`go.mod go.sum go.work go.work.sum
	package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml yarn.lock .yarnrc.yml .yarnrc .npmrc .nvmrc
	bun.lock bun.lockb deno.json deno.lock
	pyproject.toml setup.py setup.cfg *requirements*.txt *requirements*.in constraints*.txt uv.lock uv.toml poetry.lock pdm.lock
	Pipfile Pipfile.lock pylock*.toml environment.yml environment.yaml pixi.toml pixi.lock .python-version
	Cargo.toml Cargo.lock rust-toolchain rust-toolchain.toml
	pom.xml *.gradle *.gradle.kts gradle.properties gradle.lockfile *.versions.toml gradle-wrapper.properties build.sbt
	Gemfile Gemfile.lock *.gemspec composer.json composer.lock mix.exs mix.lock pubspec.yaml pubspec.lock Package.swift Package.resolved
	*.csproj packages.lock.json conanfile.* vcpkg.json .tool-versions mise.toml .gitmodules .pre-commit-config.yaml`)

// isManifest reports whether setup has to run again when the file changes.
func isManifest(file string) bool {
	dir, name := path.Split(file)
	if strings.HasSuffix(dir, "requirements/") || strings.HasSuffix(name, ".patch") && strings.HasSuffix(dir, "patches/") {
		return true
	}
	return slices.ContainsFunc(manifests, func(pattern string) bool {
		if !strings.Contains(pattern, "*") {
			return pattern == name
		}
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// setupKey names what a setup command depends on in a tree: the manifests, any file that it names, and what it read.
func setupKey(command string, entries map[string]git.Entry, read inputs) string {
	named := map[string]bool{}
	for _, word := range prose.ShellWords(command) {
		named[path.Clean(word)] = true
	}
	key := fmt.Appendln(nil, command)
	listed := map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(entries)) {
		if named[file] || isManifest(file) || entries[file].IsSubmodule() || read.has(file) {
			key = fmt.Appendln(key, file, entries[file].Hash)
		}
		listed[read.listed(file)] = true
	}
	return schema.Sum(fmt.Appendln(key, slices.Sorted(maps.Keys(listed))))
}

// reuseSetup returns the order's files with what setup did to them. If setup has to run again, it forgets that it ran.
func (f *filling) reuseSetup(ctx context.Context) (files string, err error) {
	done := f.Setup
	f.Setup = setupRecord{}
	if f.fittings.Setup == "" || done.Key == "" {
		return f.order.Files, nil
	}
	entries, err := f.list(ctx)
	if err != nil {
		return "", err
	}
	after := map[string]git.Entry{}
	for _, d := range done.Changed {
		after[d.Path] = d.New
	}
	outdated := func(d git.Delta) bool { return f.entries[d.Path] != d.Old }
	holds := setupKey(f.fittings.Setup, entries, done.Inputs) == done.Key && !slices.ContainsFunc(done.Changed, outdated)
	if holds && (!f.order.Spotless || f.restoreInventory(done.Left)) {
		if files, err := f.home.repo.Amend(ctx, f.order.Files, after); err == nil { // git may have pruned what setup wrote
			f.Setup = done
			return files, nil
		}
	}
	return f.order.Files, f.save() // or a kill would leave it on record, and its files gone
}

// setUp runs the setup command, unless what it did still holds.
func (f *filling) setUp(ctx context.Context) error {
	if f.fittings.Setup == "" || f.Setup.Key != "" {
		return nil
	}
	if !f.onBranch {
		if err := f.setUpBranchFirst(ctx); err != nil || f.Setup.Key != "" {
			return err
		}
	}
	return f.runSetup(ctx)
}

// setUpBranchFirst runs setup without the unreviewed work, unless the hosts that it needs are known.
func (f *filling) setUpBranchFirst(ctx context.Context) error {
	base := &filling{Tree: f.Tree, order: f.order, fittings: f.fittings}
	base.order.Files = base.order.Commit
	entries, err := base.list(ctx)
	if err != nil || setupKey(f.fittings.Setup, entries, inputs{}) == f.Downloads.Key {
		return MachineFault(notFilled, err)
	}
	if err := base.layOut(ctx); err != nil {
		return MachineFault(notFilled, err)
	}
	if err := base.runSetup(ctx); err != nil && schema.Code(err) != schema.CodeSetupFailed { // the work may be the fix
		return err
	}
	return MachineFault(notFilled, f.layOut(ctx))
}

func (f *filling) runSetup(ctx context.Context) error {
	command := f.fittings.Setup
	entries, err := f.list(ctx)
	if err != nil {
		return MachineFault(notFilled, err)
	}
	shell := f.Shell(f.fittings.Shell)
	shell.Setup = true
	if !f.onBranch {
		shell.Downloads = f.Downloads.Hosts
	}
	restoreGit, err := f.gitForSetup(ctx)
	if err != nil {
		return MachineFault(notFilled, err)
	}
	read := watchReads(f.Root, entries)
	result, err := shell.Run(ctx, f.Root, command, "")
	if err != nil {
		return err
	}
	f.Setup.Inputs = read()
	lasts, err := f.noteSetup(ctx)
	if err := errors.Join(err, restoreGit()); err != nil {
		return MachineFault("what setup made could not be listed", err)
	}
	if result.Fault != "" {
		said := strings.TrimSpace(prose.Tail(result.Output, 1000) + "\n" + shell.Explain(result))
		return schema.Refuse(schema.CodeSetupFailed, "fix it, or setup in team.yaml", "setup `%s` failed (%s): %s", command, result.Fault, said)
	}
	if f.onBranch {
		f.Downloads = downloads{Key: setupKey(command, entries, inputs{}), Hosts: result.Reached}
	}
	if lasts {
		f.Setup.Key = setupKey(command, entries, f.Setup.Inputs)
	}
	return nil
}

// gitForSetup gives setup a repository that it can use in the sandbox, and in which git status reads no file.
func (f *filling) gitForSetup(ctx context.Context) (restore func() error, _ error) {
	own := *f
	if f.Linked {
		unlinked := *f.Tree
		unlinked.Linked = false
		own.Tree = &unlinked
		if err := own.furnishGit(ctx); err != nil {
			return nil, err
		}
	}
	// git reads each file that is as new as the index.
	index := filepath.Join(f.Root, ".git", "index")
	if err := os.Chtimes(index, time.Time{}, time.Now().Add(2*time.Second)); err != nil {
		return nil, err
	}
	return func() error {
		if f.Linked {
			return f.furnishGit(ctx)
		}
		if info, err := os.Lstat(index); err != nil || !info.Mode().IsRegular() {
			return nil //nolint:nilerr // setup may do as it likes with that repository
		}
		return os.Chtimes(index, time.Time{}, f.Ready)
	}, nil
}

// noteSetup records how the files now differ from the order's, and reports whether that outlasts the next filling.
// A submodule that setup has cloned or patched does not.
func (f *filling) noteSetup(ctx context.Context) (lasts bool, _ error) {
	// Marking the files as unread has changed their times, and each survey would read them all.
	if _, err := f.git().Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil && git.ExitCode(err) != 1 {
		return false, err
	}
	found, err := f.survey(ctx)
	if err != nil {
		return false, err
	}
	f.Setup.Left = slices.Concat(found.ignored, found.litter)
	for _, stray := range found.strays {
		if stray.Kind != CopiedFile {
			f.Setup.Left = append(f.Setup.Left, stray.Path)
		}
	}
	f.Setup.Changed, err = f.home.repo.Deltas(ctx, f.order.Files, found.tree)
	if err == nil && f.order.Spotless {
		err = f.takeInventory()
	}
	cloned := len(f.EmptySubmodules()) < len(f.uncloned())
	return !found.patched && !cloned, err
}
