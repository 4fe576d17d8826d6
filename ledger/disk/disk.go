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

// Fault is called, when a test has set it, before each named step that changes
// a file. Its error stands in for the step's.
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

// Temp writes data to a new, synced file in dir, and returns its path.
func Temp(what, dir string, data []byte, mode fs.FileMode) (string, error) {
	f, err := os.CreateTemp(dir, ".tmp-")
	if err != nil {
		return "", err
	}
	if err = errors.Join(f.Chmod(mode), write(what, f, data)); err == nil {
		err = flush(what, f)
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(f.Name())
	}
	return f.Name(), err
}

// WriteFile publishes a whole file: temporary file, sync, rename, sync the
// folder, which it creates if need be.
func WriteFile(what, path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	tmp, err := Temp(what, dir, data, 0o644)
	if err != nil {
		return err
	}
	if err = Step(what+".rename", path); err == nil {
		err = os.Rename(tmp, path)
	}
	if err != nil {
		_ = os.Remove(tmp)
		return err
	}
	syncDir(dir)
	return nil
}

// Cache writes a whole file whose loss does no harm, so without a sync. Its
// readers must expect it to be missing, old or damaged.
func Cache(path string, data []byte) {
	f, err := os.CreateTemp(filepath.Dir(path), ".tmp-")
	if err != nil {
		return
	}
	// Renaming over a file makes ext4 write the new one out first.
	if errors.Join(write("cache", f, data), f.Close()) == nil {
		_ = os.Remove(path)
		if os.Rename(f.Name(), path) == nil {
			return
		}
	}
	_ = os.Remove(f.Name())
}

// syncDir is best effort: some file systems cannot sync a folder.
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
	size, err := f.Seek(0, io.SeekEnd)
	if err == nil && size > end {
		err = os.Truncate(path, end)
	}
	if err == nil {
		err = write(what, f, data)
	}
	if err == nil {
		err = flush(what, f)
	}
	if err != nil {
		_ = os.Truncate(path, end)
		return err
	}
	if end == 0 {
		syncDir(filepath.Dir(path))
		syncDir(filepath.Dir(filepath.Dir(path)))
	}
	return nil
}

// Exists reports whether there is anything at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Note overwrites a short line whose loss does no harm, in place and padded
// with spaces, which is far cheaper than making a file.
func Note(path, text string) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
		f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	}
	if err == nil {
		_ = write("cache", f, fmt.Appendf(nil, "%-127.127s\n", text))
		_ = f.Close()
	}
}
