package sandbox

// This file holds helpers for paths.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// within reports whether path is dir, or lies under it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// withinAny reports whether path is one of dirs, or lies under one.
func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// absolute expands a leading "~". It returns "" for a path that is still relative.
func absolute(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = filepath.Join(os.Getenv("HOME"), path[1:])
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	return filepath.Clean(path)
}

// A link is a symbolic link on the way to a path.
type link struct{ path, target string }

// resolve returns the real form of a path, which need not exist, and the links that lead to it.
// It returns "" for a relative path, or a loop of links.
func resolve(path string) (resolved string, links []link) {
	const mostLinks = 40
	path = absolute(path)
	if path == "" {
		return "", nil
	}
	resolved = "/"
	rest := strings.Split(path, "/")
	for len(rest) > 0 {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if len(links) == mostLinks {
			return "", nil
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(resolved, target)
		}
		links = append(links, link{path: next, target: target})
		resolved = "/"
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, links
}

func realPath(path string) string {
	resolved, _ := resolve(path)
	return resolved
}

// realPaths resolves paths, and drops those that cannot be resolved.
func realPaths(paths []string) (resolved []string) {
	for _, path := range paths {
		if path = realPath(path); path != "" {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// under returns the paths of some names, which spaces separate, in dir.
func under(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, dir+"/"+name)
	}
	return paths
}

// pathsExcept returns paths that cover all of root except the holes in it.
// Links are left out, because access to a link's target is decided at the target's own path.
func pathsExcept(root string, holes []string) (paths []string) {
	if !slices.ContainsFunc(holes, func(hole string) bool { return hole != root && within(hole, root) }) {
		return []string{root}
	}
	entries, _ := os.ReadDir(root) // what cannot be listed stays closed
	for _, e := range entries {
		path := filepath.Join(root, e.Name())
		if e.Type()&os.ModeSymlink == 0 && !slices.Contains(holes, path) {
			paths = append(paths, pathsExcept(path, holes)...)
		}
	}
	return paths
}

// RemoveAll removes a directory, even if a command has made parts of it read-only.
// It is best effort: files that belong to another user stay.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, e os.DirEntry, _ error) error {
		if e != nil && e.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
