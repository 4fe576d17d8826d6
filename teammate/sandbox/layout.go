package sandbox

// This file turns a policy into the file system that a session sees.

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
)

// A mount is one path that a session can use. For any file, the mount with the longest path above it decides.
type mount struct {
	Path     string // real, with no link in it
	Source   string // what appears there: the path itself, or a private file or directory
	Writable bool

	Type  string   // a kind of file system to make there, such as overlay; "" shows Source
	Lower []string // an overlay's layers below Source
	Work  string   // an overlay's work directory

	text *string // the content of a private file
}

// isReal reports whether the mount shows the machine's own files.
func (m mount) isReal() bool { return m.Source == m.Path }

// A layout is the mounts of a session, and the private files behind them.
type layout struct {
	policy Policy
	mode   Mode
	host   *host

	worktree    string // the worktree's real path, or ""
	state       string // the worktree's layers
	scratch     string // all that ends with the session
	privateRoot string // the private root: holds each private file and directory, under its own path

	lastFingerprint string // of the private root that the last session left

	mounts   map[string]mount
	links    []link
	settings string // all the tool settings, as commands see them
}

func newLayout(p Policy, mode Mode, temp string) *layout {
	l := &layout{policy: p, mode: mode, host: findHost(), mounts: map[string]mount{}}
	l.state = temp + ".state"
	if p.Worktree != "" {
		l.worktree = realPath(p.Worktree)
		l.state = stateDir(l.worktree) // the same for each session, since build caches are keyed by path
	}
	l.scratch = filepath.Join(l.state, "session")
	l.privateRoot = filepath.Join(l.scratch, "root")
	return l
}

// plan lists the mounts. At one path, a later mount replaces an earlier one.
func (l *layout) plan(temp string) error {
	p := l.policy
	hidden := realPaths(p.Hide)
	l.addReal(false, systemPaths...)
	if l.mode.Namespaces {
		l.addPrivate(true, "/tmp", "/var/tmp")
	}
	l.addPrivate(false, "~")
	l.addReal(false, withoutProjectFiles(l.host.toolchains, hidden)...)
	if err := l.addCaches(); err != nil {
		return err
	}
	l.addSettings()
	l.hide(slices.Concat(credentialPaths(), l.host.private)...)
	l.addPrivate(false, hidden...)
	l.addAgentFiles()
	l.addPrograms(hidden)
	l.addReal(false, p.Read...)
	for _, path := range p.Write {
		l.addReal(!withinAny(realPath(path), hidden), path)
	}
	l.addReal(true, p.Worktree, temp)
	return l.addBuildDirectory()
}

// withoutProjectFiles drops the paths that lie in a hidden directory, except installed packages.
// A check that found the checkout's own bin directory would test the wrong code.
func withoutProjectFiles(paths, hidden []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		resolved := realPath(path)
		return withinAny(resolved, hidden) && !isInstalled(resolved)
	})
}

// locate resolves a path, and notes the links that lead to it. It returns "" for one that cannot be mounted.
func (l *layout) locate(path string) string {
	resolved, links := resolve(path)
	l.links = append(l.links, links...)
	return resolved
}

func (l *layout) addReal(writable bool, paths ...string) {
	for _, path := range paths {
		if !exists(absolute(path)) {
			continue
		}
		if path = l.locate(path); path != "" {
			l.mounts[path] = mount{Path: path, Source: path, Writable: writable}
		}
	}
}

// addPrivate makes directories appear empty.
func (l *layout) addPrivate(writable bool, dirs ...string) {
	for _, dir := range dirs {
		dir = l.locate(dir)
		switch {
		case dir == "" || dir == "/":
		case exists(dir) && !disk.IsDir(dir):
			l.addFile(dir, "")
		default:
			l.mounts[dir] = mount{Path: dir, Source: l.privateRoot + dir, Writable: writable}
		}
	}
}

// addFile makes a file appear with other content.
func (l *layout) addFile(path, text string) {
	if path = l.locate(path); path != "" {
		l.mounts[path] = mount{Path: path, Source: l.privateRoot + path, text: &text}
	}
}

// hide makes the paths appear empty that a directory of the user's, or of the system, would show.
func (l *layout) hide(paths ...string) {
	shown := realPaths(slices.Concat(l.policy.Read, l.policy.Write))
	for _, path := range paths {
		if !exists(absolute(path)) {
			continue
		}
		if path = realPath(path); l.above(path).isReal() || withinAny(path, shown) {
			l.addPrivate(false, path)
		}
	}
}

// at returns the mount that governs a real path. If there is none, it returns the empty root.
func (l *layout) at(path string) mount {
	for ; ; path = filepath.Dir(path) {
		if m, ok := l.mounts[path]; ok {
			return m
		}
		if path == filepath.Dir(path) {
			return mount{Path: "/", Source: l.privateRoot}
		}
	}
}

// above returns the mount that governs the parent directory of a path.
func (l *layout) above(path string) mount { return l.at(filepath.Dir(path)) }

func (l *layout) isPrivate(m mount) bool { return within(m.Source, l.privateRoot) }

// sorted returns the mounts, each before those under it.
func (l *layout) sorted() []mount {
	return slices.SortedFunc(maps.Values(l.mounts), func(a, b mount) int { return cmp.Compare(a.Path, b.Path) })
}

func (l *layout) addCaches() error {
	if l.worktree == "" {
		return nil
	}
	if l.policy.Setup {
		RemoveAll(filepath.Join(l.state, changeLayer))
	}
	for _, c := range l.policy.caches(l.host) {
		path := l.locate(c.path)
		if path == "" || holdsAny(path, l.host.broad) {
			continue
		}
		m, err := l.cacheMount(c, path)
		if err != nil {
			return err
		}
		l.mounts[path] = m
	}
	return nil
}

// addBuildDirectory makes Cargo's build directory a cache for checks. Otherwise each would compile every dependency.
func (l *layout) addBuildDirectory() error {
	target := filepath.Join(l.worktree, "target")
	if !l.mode.Overlays || !l.policy.Check || l.policy.Setup || !exists(filepath.Join(l.worktree, "Cargo.toml")) {
		return nil
	}
	if info, err := os.Lstat(target); err == nil && (!info.IsDir() || len(firstEntries(target, 1)) > 0) {
		return nil // it is the project's, or setup's
	}
	m, err := l.cacheMount(cache{path: target, warmed: true, byTime: true}, target)
	l.mounts[target] = m
	return err
}

func (l *layout) addSettings() {
	var all strings.Builder
	for _, f := range l.host.settings {
		if text := readSettings(f.path); text != "" {
			cleaned := f.clean(text)
			l.addFile(f.path, cleaned)
			all.WriteString(cleaned + "\n")
		}
	}
	for _, name := range registryVariables {
		if value := os.Getenv(name); value != "" {
			all.WriteString(withoutLogins(value) + "\n")
		}
	}
	l.settings = all.String()
	l.addReal(false, slices.DeleteFunc(filesNamedIn(l.settings), func(path string) bool { return isBroad(realPath(path)) })...)
	l.addFile("~/.gitconfig", gitIdentity)
}

// gitIdentity stands in for the user's git settings, since tests often commit in repositories of their own.
const gitIdentity = "[user]\n\tname = baton\n\temail = baton@baton.invalid\n"

func (l *layout) addAgentFiles() {
	l.addPrivate(true, l.policy.Private...)
	for _, path := range l.policy.Copy {
		if data, err := os.ReadFile(absolute(path)); err == nil {
			// Where the user links the file to another directory, the copy takes the link's place.
			path = filepath.Join(l.locate(filepath.Dir(absolute(path))), filepath.Base(path))
			l.mounts[path] = mount{Path: path, Source: l.privateRoot + path, text: new(string(data))}
		}
	}
}

// addPrograms adds baton itself, which agents call, and the programs that the user has named.
func (l *layout) addPrograms(hidden []string) {
	if self, err := os.Executable(); err == nil {
		l.addReal(false, self)
	}
	if len(l.policy.Programs) == 0 {
		return
	}
	for _, path := range programPaths(l.policy.Programs) {
		resolved := realPath(path)
		if holdsAny(resolved, hidden) {
			continue
		}
		l.addReal(false, path)
		l.hide(secretsInRoot(resolved)...)
		for _, f := range settingsInRoot(resolved) {
			l.addFile(f.path, f.clean(readSettings(f.path)))
		}
	}
}
