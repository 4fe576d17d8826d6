//go:build unix

package main

import "testing"

// signing has the user's commits signed with a new SSH key, which git trusts.
const signing = `ssh-keygen -q -t ed25519 -N '' -f "$HOME/key"
echo "tester@example.com $(cat "$HOME/key.pub")" > "$HOME/signers"
git config --global gpg.format ssh; git config --global user.signingkey "$HOME/key"; git config --global commit.gpgsign true
git config --global gpg.ssh.allowedSignersFile "$HOME/signers"`

func TestSignedRecordsOfWorkInTheSandbox(t *testing.T) {
	tier(t, "sandbox", "ssh-keygen")
	p := parallel(t, makes("a"))
	p.Run(0)
	p.Holds(p.Exits(3, "verify", "--signed"), "is not signed")

	p.Sh(signing)
	p.addMaking("b")
	p.Run(0)
	p.Holds(p.Baton("verify", "--signed"), "signed: events 1 to", "by tester@example.com", "before signing began", "ok: ")
	clone := p.cloned()
	p.Holds(clone.Baton("verify", "--signed"), "by tester@example.com")

	clone.Sh(`git config gpg.ssh.allowedSignersFile /dev/null`)
	p.Holds(clone.Baton("verify"), "does not trust", "ok: ")
	p.Holds(clone.Exits(3, "verify", "--signed"), "does not trust")

	// Without the key, a record can be added to, or made afresh. The user's next seal fixes neither.
	const record = `r=$(git for-each-ref --format='%(refname)' refs/baton/records); was=$(git rev-parse $r); `
	for want, parent := range map[string]string{"though earlier ones are": "-p $was", "its seal is not": ""} {
		was := p.Sh(record + `git update-ref $r $(git log -1 --format=%B $r | git commit-tree --no-gpg-sign ` + parent + ` $r^{tree}); echo $was`)
		p.Exits(3, "verify", "--signed")
		p.Run(0)
		p.Holds(p.Exits(3, "verify", "--signed"), want, "without the key")
		p.Sh(record + "git update-ref $r " + was + "; baton run; baton verify --signed")
	}

	p.Sh(record + `git update-ref $r $(git cat-file commit $r | sed 's/^The record of/The record  of/' | git hash-object -t commit -w --stdin)`)
	p.Holds(p.Exits(3, "verify"), "does not fit it")
}
