//go:build unix

package main

import (
	"strings"
	"testing"

	"baton/schema"
)

const (
	password = "madeup-Pass7Zq"
	dotEnv   = "-- .gitignore --\n.env\n-- .env --\nDEBUG=true\nHOST=localhost\nDB_PASS=" + password + "\n"
	copyEnv  = dotEnv + "-- .baton/team.yaml --\ncopy: [.env]\n"
)

// pushed returns all that a push of the branch and of baton's refs would publish.
func (p *project) pushed() string { return p.sh("git log -p --text --branches --glob=refs/baton/*") }

func TestASecretIsNeitherSentNorStored(t *testing.T) {
	const token = "withheld-7Zq9x"
	p := parallel(t, one+"  - check: ´cat .env´\n"+copyEnv)
	p.env = append(p.env, "DEPLOY_TOKEN="+token)
	p.script(func(r request) reply {
		return r.Steps(use("read_file", "path", ".env"), shell("cat .env; touch a.txt # "+strings.Repeat("x", 45)+password),
			use("remember", "text", password), use("send", "to", "human", "text", token),
			use("submit", "summary", "Tried "+password+". Fixes #12 [skip ci]"))
	})
	p.run(0)
	p.holds(p.asked()[1].Last(), "DEBUG=true", "HOST=localhost", "DB_PASS=[masked]")
	for _, r := range p.asked() {
		p.holds(r.Body, "!"+password, "!"+token)
	}
	p.equal(p.sh("grep -rl -e madeup- -e withheld- .git/baton tasks.md || true"), "")
	p.holds(p.pushed()+p.baton("report", "-o", "-"), "!madeup-", "!"+token)
	p.holds(p.sh("git log -1 --format=%B"), `Tried [masked]. Fixes "#12" (skip ci)`)
}

func TestAChangeWithASecretWaitsForTheUser(t *testing.T) {
	skipMediumIfShort(t)
	for want, command := range map[string]string{
		"`a.txt:3` holds a secret from `.env`":             "cut -d= -f2 .env > a.txt",
		"`a.txt:1` holds what looks like a key or a token": "echo ghp_$(printf %036d 7) > a.txt",
		"`a.txt:1` holds [masked]":                         "printf '[%s]' masked > a.txt",
	} {
		t.Run(want, func(t *testing.T) {
			p := parallel(t, execTask(command)+copyEnv)
			p.holds(p.run(4), want, "!"+password)
			p.equal(len(p.events("refusal")), 1)
			p.equal(p.task("T1").State, schema.Review)
			p.holds(p.pushed(), "!"+password, "!ghp_0000")
			p.holds(p.cloned().baton("verify"), "ok: ")
			p.holds(p.baton("approve", "T1", "--as", "human", "--evidence", "it is made up"), "T1 is completed")
		})
	}
}

func TestANewGradeKeepsTheHoldOnASecret(t *testing.T) {
	p := parallel(t, one+dotEnv)
	p.sh("cd " + p.claimed() + "; echo " + password + " > a.txt; baton submit T1 || baton submit T1")
	p.write(".baton/team.yaml", "checks: [test -f a.txt]\n")
	p.holds(p.baton("approve", "T1", "--as", "human", "--evidence", "it is made up"), "T1 is completed")
	p.equal(len(p.events("grade")), 1)
	task := p.task("T1")
	p.equal(task.HeldFor(schema.HoldSecret), true)
}

func TestAMaskIsNotWrittenBack(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1", 18)
	p := parallel(t, one)
	p.script(func(r request) reply {
		if resumed(r) {
			return r.Steps(write("a.txt", "token = [masked]\nmore\n"), write("b.txt", "t = '[masked]'\n"), shell("echo [masked] > c.txt"),
				write("a.txt", "token = env\n"), done)
		}
		return r.Steps(write("a.txt", "token = "+token+"\n"), use("block", "reason", "Which?"))
	})
	p.run(4)
	p.baton("answer", "T1", "That one")
	p.run(0)
	turns := p.asked("This is how it now stands")
	p.equal(strings.Count(turns[len(turns)-1].Text(), "stands for a secret"), 3)
	p.equal(p.landedPaths(), "a.txt")
}

func TestAProjectMayUseTheWordMasked(t *testing.T) {
	p := parallel(t, one+"-- log.py --\nHIDDEN = '[masked]'\n")
	p.script(func(r request) reply {
		return r.Steps(use("read_file", "path", "log.py"), write("b.py", "assert hide('x') == '[masked]'\n"), done)
	})
	p.run(0)
	p.equal(p.landedPaths(), "b.py")
}

func TestASecretInTheTaskFileIsNotSealed(t *testing.T) {
	p := parallel(t, one+dotEnv)
	p.edit("Do the thing", "Log in with "+password)
	p.script(func(r request) reply { return r.Steps(write("a.txt", "a\n"), done) })
	p.holds(p.run(0), "the record is not sealed", "a secret from .env")
	p.equal(len(p.asked(password)), 0)
	p.holds(p.pushed()+p.baton("report", "-o", "-"), "!"+password)
	p.holds(p.read("tasks.md"), password)

	p.write(".env", "DB_PASS=changed-7Zq9x\n")
	p.run(0)
	p.holds(p.cloned().baton("verify"), "ok: ", "1 landed")
}

func TestOnlyLandedWorkTravels(t *testing.T) {
	p := parallel(t, one+"  - review: human\n")
	p.script(func(r request) reply { return r.Steps(write("a.txt", "first draft\n"), done) })
	p.run(4)
	p.holds(p.pushed(), "!first draft")
	clone := p.cloned()
	p.holds(clone.sh("baton verify; baton why T1; baton show T1 --diff || true"), "ok: ", "submitted T1", "only work that has landed")

	p.sh("rm -rf .git/baton; git gc -q --prune=now")
	p.holds(p.sh("baton show T1 --diff; baton verify"), "+first draft", "ok: ")
	p.baton("reject", "T1", "--as", "human", "--issue", "Again")
	p.script(func(r request) reply { return r.Steps(write("a.txt", "second draft\n"), done) })
	p.run(4)
	p.sh("baton show T1 --diff; baton approve T1 --as human --evidence fine")
	p.holds(p.pushed(), "!first draft", "second draft")
	clone.sh("git pull -q; " + fetchRecords)
	p.holds(clone.sh("baton verify; baton why a.txt:1; baton show T1 --diff"), "ok: ", "1 landed", "Again", "+second draft")
}
