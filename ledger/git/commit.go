package git

// This file makes and merges commits.

import (
	"context"
	"strings"
)

// Commit makes an unsigned commit of a tree, and returns its id.
func (r *Repo) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return r.commit(ctx, "--no-gpg-sign", tree, message, parents)
}

// Signs reports whether the person's own commits are signed.
func (r *Repo) Signs(ctx context.Context) bool {
	value, _ := r.Run(ctx, "config", "--type=bool", "commit.gpgsign") // it fails if that is not set
	return value == "true"
}

// SignedCommit is [Repo.Commit], signed as git commit would sign it.
func (r *Repo) SignedCommit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return r.commit(ctx, "--gpg-sign", tree, message, parents)
}

func (r *Repo) commit(ctx context.Context, signing, tree, message string, parents []string) (string, error) {
	args := []string{"commit-tree", signing, tree}
	for _, p := range parents {
		args = append(args, "-p", p)
	}
	out, err := r.Pipe(ctx, message, args...)
	commit := strings.TrimSpace(out)
	if err == nil && isID(tree) {
		trees.put(commit, tree)
		trees.put(tree, tree)
	}
	return commit, err
}

// As returns r with name as the author and committer of what it commits.
func (r *Repo) As(name string) *Repo {
	mail := strings.ReplaceAll(name, "@", ".") + "@baton.invalid"
	return r.With("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+mail, "GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+mail)
}

// Apply returns the tree that results from making the change from base to
// commit on top of tip, and the paths in it that hold conflict marks.
func (r *Repo) Apply(ctx context.Context, base, commit, tip string) (tree string, conflicts []string, err error) {
	if base == tip {
		return commit + "^{tree}", nil, nil
	}
	// Both sides get base as their parent, whatever has become of its branch.
	ours, err := r.As("baton").Commit(ctx, tip+"^{tree}", "tip", base)
	if err != nil {
		return "", nil, err
	}
	out, err := r.List(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, commit)
	if err != nil && (ExitCode(err) != 1 || len(out) == 0) {
		return "", nil, err
	}
	if err != nil && len(out) == 1 {
		out = append(out, "a renamed folder")
	}
	return out[0], out[1:], nil
}

// Person returns the name and the address under which the person commits.
func (r *Repo) Person(ctx context.Context) (name, email string) {
	ident, _ := r.Run(ctx, "var", "GIT_COMMITTER_IDENT") // with none, the commit itself fails
	name, rest, _ := strings.Cut(ident, " <")
	email, _, _ = strings.Cut(rest, ">")
	return name, email
}
