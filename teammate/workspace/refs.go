package workspace

import (
	"context"
	"strings"

	"baton/ledger/git"
)

// Refs maps the full name of each ref that matches a pattern of git for-each-ref to its id.
func Refs(ctx context.Context, repo *git.Repo, patterns ...string) (map[string]string, error) {
	out, err := repo.Run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, patterns...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs[name] = id
	}
	return refs, err
}
