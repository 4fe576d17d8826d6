// Package trust says whether the user has agreed to a setting. A setting that arrives through git is not their consent.
//
// The user agrees by typing a setting, by committing it in this clone, or with baton trust.
package trust

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
)

// Grant is a setting that gives a right.
type Grant struct {
	File    string `json:"file"` // from the top of the checkout
	Setting string `json:"setting"`
}

func (g Grant) String() string { return g.File + ": " + g.Setting }

func (g Grant) hash() string { return schema.Sum([]byte(g.String())) }

// Reader lists the settings that give a right in some version of a file.
type Reader func(content []byte) []string

// Path returns the file in which a checkout's agreed settings are recorded, or "" outside git.
func Path(root string) string {
	repo := git.Find(root)
	if repo == nil {
		return ""
	}
	return filepath.Join(repo.Common, "baton-trust")
}

// Record notes that the user agrees to some grants.
func Record(root string, grants []Grant) error {
	path := Path(root)
	if path == "" || len(grants) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, g := range grants {
		lines.WriteString(g.hash() + "\n")
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return fmt.Errorf("recording your trust: %w", err)
	}
	_, err = f.WriteString(lines.String())
	if err := errors.Join(err, f.Close()); err != nil {
		return fmt.Errorf("recording your trust: %w", err)
	}
	return nil
}

// Missing returns the grants in a file's content that the user has not agreed to. With an error, it returns every grant that is not recorded.
func Missing(ctx context.Context, root, file string, content []byte, read Reader) ([]Grant, error) {
	var grants []Grant
	for _, setting := range read(content) {
		grants = append(grants, Grant{File: file, Setting: setting})
	}
	if len(grants) == 0 || Path(root) == "" {
		return nil, nil
	}
	recorded, err := disk.ReadFile(Path(root), disk.MaxData)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return grants, fmt.Errorf("reading the settings that you have agreed to: %w", err)
	}
	grants = slices.DeleteFunc(grants, func(g Grant) bool { return strings.Contains(string(recorded), g.hash()) })
	h := historyOf(ctx, filepath.Join(root, file), read)
	if len(grants) == 0 || h == nil {
		return nil, nil
	}
	fromGit, err := h.committed(ctx)
	if err != nil {
		return grants, fmt.Errorf("finding where %s came from: %w", file, err)
	}
	grants = slices.DeleteFunc(grants, func(g Grant) bool { return !slices.Contains(fromGit, g.Setting) })
	if len(grants) == 0 {
		return nil, nil
	}
	return withoutOwnCommits(ctx, root, grants, h)
}

func withoutOwnCommits(ctx context.Context, root string, grants []Grant, h *history) (missing []Grant, _ error) {
	committed, err := h.addedOnlyHere(ctx)
	if err != nil {
		return grants, fmt.Errorf("reading the reflog: %w", err)
	}
	var own []Grant
	for _, g := range grants {
		if slices.Contains(committed, g.Setting) {
			own = append(own, g)
		} else {
			missing = append(missing, g)
		}
	}
	_ = Record(root, own) // the record outlasts the reflog; if it cannot be written, the next call reads the reflog again
	return missing, nil
}

// Refusal returns the error with which a command stops for grants that wait, or nil if there are none.
func Refusal(grants []Grant) error {
	if len(grants) == 0 {
		return nil
	}
	return schema.Refuse(schema.CodeUntrusted, "if you agree to them, run baton trust",
		"these settings came through git, and wait for your consent:\n%s", strings.TrimRight(List(grants), "\n"))
}

// List returns grants as lines that are safe to print.
func List(grants []Grant) string {
	var lines strings.Builder
	for _, g := range grants {
		lines.WriteString("  " + schema.Printable(g.String()) + "\n")
	}
	return lines.String()
}
