package remote

// This file carries commits and trees as git's packs. A pack is a bundle with no refs, so it can move none.

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os/exec"
	"strings"

	"baton/ledger/git"
	"baton/schema"
)

// maxWork bounds the pack of one change.
const maxWork = 1 << 30

// IsID reports whether text is the full id of a git object, and so can be no option or revision.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Pack returns all that some commits and trees need, but for what the other side has in those that it knows.
func (s BlobStore) Pack(ctx context.Context, repo *git.Repo, wanted, known []string) (Blob, error) {
	file, done, err := scratchFile()
	if err != nil {
		return Blob{}, err
	}
	defer done()
	revisions := strings.Join(wanted, "\n") + "\n"
	for _, id := range known {
		revisions += "^" + id + "\n^" + id + "^{tree}\n"
	}
	cmd := repo.Command(ctx, "pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout")
	cmd.Stdin = strings.NewReader(revisions)
	cmd.Stdout = file
	if err := runGit(cmd); err != nil {
		return Blob{}, fmt.Errorf("git pack-objects: %w", err)
	}
	info, err := file.Stat()
	if err != nil {
		return Blob{}, err
	}
	return s.put(ctx, file, info.Size())
}

// Unpack adds the objects of a pack to a repository. The hub takes only those that are whole and well formed.
func (s BlobStore) Unpack(ctx context.Context, repo *git.Repo, pack Blob) error {
	limit := int64(math.MaxInt64 - 1)
	args := []string{"unpack-objects", "-q"}
	switch {
	case s.hubs:
		limit = maxWork
		args = append(args, "--strict")
	case pack.Object != "": // a whole history is better left packed
		args = []string{"index-pack", "--stdin"}
	}
	content, done, err := s.get(ctx, pack, limit)
	if err != nil {
		return err
	}
	defer done()
	cmd := repo.Command(ctx, args...)
	cmd.Stdin = content
	if err := runGit(cmd); err != nil {
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	return nil
}

func runGit(cmd *exec.Cmd) error {
	var problem bytes.Buffer
	cmd.Stderr = &problem
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s (%w)", schema.Line(problem.String(), 500), err)
	}
	return nil
}
