package worktree

// This file runs setup, and remembers what it did, so that that is paid for once and is nobody's work.

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/internal/prose"
)

// A setupRecord is what setup did to a worktree.
type setupRecord struct {
	Key     string      `json:"key,omitempty"`     // a hash of the command, and of the manifests that it read
	Changed []git.Delta `json:"changed,omitempty"` // what git would add
	Left    []string    `json:"left,omitempty"`    // the rest: ignored files, and folders of dependencies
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

// setupKey names what setup depends on: the command, the manifests, and any file that the command names.
func (f *filling) setupKey() (string, error) {
	entries, err := f.list()
	if err != nil {
		return "", err
	}
	named := map[string]bool{}
	for _, word := range prose.ShellWords(f.fittings.Setup) {
		named[path.Clean(word)] = true
	}
	key := fmt.Appendln(nil, f.fittings.Setup)
	for _, file := range slices.Sorted(maps.Keys(entries)) {
		if named[file] || isManifest(file) || entries[file].IsSubmodule() {
			key = fmt.Appendln(key, file, entries[file].Hash)
		}
	}
	return schema.Sum(key), nil
}

// reuseSetup returns the order's files with what setup did to them. If setup has to run again, it forgets that it ran.
func (f *filling) reuseSetup() (files string, err error) {
	done := f.Setup
	f.Setup = setupRecord{}
	if f.fittings.Setup == "" || done.Key == "" {
		return f.order.Files, nil
	}
	key, err := f.setupKey()
	if err != nil {
		return "", err
	}
	after := map[string]git.Entry{}
	for _, d := range done.Changed {
		after[d.Path] = d.New
	}
	outdated := func(d git.Delta) bool { return f.entries[d.Path] != d.Old }
	if key == done.Key && !slices.ContainsFunc(done.Changed, outdated) {
		if files, err := f.home.repo.Amend(f.order.Files, after); err == nil { // git may have pruned what setup wrote
			f.Setup = done
			return files, nil
		}
	}
	return f.order.Files, f.save() // or a kill would leave it on record, and its files gone
}

// setUp runs the setup command, unless what it did still holds.
func (f *filling) setUp(ctx context.Context) error {
	command := f.fittings.Setup
	if command == "" || f.Setup.Key != "" {
		return nil
	}
	key, err := f.setupKey()
	if err != nil {
		return err
	}
	shell := f.Shell(f.fittings.Shell)
	result, err := shell.Run(ctx, f.Root, command, "")
	if err != nil {
		return err
	}
	lasts, err := f.noteSetup()
	if err != nil {
		return MachineFault("what setup made could not be listed", err)
	}
	if result.Fault != "" {
		said := strings.TrimSpace(prose.Tail(result.Output, 1000) + "\n" + shell.Explain(command, result))
		return schema.Refuse(schema.CodeSetupFailed, "mend it, or setup in team.yaml", "setup `%s` failed (%s): %s", command, result.Fault, said)
	}
	if lasts {
		f.Setup.Key = key
	}
	return nil
}

// noteSetup records how the files now differ from the order's, and reports whether that outlasts the next filling.
// A submodule that setup has cloned or patched does not.
func (f *filling) noteSetup() (lasts bool, _ error) {
	found, err := f.survey()
	if err != nil {
		return false, err
	}
	f.Setup.Left = slices.Concat(found.ignored, found.litter)
	for _, stray := range found.strays {
		if stray.Kind != CopiedFile {
			f.Setup.Left = append(f.Setup.Left, stray.Path)
		}
	}
	f.Setup.Changed, err = f.home.repo.Deltas(f.order.Files, found.tree)
	cloned := len(f.EmptySubmodules()) < len(f.uncloned())
	return !found.patched && !cloned, err
}
