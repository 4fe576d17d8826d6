//go:build unix

package git

import "testing"

func TestAPinOfFormat1Counts(t *testing.T) {
	r, ctx := newRepo(t, "git update-ref refs/baton/pins/$(git rev-parse HEAD) HEAD; save second"), t.Context()
	equal(t, r.Pinned(ctx, r.Resolve(ctx, "HEAD^")), true)
	equal(t, r.Pinned(ctx, r.Head()), false)
}
