package disk

// This file reads the files that users write, each within a size limit.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Limit is the most bytes that a file may have.
type Limit int64

// The limits, which docs/team.md states.
const (
	MaxSettings  Limit = 1 << 20  // team.yaml, a role, a skill and its files, a rule, a flow, instructions for agents, or notes
	MaxData      Limit = 16 << 20 // a file to import, a manifest, or a source file
	MaxPriceList Limit = 64 << 20
)

func (l Limit) String() string { return fmt.Sprintf("%d MiB", l>>20) }

// The reasons for which a file is refused. Each is wrapped in a [fs.PathError].
var (
	ErrTooLarge   = errors.New("the file is larger than the limit")
	ErrNotRegular = errors.New("not a regular file")
)

// ReadFile is [ReadFS] for a path of the operating system.
func ReadFile(path string, limit Limit) ([]byte, error) { return ReadFS(osFS{}, path, limit) }

// ReadFS reads a whole file. It refuses a file past the limit, a directory, a FIFO or a device without opening it.
func ReadFS(fsys fs.FS, name string, limit Limit) ([]byte, error) {
	if err := CheckFS(fsys, name, limit); err != nil {
		return nil, err
	}
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if Limit(len(data)) > limit { // the file has grown, or does not state its size
		return nil, tooLarge(name, limit)
	}
	return data, nil
}

// CheckFS returns the error with which [ReadFS] would refuse a file, and reads nothing.
func CheckFS(fsys fs.FS, name string, limit Limit) error {
	info, err := statRegular(fsys, name)
	if err != nil {
		return err
	}
	if Limit(info.Size()) > limit {
		return tooLarge(name, limit)
	}
	return nil
}

// statRegular refuses anything but a regular file: opening a FIFO blocks, and a device may never end.
func statRegular(fsys fs.FS, name string) (fs.FileInfo, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: ErrNotRegular}
	}
	return info, nil
}

func tooLarge(name string, limit Limit) error {
	return &fs.PathError{Op: "read", Path: name, Err: fmt.Errorf("%w of %s", ErrTooLarge, limit)}
}

// Remedy says what a user can do about an error from [ReadFS].
func Remedy(err error) string {
	switch {
	case errors.Is(err, ErrTooLarge):
		return "make the file smaller"
	case errors.Is(err, ErrNotRegular):
		return "save the text in a regular file"
	}
	return "make the file readable, or remove it"
}

// osFS takes any path of the operating system, which [os.DirFS] does not.
type osFS struct{}

func (osFS) Open(path string) (fs.File, error) { return os.Open(path) }

func (osFS) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
