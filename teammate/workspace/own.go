package workspace

// This file gives a worktree the .git in which its commands run git.

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"baton/ledger/git"
	"baton/teammate/sandbox"
)

// furnishGit gives the worktree a fresh .git, at the order's commit, with the order's files staged.
func (f *filling) furnishGit(ctx context.Context) error {
	furnish := f.ownRepository
	if f.Linked {
		furnish = f.linkToPerson
	}
	dir, err := furnish(ctx)
	if err != nil {
		return err
	}
	index := filepath.Join(dir, "index")
	if err := copyIndex(f.index(), index); err != nil {
		return err
	}
	if len(f.Setup.Changed) == 0 {
		return nil
	}
	_, err = f.with(index).Run(ctx, "read-tree", "--reset", f.order.Files) // what setup did is not staged
	return err
}

func (f *filling) ownRepository(ctx context.Context) (dir string, err error) {
	return borrow(ctx, f.home.repo, f.Root, f.order.Commit, f.Name)
}

// linkToPerson makes the worktree one of the person's repository, and returns its git folder.
func (f *filling) linkToPerson(ctx context.Context) (dir string, err error) {
	link := f.link()
	if link == nil {
		return "", fmt.Errorf("git does not list the worktree %s", f.Root)
	}
	dotGit := filepath.Join(f.Root, ".git")
	sandbox.RemoveAll(dotGit)
	if err := os.WriteFile(dotGit, []byte("gitdir: "+link.Dir+"\n"), 0o644); err != nil {
		return "", err
	}
	return link.Dir, link.Detach(ctx, f.order.Commit)
}

// ownSettings follow those that are copied from the user's. They name no remote.
const ownSettings = `[core]
	repositoryformatversion = 1
[extensions]
	objectFormat = %s
%s[core]
	bare = false
	logAllRefUpdates = true
	trustCtime = false
[user]
	name = %[3]s
	email = %[4]s@baton.invalid
[gc]
	auto = 0
[maintenance]
	auto = false
`

// borrow makes a repository in root, at a commit. It reads the lender's objects, and has a copy
// of its branches, tags, hooks and harmless settings. It returns the new git folder.
func borrow(ctx context.Context, lender *git.Repo, root, commit, member string) (dir string, err error) {
	refs, err := lender.Pipe(ctx, "", "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return "", err
	}
	format := "sha1"
	if len(commit) == 64 {
		format = "sha256"
	}
	user, err := readUserSettings(ctx, lender)
	if err != nil {
		return "", err
	}
	files := map[string]string{
		"HEAD":                    commit + "\n",
		"config":                  fmt.Sprintf(ownSettings, format, user.config, member, strings.ReplaceAll(member, "@", ".")),
		"packed-refs":             refs,
		"info/exclude":            user.ignored,
		"objects/info/alternates": filepath.Join(lender.Common, "objects") + "\n",
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if data, err := os.ReadFile(filepath.Join(lender.Common, name)); err == nil {
			files[name] += string(data)
		}
	}
	dir = filepath.Join(root, ".git")
	sandbox.RemoveAll(dir)
	for _, folder := range []string{"", "refs", "hooks", "info", "objects", "objects/info"} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o755); err != nil {
			return "", err
		}
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	return dir, copyHooks(os.DirFS(filepath.Join(lender.Common, "hooks")), filepath.Join(dir, "hooks"))
}

func copyHooks(hooks fs.FS, to string) error {
	entries, _ := fs.ReadDir(hooks, ".") // there may be none
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), ".sample") {
			continue
		}
		info, err := fs.Stat(hooks, e.Name())
		if err != nil || info.IsDir() {
			continue
		}
		data, err := fs.ReadFile(hooks, e.Name())
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, e.Name()), data, info.Mode().Perm()|0o600); err != nil {
			return err
		}
	}
	return nil
}
