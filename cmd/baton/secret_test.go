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
func (p *project) pushed() string { return p.Sh("git log -p --text --branches --glob=refs/baton/*") }

func TestASecretIsNeitherSentNorStored(t *testing.T) {
	const token = "withheld-7Zq9x"
	p := parallel(t, one+"  - check: ´cat .env´\n"+copyEnv)
	p.Env = append(p.Env, "DEPLOY_TOKEN="+token)
	p.Script(func(r request) reply {
		return r.Steps(use("read_file", "path", ".env"), shell("cat .env; touch a.txt # "+strings.Repeat("x", 45)+password),
			use("remember", "text", password), use("send", "to", "human", "text", token),
			use("submit", "summary", "Tried "+password+". Fixes #12 [skip ci]"))
	})
	p.Run(0)
	p.Holds(p.Asked()[1].Last(), "DEBUG=true", "HOST=localhost", "DB_PASS=[masked]")
	for _, r := range p.Asked() {
		p.Holds(r.Body, "!"+password, "!"+token)
	}
	p.Equal(p.Sh("grep -rl -e madeup- -e withheld- .git/baton tasks.md || true"), "")
	p.Holds(p.pushed()+p.Baton("report", "-o", "-"), "!madeup-", "!"+token)
	p.Holds(p.Sh("git log -1 --format=%B"), `Tried [masked]. Fixes "#12" (skip ci)`)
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
			p.Holds(p.Run(4), want, "!"+password)
			p.Equal(len(p.Events("refusal")), 1)
			p.Equal(p.Task("T1").State, schema.Review)
			p.Holds(p.pushed(), "!"+password, "!ghp_0000")
			p.Holds(p.cloned().Baton("verify"), "ok: ")
			p.Holds(p.Baton("approve", "T1", "--as", "human", "--evidence", "it is made up"), "T1 is completed")
		})
	}
}

func TestANewGradeKeepsTheHoldOnASecret(t *testing.T) {
	p := parallel(t, one+dotEnv)
	p.Sh("cd " + p.claimed() + "; echo " + password + " > a.txt; baton submit T1 || baton submit T1")
	p.Write(".baton/team.yaml", "checks: [test -f a.txt]\n")
	p.Holds(p.Baton("approve", "T1", "--as", "human", "--evidence", "it is made up"), "T1 is completed")
	p.Equal(len(p.Events("grade")), 1)
	task := p.Task("T1")
	p.Equal(task.HeldFor(schema.HoldSecret), true)
}

func TestAMaskIsNotWrittenBack(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1", 18)
	p := parallel(t, one)
	p.Script(func(r request) reply {
		if resumed(r) {
			return r.Steps(write("a.txt", "token = [masked]\nmore\n"), write("b.txt", "t = '[masked]'\n"), shell("echo [masked] > c.txt"),
				write("a.txt", "token = env\n"), done)
		}
		return r.Steps(write("a.txt", "token = "+token+"\n"), use("block", "reason", "Which?"))
	})
	p.Run(4)
	p.Baton("answer", "T1", "That one")
	p.Run(0)
	turns := p.Asked("This is how it now stands")
	p.Equal(strings.Count(turns[len(turns)-1].Text(), "stands for a secret"), 3)
	p.Equal(p.landedPaths(), "a.txt")
}

func TestAProjectMayUseTheWordMasked(t *testing.T) {
	p := parallel(t, one+"-- log.py --\nHIDDEN = '[masked]'\n")
	p.Script(func(r request) reply {
		return r.Steps(use("read_file", "path", "log.py"), write("b.py", "assert hide('x') == '[masked]'\n"), done)
	})
	p.Run(0)
	p.Equal(p.landedPaths(), "b.py")
}

func TestASecretInTheTaskFileIsNotSealed(t *testing.T) {
	p := parallel(t, one+dotEnv)
	p.Edit("Do the thing", "Log in with "+password)
	p.Script(func(r request) reply { return r.Steps(write("a.txt", "a\n"), done) })
	p.Holds(p.Run(0), "the record is not sealed", "a secret from .env")
	p.Equal(len(p.Asked(password)), 0)
	p.Holds(p.pushed()+p.Baton("report", "-o", "-"), "!"+password)
	p.Holds(p.Read("tasks.md"), password)

	p.Write(".env", "DB_PASS=changed-7Zq9x\n")
	p.Run(0)
	p.Holds(p.cloned().Baton("verify"), "ok: ", "1 landed")
}

func TestOnlyLandedWorkIsPushed(t *testing.T) {
	p := parallel(t, one+"  - review: human\n")
	p.Script(func(r request) reply { return r.Steps(write("a.txt", "first draft\n"), done) })
	p.Run(4)
	p.Holds(p.pushed(), "!first draft")
	clone := p.cloned()
	p.Holds(clone.Sh("baton verify; baton why T1; baton show T1 --diff || true"), "ok: ", "submitted T1", "only work that has landed")

	p.Sh("rm -rf .git/baton; git gc -q --prune=now")
	p.Holds(p.Sh("baton show T1 --diff; baton verify"), "+first draft", "ok: ")
	p.Baton("reject", "T1", "--as", "human", "--issue", "Again")
	p.Script(func(r request) reply { return r.Steps(write("a.txt", "second draft\n"), done) })
	p.Run(4)
	p.Sh("baton show T1 --diff; baton approve T1 --as human --evidence fine")
	p.Holds(p.pushed(), "!first draft", "second draft")
	clone.Sh("git pull -q; " + fetchRecords)
	p.Holds(clone.Sh("baton verify; baton why a.txt:1; baton show T1 --diff"), "ok: ", "1 landed", "Again", "+second draft")
}
