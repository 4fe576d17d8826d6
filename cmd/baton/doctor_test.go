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
)

// patient is a project whose model is well, so that the doctor's exit code is about the rest.
func patient(t *testing.T, files string) *project {
	p := parallel(t, files)
	p.script(diligent)
	return p
}

// onlyPrograms leaves nothing but these on the PATH.
func (p *project) onlyPrograms(names ...string) {
	bin := p.TempDir()
	for _, name := range names {
		path, err := exec.LookPath(name)
		p.must(err)
		p.must(os.Symlink(path, filepath.Join(bin, name)))
	}
	p.env = append(p.env, "PATH="+bin)
}

func TestDoctorRehearsesAndLeavesNothing(t *testing.T) {
	lengthy(t)
	p := patient(t, one+"-- .baton/team.yaml --\nsetup: echo ready > made\nchecks: [grep -q ready made, test -f tasks.md]\n")
	p.holds(p.baton("doctor"), "`echo ready > made` passed", "`grep -q ready made` passed", "`test -f tasks.md` passed", "!fail")
	p.equal(p.sh("git status --porcelain; git worktree list | wc -l"), "1")
	p.equal(p.sh(`find "$HOME" -name made`), "")
	p.equal(len(p.events("check")), 0)
}

func TestDoctorNamesEachMissingProgram(t *testing.T) {
	lengthy(t)
	p := patient(t, `- [ ] Lint it
  - check: ´no-such-linter .´
-- package.json --
{"scripts": {"test": "vitest"}}
-- pnpm-lock.yaml --
-- Cargo.toml --
`)
	p.onlyPrograms("baton", "git", "sh")
	p.baton("init")
	p.holds(p.read(".baton/team.yaml"), "setup: pnpm install --frozen-lockfile", `"pnpm test"`, `"cargo test"`, `!"npm test"`)
	p.holds(p.exits(1, "doctor"), "pnpm was not found", "`cargo test` needs cargo", "`no-such-linter .` needs no-such-linter")
}

func TestDoctorsCuresWork(t *testing.T) {
	lengthy(t)
	for name, c := range map[string]struct{ before, check, cure string }{
		"a hidden file":   {"echo level=3 > ~/.toolrc", "grep -q level ~/.toolrc", "allow: {read: [~/.toolrc]}"},
		"a denied write":  {"mkdir -p ~/.cache/tool", "touch ~/.cache/tool/x", "allow: {write: [~/.cache/tool]}"},
		"an ignored file": {"echo .env >> .git/info/exclude; echo A=1 > .env", "cat .env", "copy: [.env]"},
		"a port":          {":", `test -z "$PORT" || { echo "want 3000, got $PORT"; false; }`, "allow: {env: [PORT]}"},
		"a variable":      {":", `test -n "${DATABASE_URL:?}"`, "allow: {env: [DATABASE_URL]}"},
	} {
		t.Run(name, func(t *testing.T) {
			p := patient(t, one)
			p.confined()
			p.env = append(p.env, "DATABASE_URL=postgres://db")
			p.sh(c.before)
			settings := "checks:\n  - " + strconv.Quote(c.check) + "\n"
			p.write(".baton/team.yaml", settings)
			p.holds(p.exits(1, "doctor"), "`"+c.cure+"`")
			p.write(".baton/team.yaml", settings+c.cure+"\n")
			p.holds(p.baton("doctor"), "passed", "!is hidden")
		})
	}
}

func TestNpmGetsItsSettingsWithoutTheirLogin(t *testing.T) {
	lengthy(t)
	p := patient(t, one+teamFile("checks: ['grep @acme:registry ~/.npmrc && ! grep madeup ~/.npmrc']"))
	p.confined()
	p.sh("printf '%s\n' @acme:registry=https://packages.example //packages.example/:_authToken=madeup > ~/.npmrc")
	p.holds(p.baton("doctor"), "passed")
}

func TestDoctorShowsACheckThatIsRedAlready(t *testing.T) {
	lengthy(t)
	p := patient(t, one+"-- .baton/team.yaml --\nchecks: ['cat said; false', 'true']\n-- said --\nwant 4, got 5\x1b[2J\n")
	p.holds(p.exits(1, "doctor"), "| want 4, got 5", "If it fails by hand too", "`true` passed", "!\x1b")
}

func TestDoctorFindsACacheThatCannotBeWritten(t *testing.T) {
	lengthy(t)
	p := patient(t, one+"-- .baton/team.yaml --\nchecks: ['true']\n")
	p.sh("touch ~/.cache ~/Library")
	p.holds(p.exits(1, "doctor"), "fail  worktrees", "not a directory", "XDG_CACHE_HOME")
	p.sh("rm -rf ~/.cache ~/Library ~/go; touch ~/go")
	p.holds(p.baton("doctor"), "warn  cache", "go/pkg/mod cannot be written", "`true` passed")
}

func TestDoctorTriesEachCheckOnACleanCopy(t *testing.T) {
	lengthy(t)
	p := patient(t, one+"-- .baton/team.yaml --\nchecks: [touch made, test -e made]\n")
	p.holds(p.exits(1, "doctor"), "`touch made` passed", "`test -e made` failed")
}

func TestDoctorTriesTheHooks(t *testing.T) {
	lengthy(t)
	p := patient(t, one+`-- hooks/pre-commit --
#!/bin/sh
no-such-linter
-- hooks/commit-msg --
#!/bin/sh
head -n 1 "$1" | grep -q '^feat: ' || { echo 'give it a type'; exit 1; }
`)
	p.sh("chmod +x hooks/*; git config core.hooksPath hooks")
	p.holds(p.exits(1, "doctor"), "no-such-linter was not found", "| give it a type", "commit: {subject: summary")
	p.write("hooks/pre-commit", "#!/bin/sh\n")
	p.write(".baton/team.yaml", "commit: {subject: summary}\n")
	p.holds(p.baton("doctor"), "pre-commit passed", `commit-msg, for "feat: add a flag", passed`)
}

func TestDoctorTriesSigning(t *testing.T) {
	lengthy(t)
	p := patient(t, one+`-- sign --
#!/bin/sh
cat > /dev/null
test -e ~/unlocked || { echo 'the key is locked' >&2; exit 2; }
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n\n-----END PGP SIGNATURE-----\n'
`)
	p.holds(p.baton("doctor"), "!signing")
	p.sh(`chmod +x sign; git config gpg.program "$PWD/sign"; git config commit.gpgsign true`)
	p.holds(p.exits(1, "doctor"), "fail  signing", "user.signingkey")
	p.sh("touch ~/unlocked")
	p.holds(p.baton("doctor"), "ok    signing")
}

const reviewedByChecks = "- [ ] Write a\n  - exec: ´echo a > a.txt´\n  - review: checks\n"

func TestReviewByChecksIsRefusedWhereThereAreNone(t *testing.T) {
	lengthy(t)
	p := parallel(t, reviewedByChecks)
	p.holds(p.exits(2, "lint"), "reviewed by its checks, and has none")
	p.holds(p.exits(2, "add", "y", "--review", "checks"), "give it a check")
}

func TestTheTeamsChecksCanReviewATask(t *testing.T) {
	lengthy(t)
	p := parallel(t, reviewedByChecks+"-- .baton/team.yaml --\nchecks: ['test -f tasks.md']\n")
	p.baton("lint")
	p.run(0)
	p.equal(p.task("T1").State, schema.Completed)
	p.holds(p.baton("why", "T1"), "passed: test -f tasks.md")
	p.baton("add", "y", "--review", "checks")
}

func TestWhatNoCheckJudgedGoesToAReviewer(t *testing.T) {
	lengthy(t)
	p := patient(t, reviewedByChecks+"-- .baton/rules/pay.md --\n---\npaths: [pay/**]\ncheck: 'true'\n---\nMind the money.\n")
	p.run(0)
	p.equal(p.task("T1").Approvals[0].By, "reviewer-1")
}

func TestDoctorListsWhatTheSandboxCannotEnforce(t *testing.T) {
	p := patient(t, one)
	p.confined()
	out := p.baton("doctor")
	p.equal(strings.Contains(out, "can list your processes"), strings.Contains(out, "confined by Landlock"))
}

func TestWithNoSandboxNothingRunsUnasked(t *testing.T) {
	if sandboxError() == nil {
		t.Skip("this machine has a sandbox")
	}
	p := patient(t, execTask("touch ran"))
	p.env = append(p.env, "BATON_SANDBOX=")
	p.holds(p.exits(3, "run"), "cannot confine", "sandbox: off")
	p.holds(p.exits(1, "doctor"), "cannot confine")
	p.holds(p.baton("demo"), "This machine has no sandbox")
	p.write(".baton/team.yaml", "sandbox: off\n")
	p.run(0)
}
