//go:build unix

package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"baton/ledger/git"
	"baton/teammate/sandbox"
)

// A checker prepares one worktree for check after check.
type checker struct {
	*testing.T
	repo    *git.Repo
	manager Manager
	config  SetupConfig
	tree    *Tree
	counter string
}

func newChecker(t *testing.T, files, setup string) *checker {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CACHE_HOME", dir+"/cache")
	c := &checker{T: t, counter: dir + "/counter"}
	c.sh(dir, "touch counter; git init -q repo; cd repo; printf 'node_modules\\ndist\\n' > .gitignore\n"+files+
		"\ngit add .; git -c user.name=me -c user.email=me@example.com commit -qm start")
	c.repo = git.Find(dir + "/repo")
	c.manager = NewManager(c.repo, c.repo.Root, c.repo.Root+"/tasks.md", c.repo.Common+"/baton/tasks.md")
	_, cannotConfine := sandbox.Detect()
	policy := sandbox.Policy{Off: cannotConfine != nil, Check: true, Read: c.manager.Objects(), Write: []string{c.counter}, Hide: []string{c.repo.Root}}
	c.config = SetupConfig{Setup: setup + "; echo >> " + c.counter, Shell: sandbox.Shell{Policy: policy, Time: time.Minute}}
	return c
}

func (c *checker) sh(dir, script string) {
	c.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		c.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// check runs a command that must pass on the last commit, with some files changed, and returns its output.
func (c *checker) check(command string, changes map[string]string) string {
	c.Helper()
	entries := map[string]git.Entry{}
	for path, text := range changes {
		entry, err := c.repo.Store(c.Context(), "", text)
		if err != nil {
			c.Fatal(err)
		}
		entries[path] = entry
	}
	head := c.repo.Resolve(c.Context(), "HEAD")
	files, err := c.repo.Amend(c.Context(), head, entries)
	if err == nil {
		c.tree, err = c.manager.Prepare(c.Context(), "_check-1", Order{Commit: head, Files: files, ForCheck: true}, c.config)
	}
	if err != nil {
		c.Fatal(err)
	}
	result, err := c.tree.Shell(c.config.Shell).Run(c.Context(), c.tree.Root, command, "")
	if err != nil || result.Fault != "" {
		c.Fatalf("%s: %v, %+v", command, err, result)
	}
	return result.Output
}

func (c *checker) ranSetup(want int) {
	c.Helper()
	data, err := os.ReadFile(c.counter)
	if err != nil {
		c.Fatal(err)
	}
	if RecordsReads(c.manager.Dir) && len(data) != want {
		c.Errorf("setup has run %d times, want %d", len(data), want)
	}
}

func TestABuildLeftBySetupFollowsItsSources(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	for _, out := range []string{"dist", "node_modules/self"} {
		c := newChecker(t, "mkdir src test; echo old > src/a; echo > test/a", "git status -s; mkdir -p "+out+"; cat src/* > "+out+"/all")
		c.check("grep old "+out+"/all", map[string]string{"test/a": "changed", "test/b": "new"})
		c.ranSetup(1)
		c.check("grep new "+out+"/all", map[string]string{"src/a": "new"})
		c.check("grep old "+out+"/all && grep added "+out+"/all", map[string]string{"src/b": "added"})
		c.check("! grep added "+out+"/all", nil)
		c.ranSetup(4)
	}
}

func TestACheckGetsSetupsFilesAsSetupLeftThem(t *testing.T) {
	c := newChecker(t, "", "mkdir -p node_modules/dep; echo original > node_modules/dep/index")
	const intact = "grep original node_modules/dep/index && test ! -e node_modules/.client && "
	c.check(intact+"mkdir node_modules/.client && touch node_modules/.client/generated && chmod 500 node_modules/.client", nil)
	c.check(intact+"echo patched > node_modules/dep/index", nil)
	c.ranSetup(1)
	c.check(intact+"rm node_modules/dep/index", nil)
	c.check(intact+"true", nil)
	c.ranSetup(3)
}

func TestAWorktreesGitHasNoRemoteAndNoLogin(t *testing.T) {
	c := newChecker(t, `git remote add origin https://me:madeup@forge.example/r; git config http.extraheader 'Authorization: madeup'
		git config credential.helper '!echo madeup'; git config --global github.token madeup; git config hooks.token madeup
		git config core.autocrlf input; git config 'diff.a "b".textconv' 'cat "$1"'; mkdir -p ~/.config/git; echo '*.swp' > ~/.config/git/ignore`, "true")
	t.Setenv("XDG_CONFIG_HOME", "")
	list := "git config --list"
	if c.config.Shell.Unconfined() != nil { // only the sandbox hides the user's global settings
		list += " --local"
	}
	out := c.check(`test -z "$(git remote)" && git log --oneline && git check-ignore a.swp && `+list, nil)
	if strings.Contains(out, "madeup") || !strings.Contains(out, "core.autocrlf=input") || !strings.Contains(out, `diff.a "b".textconv=cat "$1"`) {
		t.Errorf("got:\n%s", out)
	}
}

func TestCargoBuildsInEachWorktree(t *testing.T) {
	t.Setenv("CARGO_HOME", "")
	c := newChecker(t, `mkdir ~/.cargo; printf '[build]\ntarget-dir = "/shared"\n' > ~/.cargo/config.toml`, "true")
	c.check(`test "$CARGO_TARGET_DIR" = "$PWD/target"`, nil)
}
