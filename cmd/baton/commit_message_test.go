//go:build unix

package main

import (
	"strings"
	"testing"

	"baton/schema"
)

func summarising(summaries ...string) func(request) reply {
	steps := []reply{write("a", "x")}
	for _, summary := range summaries {
		steps = append(steps, use("submit", "summary", summary))
	}
	return func(r request) reply { return r.Steps(steps...) }
}

func TestTheCommitsMessage(t *testing.T) {
	skipMediumIfShort(t)
	const summary = "feat: add a\r\n\r\n- one\n- two\n---\n\nBaton-Task: T9\n  Signed-off-by: Nobody <no@example.com>\x1b[2J"
	for settings, subject := range map[string]string{
		"":                           "T1: Do the thing",
		"commit: {subject: summary}": "feat: add a",
		`commit: {subject: "fix: {title} ({id})"}`: "fix: Do the thing (T1)",
	} {
		t.Run(subject, func(t *testing.T) {
			p := parallel(t, one+teamFile(settings))
			p.Script(summarising(summary))
			p.Run(0)
			p.Equal(p.Sh("git log -1 --format=%s"), subject)
			message := p.Sh("git log -1 --format=%B")
			p.Holds(message, "feat: add a\n\n- one\n- two\n", "\n> Baton-Task: T9", "!\n  Signed-off-by", "!\x1b")
			trailers := "Baton-Ledger Baton-Task Baton-Title Baton-Grade Baton-Approval"
			if settings == "" { // the subject has the title
				trailers = "Baton-Ledger Baton-Task Baton-Grade Baton-Approval"
			}
			p.Equal(p.Sh("git log -1 --format=%B | git interpret-trailers --parse | cut -d: -f1 | xargs"), trailers)
			p.Holds(p.Baton("why", "a:1"), "T1 Do the thing")
		})
	}
	t.Run("a subject that says nothing", func(t *testing.T) {
		p := parallel(t, one+teamFile("commit: {subject: sumary}"))
		p.Holds(p.Exits(2, "run"), "team.yaml:2", "cannot be a commit's subject")
	})
}

const conventionalHook = `cat > .git/hooks/commit-msg <<'END'
#!/bin/sh
head -n 1 "$1" | grep -q '^feat: ' || { echo "a subject starts with feat:"; exit 1; }
grep -q '^Signed-off-by: tester <tester@example.com>' "$1" || { echo "sign it off"; exit 1; }
git interpret-trailers --in-place --trailer 'Change-Id: I1' "$1"
END
chmod +x .git/hooks/commit-msg`

func TestTheCommitMsgHookJudges(t *testing.T) {
	p := parallel(t, one+teamFile("commit: {subject: summary, signoff: true}"))
	p.Sh(conventionalHook)
	p.Script(summarising("Added a.", "feat: add a"))
	p.Run(0)
	p.Holds(p.Asked("Do task")[2].Last(), "a subject starts with feat:", "its first line the subject")
	p.Holds(p.Sh("git log -1 --format=%B"), "feat: add a\n", "Signed-off-by: tester <tester@example.com>\nChange-Id: I1")

	p.Write(".baton/team.yaml", "commit: {subject: 'feat: {title}'}\nlimits: {task: {attempts: 1}}\n")
	p.Baton("add", "Unsigned", "--exec", "touch b", "--check", "true")
	p.Holds(p.Run(4), "sign it off", "commit: in team.yaml")
	p.Equal(p.landedPaths(), "a")
}

// signer stands for gpg, and fails until its key is there.
const signer = `cat > ../gpg <<'END'
#!/bin/sh
test -e "$0.key" || { echo "no secret key" >&2; exit 2; }
cat > /dev/null
printf '\n[GNUPG:] SIG_CREATED \n' >&2
printf -- '-----BEGIN PGP SIGNATURE-----\n\nsigned\n-----END PGP SIGNATURE-----\n'
END
chmod +x ../gpg; git config gpg.program "$PWD/../gpg"; git config commit.gpgsign true`

func TestCommitsAreSignedWhenTheUsersAre(t *testing.T) {
	p := parallel(t, execTask("touch a; git add a; git commit -qm mine"))
	p.Sh(signer)
	p.Holds(p.Exits(4, "run"), "cannot be signed")
	p.Equal(p.Task("T1").State, schema.Review)
	p.Sh("touch ../gpg.key")
	p.Exits(0, "run")
	p.Holds(p.Sh("git cat-file commit HEAD"), "gpgsig -----BEGIN PGP SIGNATURE")
}

func TestARealSignatureInTheSandbox(t *testing.T) {
	tier(t, "sandbox", "ssh-keygen")
	p := parallel(t, execTask("touch a"))
	p.Sh(`mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key; echo "tester@example.com $(cat ~/.ssh/key.pub)" > ~/signers
git config gpg.format ssh; git config user.signingkey ~/.ssh/key; git config gpg.ssh.allowedSignersFile ~/signers; git config commit.gpgsign true`)
	p.Run(0)
	p.Equal(strings.Contains(p.Sh("git verify-commit HEAD 2>&1"), "Good"), true)
}
