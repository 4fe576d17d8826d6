//go:build unix

package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"baton/ledger/git"
)

func TestAWorktreeOfFormat1KeepsItsJobAndWork(t *testing.T) {
	c := newChecker(t, "echo old > a", "true")
	root := filepath.Join(c.manager.Dir, "ada")
	c.sh(c.repo.Root, "git worktree add -q --detach "+root+"; cd "+root+"; echo new > a; touch b by-setup")
	job := `{"task":"T1","claim":3,"base":"` + c.repo.Head() + `","prepared":["by-setup"]}`
	if err := os.WriteFile(filepath.Join(git.Find(root).Dir, "baton-job"), []byte(job), 0o644); err != nil {
		t.Fatal(err)
	}
	tree := c.manager.Find("ada")
	if tree == nil || !tree.Linked || tree.Job != (Job{Task: "T1", Claim: 3, Base: c.repo.Head()}) {
		t.Fatalf("got %+v", tree)
	}
	files, err := tree.Snapshot(t.Context(), tree.Job.Base, Bounds{})
	if err != nil || !slices.Equal(files.Changed, []string{"a", "b"}) {
		t.Errorf("got %q: %v", files.Changed, err)
	}
}
