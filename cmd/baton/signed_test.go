//go:build unix

package main

import "testing"

// signing has the person's commits signed with a new SSH key, which git trusts.
const signing = `ssh-keygen -q -t ed25519 -N '' -f "$HOME/key"
echo "tester@example.com $(cat "$HOME/key.pub")" > "$HOME/signers"
git config --global gpg.format ssh; git config --global user.signingkey "$HOME/key"; git config --global commit.gpgsign true
git config --global gpg.ssh.allowedSignersFile "$HOME/signers"`

func TestSignedRecordsOfWorkInTheSandbox(t *testing.T) {
	tier(t, "sandbox", "ssh-keygen")
	p := parallel(t, makes("a"))
	p.run(0)
	p.holds(p.exits(3, "verify", "--signed"), "is not signed")

	p.sh(signing)
	p.addMaking("b")
	p.run(0)
	p.holds(p.baton("verify", "--signed"), "signed: events 1 to", "by tester@example.com", "before signing began", "ok: ")
	clone := p.cloned()
	p.holds(clone.baton("verify", "--signed"), "by tester@example.com")

	clone.sh(`git config gpg.ssh.allowedSignersFile /dev/null`)
	p.holds(clone.baton("verify"), "does not trust", "ok: ")
	p.holds(clone.exits(3, "verify", "--signed"), "does not trust")

	// Without the key, a record can be added to, or made afresh. The person's next seal mends neither.
	const record = `r=$(git for-each-ref --format='%(refname)' refs/baton/records); was=$(git rev-parse $r); `
	for want, parent := range map[string]string{"though earlier ones are": "-p $was", "its seal is not": ""} {
		was := p.sh(record + `git update-ref $r $(git log -1 --format=%B $r | git commit-tree --no-gpg-sign ` + parent + ` $r^{tree}); echo $was`)
		p.exits(3, "verify", "--signed")
		p.run(0)
		p.holds(p.exits(3, "verify", "--signed"), want, "without the key")
		p.sh(record + "git update-ref $r " + was + "; baton run; baton verify --signed")
	}

	p.sh(record + `git update-ref $r $(git cat-file commit $r | sed 's/^The record of/The record  of/' | git hash-object -t commit -w --stdin)`)
	p.holds(p.exits(3, "verify"), "does not fit it")
}
