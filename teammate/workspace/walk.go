package workspace

// This file looks at a worktree's files without following links.

import (
	"io/fs"
	"os"
	"path"
)

// exists reports whether there is anything at a path, with only real directories above it.
func exists(root *os.Root, name string) bool {
	name = path.Clean(name)
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
			return false
		}
	}
	_, err := root.Lstat(name)
	return err == nil
}

// walkFiles visits all but the directories at and under a path, which need not exist.
func walkFiles(root *os.Root, top string, visit func(name string, info fs.FileInfo) error) error {
	top = path.Clean(top)
	if !exists(root, top) {
		return nil
	}
	return walk(root, top, visit)
}

func walk(root *os.Root, top string, visit func(name string, info fs.FileInfo) error) error {
	info, err := root.Lstat(top)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return visit(top, info)
	}
	dir, err := root.Open(top)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := walk(root, top+"/"+name, visit); err != nil {
			return err
		}
	}
	return nil
}
