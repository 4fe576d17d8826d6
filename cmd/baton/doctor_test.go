//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"baton/schema"
	"baton/testdata/tools/harness"
)

// doctorProject is a project whose model is well, so that the doctor's exit code is about the rest.
func doctorProject(t *testing.T, files string) *project {
	p := parallel(t, files)
	p.Script(diligent)
	return p
}

// onlyPrograms leaves nothing but these on the PATH.
func (p *project) onlyPrograms(names ...string) {
	bin := p.TempDir()
	for _, name := range names {
		path, err := exec.LookPath(name)
		p.Must(err)
		p.Must(os.Symlink(path, filepath.Join(bin, name)))
	}
	p.Env = append(p.Env, "PATH="+bin)
}

func TestDoctorRehearsesAndLeavesNothing(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, one+"-- .baton/team.yaml --\nsetup: echo ready > made\nchecks: [grep -q ready made, test -f tasks.md]\n")
	p.Holds(p.Baton("doctor"), "`echo ready > made` passed", "`grep -q ready made` passed", "`test -f tasks.md` passed", "!fail")
	p.Equal(p.Sh("git status --porcelain; git worktree list | wc -l"), "1")
	p.Equal(p.Sh(`find "$HOME" -name made`), "")
	p.Equal(len(p.Events("check")), 0)
}

func TestDoctorNamesEachMissingProgram(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, `- [ ] Lint it
  - check: ´no-such-linter .´
-- package.json --
{"scripts": {"test": "vitest"}}
-- pnpm-lock.yaml --
-- Cargo.toml --
`)
	p.onlyPrograms("baton", "git", "sh")
	p.Baton("init")
	p.Holds(p.Read(".baton/team.yaml"), "setup: pnpm install --frozen-lockfile", `"pnpm test"`, `"cargo test"`, `!"npm test"`)
	p.Holds(p.Exits(1, "doctor"), "pnpm was not found", "`cargo test` needs cargo", "`no-such-linter .` needs no-such-linter")
}

func TestDoctorsCuresWork(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct{ before, check, cure string }{
		"a hidden file":   {"echo level=3 > ~/.toolrc", "grep -q level ~/.toolrc", "allow: {read: [~/.toolrc]}"},
		"a denied write":  {"mkdir -p ~/.cache/tool", "touch ~/.cache/tool/x", "allow: {write: [~/.cache/tool]}"},
		"an ignored file": {"echo .env >> .git/info/exclude; echo A=1 > .env", "cat .env", "copy: [.env]"},
		"a port":          {":", `test -z "$PORT" || { echo "want 3000, got $PORT"; false; }`, "allow: {env: [PORT]}"},
		"a variable":      {":", `test -n "${DATABASE_URL:?}"`, "allow: {env: [DATABASE_URL]}"},
	} {
		t.Run(name, func(t *testing.T) {
			p := doctorProject(t, one)
			p.confined()
			p.Env = append(p.Env, "DATABASE_URL=postgres://db")
			p.Sh(c.before)
			settings := "checks:\n  - " + strconv.Quote(c.check) + "\n"
			p.Write(".baton/team.yaml", settings)
			p.Holds(p.Exits(1, "doctor"), "`"+c.cure+"`")
			p.Write(".baton/team.yaml", settings+c.cure+"\n")
			p.Holds(p.Baton("doctor"), "passed", "!is hidden")
		})
	}
}

func TestNpmGetsItsSettingsWithoutTheirLogin(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, one+teamFile("checks: ['grep @acme:registry ~/.npmrc && ! grep madeup ~/.npmrc']"))
	p.confined()
	p.Sh("printf '%s\n' @acme:registry=https://packages.example //packages.example/:_authToken=madeup > ~/.npmrc")
	p.Holds(p.Baton("doctor"), "passed")
}

func TestDoctorShowsACheckThatAlreadyFails(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, one+"-- .baton/team.yaml --\nchecks: ['cat said; false', 'true']\n-- said --\nwant 4, got 5\x1b[2J\n")
	p.Holds(p.Exits(1, "doctor"), "| want 4, got 5", "If the check also fails by hand", "`true` passed", "!\x1b")
}

func TestDoctorFindsACacheThatCannotBeWritten(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, one+"-- .baton/team.yaml --\nchecks: ['true']\n")
	p.Sh("touch ~/.cache ~/Library")
	p.Holds(p.Exits(1, "doctor"), "fail  worktrees", "not a directory", "XDG_CACHE_HOME")
	p.Sh("rm -rf ~/.cache ~/Library ~/go; touch ~/go")
	p.Holds(p.Baton("doctor"), "!warn  cache", "`true` passed") // commands write to caches of their own
}

func TestDoctorTriesEachCheckOnACleanCopy(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, one+"-- .baton/team.yaml --\nchecks: [touch made, test -e made]\n")
	p.Holds(p.Exits(1, "doctor"), "`touch made` passed", "`test -e made` failed")
}

func TestDoctorTriesTheHooks(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, one+`-- hooks/pre-commit --
#!/bin/sh
no-such-linter
-- hooks/commit-msg --
#!/bin/sh
head -n 1 "$1" | grep -q '^feat: ' || { echo 'give it a type'; exit 1; }
`)
	p.Sh("chmod +x hooks/*; git config core.hooksPath hooks")
	p.Holds(p.Exits(1, "doctor"), "no-such-linter was not found", "| give it a type", "commit: {subject: summary")
	p.Write("hooks/pre-commit", "#!/bin/sh\n")
	p.Write(".baton/team.yaml", "commit: {subject: summary}\n")
	p.Holds(p.Baton("doctor"), "pre-commit passed", `commit-msg, for "feat: add a flag", passed`)
}

func TestDoctorTriesSigning(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, one+`-- sign --
#!/bin/sh
cat > /dev/null
test -e ~/unlocked || { echo 'the key is locked' >&2; exit 2; }
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n\n-----END PGP SIGNATURE-----\n'
`)
	p.Holds(p.Baton("doctor"), "!signing")
	p.Sh(`chmod +x sign; git config gpg.program "$PWD/sign"; git config commit.gpgsign true`)
	p.Holds(p.Exits(1, "doctor"), "fail  signing", "user.signingkey")
	p.Sh("touch ~/unlocked")
	p.Holds(p.Baton("doctor"), "ok    signing")
}

const reviewedByChecks = "- [ ] Write a\n  - exec: ´echo a > a.txt´\n  - review: checks\n"

func TestReviewByChecksIsRefusedWhereThereAreNone(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, reviewedByChecks)
	p.Holds(p.Exits(2, "lint"), "reviewed by its checks, and has none")
	p.Holds(p.Exits(2, "add", "y", "--review", "checks"), "give it a check")
}

func TestTheTeamsChecksCanReviewATask(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, reviewedByChecks+"-- .baton/team.yaml --\nchecks: ['test -f tasks.md']\n")
	p.Baton("lint")
	p.Run(0)
	p.Equal(p.Task("T1").State, schema.Completed)
	p.Holds(p.Baton("why", "T1"), "passed: test -f tasks.md")
	p.Baton("add", "y", "--review", "checks")
}

func TestWhatNoCheckJudgedGoesToAReviewer(t *testing.T) {
	skipIfShort(t)
	p := doctorProject(t, reviewedByChecks+"-- .baton/rules/pay.md --\n---\npaths: [pay/**]\ncheck: 'true'\n---\nMind the money.\n")
	p.Run(0)
	p.Equal(p.Task("T1").Approvals[0].By, "reviewer-1")
}

func TestDoctorListsWhatTheSandboxCannotEnforce(t *testing.T) {
	p := doctorProject(t, one)
	p.confined()
	out := p.Baton("doctor")
	p.Equal(strings.Contains(out, "can list your processes"), strings.Contains(out, "confined by Landlock"))
}

func TestWithNoSandboxNothingRunsUnasked(t *testing.T) {
	if harness.SandboxError() == nil {
		t.Skip("this machine has a sandbox")
	}
	p := doctorProject(t, execTask("touch ran"))
	p.Env = append(p.Env, "BATON_SANDBOX=")
	p.Holds(p.Exits(1, "run"), "cannot confine", "sandbox: off")
	p.Holds(p.Exits(1, "doctor"), "cannot confine")
	p.Holds(p.Baton("demo"), "This machine has no sandbox")
	p.Write(".baton/team.yaml", "sandbox: off\n")
	p.Run(0)
}
