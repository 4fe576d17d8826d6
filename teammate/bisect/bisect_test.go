//go:build unix

package bisect

import (
	"slices"
	"strings"
	"testing"

	"baton/teammate/tasks"

	"baton/testdata/tools/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// history has a commit for each subject. The commit adds an empty file of that name, and has that tag.
func history(t *testing.T, subjects string) *fixture.Repo {
	r := fixture.New(t, "- [ ] One\n")
	commit(r, subjects)
	return r
}

func commit(r *fixture.Repo, subjects string) {
	r.Sh("for s in " + subjects + "; do touch $s; git add $s; git commit -qm $s; git tag $s; done")
}

func expect(r *fixture.Repo, command, verdict, tag string) Finding {
	r.Helper()
	f, err := Search(r.Context(), tasks.New(r.Ledger).Checks(tasks.Baton, nil), command, func(string) {})
	r.Check(err)
	if f.Verdict != verdict || f.Commit != r.Sh("git rev-parse "+tag) {
		r.Fatalf("%s: got %+v, want %s on %s", command, f, verdict, tag)
	}
	return f
}

func TestTheFirstFailingCommitIsFoundAndTheCheckoutIsUnchanged(t *testing.T) {
	r := history(t, "a b c d")
	r.Write("repro.sh", "echo symptom; test ! -e c\n") // untracked
	const state = "git status --porcelain; git rev-parse HEAD; git worktree list; git for-each-ref"
	before, seq := r.Sh(state), r.Board().Seq
	f := expect(r, "sh repro.sh", Found, "c")
	if !strings.Contains(f.Output, "symptom") || f.Undo() != "" {
		t.Errorf("got the output %q and the undo command %q", f.Output, f.Undo())
	}
	if r.Sh(state) != before || r.Board().Seq != seq {
		t.Error("the search changed the checkout or the journal")
	}
}

func TestACommandWithNoCulprit(t *testing.T) {
	r := history(t, "a b")
	expect(r, "true", Passes, "b")
	expect(r, "false", NeverPassed, "b")
	expect(r, "cd "+t.TempDir()+"; rm flag || { touch flag; false; }", Flaky, "b")
}

func TestUntestableCommitsLeaveSuspects(t *testing.T) {
	r := history(t, "a b c")
	f := expect(r, "test -e c && exit 1; test -e b && exit 125; true", Unclear, "c")
	if want := strings.Fields(r.Sh("git rev-parse c b")); !slices.Equal(f.Suspects, want) {
		t.Errorf("the suspects are %v, want %v", f.Suspects, want)
	}
}

func TestTheSearchEntersAMergedBranch(t *testing.T) {
	r := history(t, "a")
	r.Sh("git checkout -qb side")
	commit(r, "b c")
	r.Sh("git checkout -q main; git merge -q --no-ff --no-edit side")
	expect(r, "test ! -e b", Found, "b")
}

func TestPlacesToTryCoverTheTeamsCommitsAndTheOldest(t *testing.T) {
	for length := 2; length < 60; length++ {
		places := placesToTry(length, length/2+1)
		sorted := slices.Compact(slices.Sorted(slices.Values(places)))
		if len(sorted) != len(places) || sorted[0] != 1 || sorted[length/2-1] != length/2 || sorted[len(sorted)-1] != length-1 {
			t.Fatalf("for %d commits: %v", length, places)
		}
	}
}
