package sandbox

// This file writes an agent's renewed login back, since the old token may no longer work.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"baton/ledger/disk"
)

// saveLogins copies back each login that the session has changed, unless the user's has changed too.
func (l *layout) saveLogins() error {
	if len(l.policy.Logins) == 0 {
		return nil
	}
	root, err := os.OpenRoot(l.privateRoot) // the agent may have put a link in the copy's place
	if err != nil {
		return fmt.Errorf("opening the session's private files: %w", err)
	}
	defer root.Close()
	for _, login := range l.policy.Logins {
		original := absolute(login)
		path := filepath.Join(realPath(filepath.Dir(original)), filepath.Base(original))
		copied := l.mounts[path].text
		if info, err := root.Lstat("." + path); copied == nil || err != nil || !info.Mode().IsRegular() || info.Size() > int64(disk.MaxSettings) {
			continue
		}
		renewed, err := root.ReadFile("." + path)
		if err != nil || string(renewed) == *copied || !json.Valid(renewed) {
			continue
		}
		if now, err := os.ReadFile(original); err != nil || string(now) != *copied {
			continue
		}
		if err := replacePrivately(realPath(original), renewed); err != nil {
			return err
		}
		*copied = string(renewed)
	}
	return nil
}

// replacePrivately replaces a file with one that only its owner can read.
func replacePrivately(path string, data []byte) error {
	temp, err := disk.Temp("login", filepath.Dir(path), data, 0o600)
	if err != nil {
		return fmt.Errorf("writing a new %s: %w", path, err)
	}
	return os.Rename(temp, path)
}
