package workspace

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// MaxFile is the size in bytes of the largest file that baton reads whole.
const MaxFile = 16 << 20

// ReadFile returns the bytes of a plain file under root.
func ReadFile(root *os.Root, path string) ([]byte, error) {
	info, err := root.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file; try list_files", path)
	case info.Size() > MaxFile:
		return nil, fmt.Errorf("%s is larger than 16 MiB", path)
	}
	return root.ReadFile(path)
}

// ReadText returns the text of a plain file under root.
func ReadText(root *os.Root, path string) (string, error) {
	data, err := ReadFile(root, path)
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is not text", path)
	}
	return string(data), err
}

// WriteFile writes a plain file under root, and makes its directories.
func WriteFile(root *os.Root, path string, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if info, err := root.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", path)
	}
	return root.WriteFile(path, data, 0o644)
}
