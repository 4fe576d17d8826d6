package sandbox

// Without a mount namespace, baton cannot put a private file in the place of the user's.
// So it fills the private root with links, and points HOME and similar variables there.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access is what a session may do to the machine's own paths.
type access struct {
	Read, Write []string
	List        []string // directories whose names can be read, though some files under them cannot
}

// replaced lists the paths at which the session must not see the machine's own files.
func (l *layout) replaced() (paths []string) {
	for _, m := range l.mounts {
		if !m.isReal() {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// mirror fills the private root, and returns the access that the session needs.
func (l *layout) mirror() (access, error) {
	root, err := l.writePrivateFiles()
	if err != nil {
		return access{}, err
	}
	defer root.Close()
	replaced, system := l.replaced(), realPaths(systemPaths)
	linkAll := func(dir string) {
		for _, path := range pathsExcept(dir, replaced) {
			symlink(root, path, path)
		}
	}
	for _, m := range l.sorted() {
		switch {
		case l.isPrivate(m) || slices.Contains(system, m.Path):
		case m.isReal():
			linkAll(m.Path)
		default:
			symlink(root, m.Path, m.Source)
		}
	}
	for _, name := range locationVariables { // such as a CARGO_HOME in /usr/local
		if dir := realPath(os.Getenv(name)); dir != "" && l.at(dir).isReal() {
			linkAll(dir)
		}
	}
	for _, link := range l.links {
		if _, err := os.Lstat(l.privateRoot + realPath(link.target)); err == nil {
			symlink(root, link.path, l.privateRoot+realPath(link.target))
		} else {
			symlink(root, link.path, link.target)
		}
	}
	return l.access(), nil
}

func (l *layout) access() access {
	a := access{Read: []string{l.privateRoot}}
	var readOnly []string
	for _, m := range l.mounts {
		if !m.Writable || !m.isReal() {
			readOnly = append(readOnly, m.Path)
		}
	}
	replaced := l.replaced()
	for _, m := range l.sorted() {
		switch {
		case m.isReal() && m.Writable:
			a.Write = append(a.Write, pathsExcept(m.Path, readOnly)...)
			a.List = append(a.List, m.Path)
		case m.isReal():
			a.Read = append(a.Read, pathsExcept(m.Path, replaced)...)
			a.List = append(a.List, m.Path)
		case m.Writable:
			a.Write = append(a.Write, m.Source)
		}
	}
	return a
}

// relocate points the variables that name a directory with private files in it at the private root.
func (l *layout) relocate(env []string) []string {
	if l.mode.Namespaces {
		return env
	}
	for _, name := range []string{"GOPATH", "GOCACHE", "GOMODCACHE"} { // the copy of go env -w names the user's
		if value := goSetting(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	replaced := l.replaced()
	hidden := realPaths(l.policy.Hide)
	for i, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" || !filepath.IsAbs(value) {
			continue
		}
		dir := realPath(value)
		holdsPrivate := slices.ContainsFunc(replaced, func(path string) bool { return within(path, dir) })
		if (holdsPrivate || !l.at(dir).isReal() && l.at(dir).Writable) && !withinAny(dir, hidden) {
			env[i] = name + "=" + l.privateRoot + dir
		}
	}
	return env
}
