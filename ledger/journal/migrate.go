package journal

// This file reads what earlier versions stored.

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ReadNote returns one of the one-line files of a state directory, or "" if it cannot be read.
// Earlier versions kept these files in cache/, where they count until a write replaces them.
func ReadNote(dir, name string) string {
	note, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		note, _ = os.ReadFile(filepath.Join(dir, "cache", name))
	}
	return string(note)
}
