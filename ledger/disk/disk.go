// Package disk holds the few ways in which baton touches files that several
// processes share: a lock, an append-only log, a whole-file write, an
// exchange, and a watch.
//
// Whatever a function here acknowledges has been synced. Locks are advisory
// and assume a local disk. The package serves baton's own packages, and is no
// part of its public contract.
package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// tempPrefix opens the name of a file that is not yet whole.
const tempPrefix = ".tmp-"

// Fault is called, when a test has set it, before each named step that changes
// a file. If it returns an error, the step fails with that error.
var Fault func(step, path string) error

// Step names a point at which a process can die or a disk can fail.
func Step(step, path string) error {
	if Fault == nil {
		return nil
	}
	return Fault(step, path)
}

func write(what string, f *os.File, data []byte) error {
	if err := Step(what+".write", f.Name()); err != nil {
		return err
	}
	_, err := f.Write(data)
	return err
}

func flush(what string, f *os.File) error {
	if err := Step(what+".sync", f.Name()); err != nil {
		return err
	}
	return f.Sync()
}

func rename(what, from, to string) error {
	if err := Step(what+".rename", to); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Temp writes data to a new, synced file in dir, and returns its path.
func Temp(what, dir string, data []byte, mode fs.FileMode) (string, error) {
	f, err := os.CreateTemp(dir, tempPrefix)
	if err != nil {
		return "", err
	}
	fillErr := fill(what, f, data, mode)
	closeErr := f.Close()
	if err := errors.Join(fillErr, closeErr); err != nil {
		_ = os.Remove(f.Name())
		return "", err
	}
	return f.Name(), nil
}

// fill gives a new file its mode and its data, and syncs it.
func fill(what string, f *os.File, data []byte, mode fs.FileMode) error {
	if err := f.Chmod(mode); err != nil {
		return err
	}
	if err := write(what, f, data); err != nil {
		return err
	}
	return flush(what, f)
}

// WriteFile publishes a whole file: temporary file, sync, rename, sync the
// directory, which it creates if need be.
func WriteFile(what, path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	tmp, err := Temp(what, dir, data, 0o644)
	if err != nil {
		return err
	}
	if err := rename(what, tmp, path); err != nil {
		_ = os.Remove(tmp)
		return err
	}
	syncDir(dir)
	return nil
}

// Cache writes a whole file whose loss does no harm, so without a sync. Its
// readers must expect it to be missing, old or damaged.
func Cache(path string, data []byte) {
	if os.MkdirAll(filepath.Dir(path), 0o755) != nil {
		return
	}
	f, err := os.CreateTemp(filepath.Dir(path), tempPrefix)
	if err != nil {
		return
	}
	writeErr := write("cache", f, data)
	closeErr := f.Close()
	if writeErr != nil || closeErr != nil {
		_ = os.Remove(f.Name())
		return
	}
	_ = os.Remove(path) // renaming over a file makes ext4 write the new one out first
	if err := os.Rename(f.Name(), path); err != nil {
		_ = os.Remove(f.Name())
	}
}

// syncDir is best effort: some file systems cannot sync a directory.
func syncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}

// Append adds data to a log at offset end, in place of any torn record there,
// and syncs. On failure the log ends at end again. The caller holds its lock.
func Append(what, path string, end int64, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := appendAt(what, f, end, data); err != nil {
		_ = os.Truncate(path, end)
		return err
	}
	if end == 0 { // the file is new, and so may its directory be
		dir := filepath.Dir(path)
		syncDir(dir)
		syncDir(filepath.Dir(dir))
	}
	return nil
}

func appendAt(what string, f *os.File, end int64, data []byte) error {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if size > end {
		if err := os.Truncate(f.Name(), end); err != nil {
			return err
		}
	}
	if err := write(what, f, data); err != nil {
		return err
	}
	return flush(what, f)
}

// Exists reports whether there is anything at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path is a directory, or a link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Note overwrites a short line whose loss does no harm, in place and padded
// with spaces, which is far cheaper than making a file.
func Note(path, text string) {
	const width = 127
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // if this fails, so does the next call
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return
	}
	defer f.Close()
	_ = write("cache", f, fmt.Appendf(nil, "%-*.*s\n", width, width, text))
}
