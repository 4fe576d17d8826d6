package remote

// This file carries commits and trees as git's packs. A pack is a bundle with no refs, so it can move none.

import (
	"context"
	"math"
	"strings"

	"baton/ledger/git"
)

// maxWork bounds the pack of one change.
const maxWork = 1 << 30

// IsID reports whether text is the full id of a git object, and so can be no option or revision.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Pack returns all that some commits and trees need, except what the other side has in those that it knows.
func (s BlobStore) Pack(ctx context.Context, repo *git.Repo, wanted, known []string) (Blob, error) {
	file, done, err := scratchFile()
	if err != nil {
		return Blob{}, err
	}
	defer done()
	if err := repo.WritePack(ctx, file, wanted, known); err != nil {
		return Blob{}, err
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
	mode := git.Unpack
	switch {
	case s.onHub:
		limit = maxWork
		mode = git.UnpackStrict
	case pack.Object != "": // a whole history is better left packed
		mode = git.KeepPacked
	}
	content, done, err := s.get(ctx, pack, limit)
	if err != nil {
		return err
	}
	defer done()
	return repo.AddPack(context.WithoutCancel(ctx), content, mode) // work that has arrived is kept, even if its session is ending
}
