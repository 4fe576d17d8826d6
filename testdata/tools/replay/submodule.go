package main

import (
	"os"
	"path/filepath"
	"strings"
)

// fillSubmodules checks out each submodule that source has checked out, at the commit that r records.
// It takes them from source, and never from their URLs.
func (r repo) fillSubmodules(source repo) error {
	entries, _ := r.list("config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`) // it fails if there is none
	for _, entry := range entries {
		key, path, _ := strings.Cut(entry, "\n")
		from, err := filepath.Abs(filepath.Join(string(source), path))
		if err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(from, ".git")); err != nil {
			continue
		}
		err = r.each(
			[]string{"config", strings.TrimSuffix(key, "path") + "url", from},
			[]string{"-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--checkout", "--", path},
		)
		if err != nil {
			return err
		}
	}
	return nil
}
