package git

// This file turns a repository on files that are not its checkout.

import (
	"context"
	"slices"
	"strings"
)

// Over returns r turned on the files in root, with an index of its own. It sees every file, whatever the
// person's checkout leaves out or takes on trust.
func (r *Repo) Over(root, index string) *Repo {
	c := r.With("GIT_INDEX_FILE=" + index)
	c.Root = root
	c.settings = slices.Concat(r.settings, []string{
		"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.splitIndex=false",
		"-c", "core.untrackedCache=false", "-c", "core.ignoreStat=false", "-c", "core.trustctime=true",
	})
	return c
}

// WithOwnFilters returns r with filters that run in r's checkout, whatever files it is later turned on.
// A filter may be a script in the repository, and only the person's copy of that is to be trusted.
func (r *Repo) WithOwnFilters(ctx context.Context) *Repo {
	c := r.With("BATON_CHECKOUT=" + r.Root)
	c.settings = slices.Clone(r.settings)
	entries, _ := r.List(ctx, "config", "-z", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`) // it fails if there are none
	for _, entry := range entries {
		key, command, _ := strings.Cut(entry, "\n")
		if command != "" {
			command = `unset GIT_WORK_TREE GIT_INDEX_FILE; cd "$BATON_CHECKOUT" || exit; ` + command
		}
		c.settings = append(c.settings, "-c", key+"="+command)
	}
	return c
}
