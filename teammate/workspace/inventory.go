package workspace

// This file gives each check the files that setup left, without what an earlier check wrote among them.

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"baton/teammate/sandbox"
)

// An inventory holds each file that setup left, by its path.
type inventory map[string]fileState

// A fileState changes when the file does.
type fileState struct {
	Mode           fs.FileMode
	Size, Modified int64
}

func (t *Tree) inventoryPath() string { return filepath.Join(t.manager.stateDir(t.Name), "inventory") }

// walkLeft visits all that lies in the paths that setup left. visit says whether to look inside a directory.
func (t *Tree) walkLeft(left []string, visit func(path string, state fileState) (enter bool)) error {
	for _, top := range left {
		top = filepath.Join(t.Root, top)
		if parent, err := filepath.EvalSymlinks(filepath.Dir(top)); err != nil || parent != filepath.Dir(top) {
			continue // a check has removed its directory, or put a link there
		}
		err := filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := e.Info()
			if err != nil {
				return err
			}
			state := fileState{Mode: info.Mode()}
			if !e.IsDir() {
				state.Size, state.Modified = info.Size(), info.ModTime().UnixNano()
			}
			if !visit(path, state) && e.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// takeInventory records the files that setup has just left.
func (t *Tree) takeInventory() error {
	files := inventory{}
	err := t.walkLeft(t.Setup.Left, func(path string, state fileState) bool {
		files[path] = state
		return true
	})
	if err != nil {
		return fmt.Errorf("listing what setup left: %w", err)
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(files); err != nil {
		return err
	}
	return os.WriteFile(t.inventoryPath(), data.Bytes(), 0o644)
}

// restoreInventory removes what has been added among setup's files. It reports whether the rest is as setup left it.
func (t *Tree) restoreInventory(left []string) (intact bool) {
	var files inventory
	data, err := os.ReadFile(t.inventoryPath())
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&files) != nil {
		return false
	}
	unchanged := map[string]bool{}
	intact = true
	err = t.walkLeft(left, func(path string, state fileState) bool {
		was, known := files[path]
		switch {
		case !known:
			sandbox.RemoveAll(path)
			_, err := os.Lstat(path)
			intact = intact && errors.Is(err, fs.ErrNotExist)
		case was == state:
			unchanged[path] = true
		}
		return known
	})
	return err == nil && intact && len(unchanged) == len(files)
}
