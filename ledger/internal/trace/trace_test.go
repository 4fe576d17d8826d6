//go:build unix

package trace

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"baton/ledger/git"
)

// landed has three landings: T1 makes a, T2 rewrites its line, and T3 adds a line to base and makes a binary file.
const landed = `
git init -q -b main; seq 10 29 > base; git add -A; git commit -qm start; git tag start
land() { git add -A; git commit -qm "any subject" -m "Baton-Approval: ok$1"; git tag "T$1"; }
echo "the first wording" > a; land 1
echo "another text altogether" > a; land 2
echo "a line at the end" >> base; printf '\0\1' > "bin ary"; land 3
`

const upstream = `git checkout -q -b up start; { echo top; cat base; } > new; mv new base; git commit -qam up; git checkout -q main; `

func TestWhatGitDoesToLandings(t *testing.T) {
	for name, c := range map[string]struct{ steps, want string }{
		"nothing":               {"true", "held held held"},
		"reset":                 {"git reset -q --hard T1", "held gone gone"},
		"reset, and other work": {"git reset -q --hard start; echo mine > b; git add b; git commit -qm b", "gone gone gone"},
		"reset, and back":       {"git reset -q --hard start\ngit reset -q --hard T3", "held held held"},
		"revert":                {"git revert --no-edit T2", "held reverted held"},
		"revert, reworded":      {"git revert -n T3; git commit -qm 'Take it out'", "held held reverted"},
		"revert of a revert":    {"git revert --no-edit T3\ngit revert --no-edit HEAD", "held held held"},
		"revert, reset away":    {"git revert --no-edit T3\ngit reset -q --hard T3", "held held held"},
		"revert, then rebase":   {"git revert --no-edit T3\n" + upstream + "git rebase -q up", "held held reverted"},
		"rebase":                {upstream + "git rebase -q up", "held held held"},
		"rebase, then revert":   {upstream + "git rebase -q up\ngit revert --no-edit HEAD~1", "held reverted held"},
		"rebase that drops one": {"git rebase -q --onto T1 T2", "held gone held"},
		"cherry-pick":           {"git reset -q --hard start\ngit cherry-pick T3", "gone gone held"},
		"amend":                 {"echo more >> base; git commit -qa --amend -m reworded", "held held held"},
		"amend that empties it": {"git checkout -q T2 -- base; git rm -q bin*; echo x > x; git add x; git commit -q --amend --no-edit", "held held gone"},
		"squash":                {"git reset -q --soft start; git commit -qm all", "held held held"},
		"squash onto upstream":  {upstream + "git checkout -q up; git merge -q --squash main; git commit -qm all; git checkout -qB main", "held held held"},
		"squash, then revert":   {"git reset -q --soft start; git commit -qm all\ngit revert --no-edit HEAD", "reverted reverted reverted"},
		"revert of a merge": {
			upstream + "git checkout -qB main up; git merge -q --no-edit T3\ngit revert --no-edit -m 1 HEAD", "reverted reverted reverted",
		},
		"the user's edit":    {"echo 'my own words' > a; git commit -qam edit", "held held held"},
		"the user's renames": {"git mv a b; git mv base other; git mv bin* binary; git commit -qm move", "held held held"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			shell(t, dir, landed)
			repo := git.Find(dir)
			landings := []Landing{{repo.Resolve(t.Context(), "T1"), "ok1"}, {repo.Resolve(t.Context(), "T2"), "ok2"}, {repo.Resolve(t.Context(), "T3"), "ok3"}}
			follow := func(from Trace) Trace {
				next, err := from.Follow(t.Context(), repo, repo.Tip(t.Context(), "main"), landings)
				if err != nil {
					t.Fatal(err)
				}
				return next
			}
			stepwise := follow(Trace{})
			for step := range strings.Lines(c.steps) {
				shell(t, dir, step)
				stepwise = follow(stepwise)
			}
			for how, trace := range map[string]Trace{"step by step": stepwise, "from scratch": follow(Trace{})} {
				if got := verdicts(trace, landings); got != c.want {
					t.Errorf("%s: got %s, want %s", how, got, c.want)
				}
			}
		})
	}
}

func verdicts(t Trace, landings []Landing) string {
	var words []string
	for _, l := range landings {
		switch fate := t.Fates[l.Commit]; {
		case fate.Held():
			words = append(words, "held")
		case len(fate) == 0:
			words = append(words, "gone")
		default:
			words = append(words, "reverted")
		}
	}
	return strings.Join(words, " ")
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=tester", "GIT_AUTHOR_EMAIL=tester@example.com", "GIT_COMMITTER_NAME=tester", "GIT_COMMITTER_EMAIL=tester@example.com",
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}
