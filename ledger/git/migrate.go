package git

import "context"

// This file reads what earlier releases stored.

// hasOldPin reports whether a commit is pinned as in format 1, which had one shared ref for each commit.
func (r *Repo) hasOldPin(ctx context.Context, commit string) bool {
	return r.Resolve(ctx, "refs/baton/pins/"+commit) == commit
}
