//go:build unix

package main

// This file tests that the user's claim and files, and edits inside submodules, are never lost.

import (
	"regexp"
	"testing"

	"baton/schema"
)

const twoTasks = "- [ ] T1 One\n- [ ] T2 Two\n"

func (p *project) giveBack(id string) string { return p.baton("release", id, "--reason", "later") }

func TestTheUsersClaimNeverLapses(t *testing.T) {
	p := parallel(t, twoTasks+"- [ ] T3 Three\n"+teamFile("lease: 1ns"))
	p.takeOver("T1")
	p.baton("claim", "T2", "--as", "human")
	p.baton("claim", "T3", "--as", "ada")
	p.baton("stop")
	p.equal([]string{p.task("T1").Owner, p.task("T2").Owner, p.task("T3").Owner}, []string{"human", "human", ""})
}

func TestTheUsersIgnoredFilesStayInTheirWorktree(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, twoTasks+teamFile("setup: mkdir -p deps node_modules; touch deps/made node_modules/made")+"-- .gitignore --\n*.local\ndeps/\n-- go.mod --\n")
	p.sh(withSubmodule + "\necho '*.o' >> .git/modules/vendor/lib/info/exclude")
	dir := p.takeOver("T1")
	p.sh("cd " + dir + "; echo a > notes.local; touch -t 200001010000 notes.local; echo b > deps/mine; echo c > vendor/lib/x.o; echo d > node_modules/mine")
	for _, change := range []string{"true", "true", "echo >> go.mod; git commit -qm 'Run setup again' go.mod"} {
		p.giveBack("T1")
		p.baton("stop")
		p.sh(change)
		p.holds(p.baton("take", "T1"), "!moved")
		p.equal(p.sh("cd "+dir+"; cat notes.local deps/made deps/mine vendor/lib/x.o node_modules/mine"), "a\nb\nc\nd")
	}
	p.giveBack("T1")
	p.sh("cd " + dir + "; rm notes.local deps/mine vendor/lib/x.o node_modules/mine")
	p.baton("stop")
	p.holds(p.sh("git worktree list"), "!"+dir)
}

func TestTheUsersFilesThatCannotStayAreMoved(t *testing.T) {
	p := parallel(t, twoTasks+teamFile("copy: [local.ini]")+"-- .gitignore --\nlocal.ini\n")
	p.write("local.ini", "copied\n")
	dir := p.takeOver("T1")
	p.sh("cd " + dir + `; echo '*.key' >> .gitignore; echo a > my.key; echo b > .env; echo c >> tasks.md
git init -q nested; git -C nested commit -q --allow-empty -m Mine; touch nested/file; echo d > local.ini`)
	p.giveBack("T1")
	said := p.baton("take", "T2")
	p.holds(said, "were moved from the worktree to")
	moved := regexp.MustCompile(`worktree to (\S+):`).FindStringSubmatch(said)[1]
	p.equal(p.sh("cd "+moved+"; cat my.key .env; tail -n 1 tasks.md; cat local.ini; git -C nested log --format=%s"), "a\nb\nc\nd\nMine")
	p.equal(p.sh("cd "+dir+"; git status --porcelain; cat local.ini"), "copied")
}

func TestATeammatesSubmoduleEditsGoToTheNextClaim(t *testing.T) {
	p := parallel(t, one)
	p.sh(withSubmodule)
	const edit = `cd vendor/lib; echo mended > v.txt; git commit -qam mine; printf '\0\r\n' > new.bin; chmod +x new.bin; ln -s v.txt link; rm inner/i.txt`
	p.script(func(r request) reply { return r.Steps(shell(edit), use("block", "reason", "It is in the submodule.")) })
	said := p.run(4)
	commit := p.status().Kept[0].Commit
	p.holds(said, "T1 has edits inside submodules", "git show "+commit[:12])
	p.sh("git gc -q --prune=now")
	p.equal(p.sh("git for-each-ref --format='%(refname)' --contains "+commit), "refs/baton-local/kept")

	p.holds(p.baton("take", "T1"), "Earlier edits are in your files again")
	const edited = `cd vendor/lib; grep -x mended link; test -x new.bin; printf '\0\r\n' | cmp - new.bin; test ! -e inner/i.txt`
	p.sh("cd " + p.takeOver("T1") + "; " + edited)
	p.sh("git show " + commit + " --binary | git apply; " + edited) // as the manual says
}

func TestSubmoduleEditsFollowTheSubmoduleUntilTheyAreUndone(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, twoTasks)
	p.sh(withSubmodule)
	bump := func(lines string) {
		p.sh("printf '" + lines + "' > ../lib/v.txt; git -C ../lib commit -qam next; git -C vendor/lib pull -q origin main; git commit -qm bump vendor/lib")
	}
	bump(`1\n2\n3\n4\n`)
	dir := p.takeOver("T1")
	file := dir + "/vendor/lib/v.txt"
	p.sh("echo mine >> " + file)
	p.holds(p.giveBack("T1"), "T1 has edits inside submodules")
	p.takeOver("T2")
	p.holds(p.sh("cat "+file), "!mine")
	p.giveBack("T2")

	bump(`first\n2\n3\n4\n`)
	p.takeOver("T1")
	p.equal(p.sh("cat "+file), "first\n2\n3\n4\nmine")
	p.giveBack("T1")
	bump(`first\n2\n3\n4\ntheirs\n`)
	p.holds(p.baton("take", "T1"), "conflicts in: vendor/lib/v.txt")
	p.holds(p.sh("cat "+file), "mine", "theirs")

	p.sh("git -C " + dir + "/vendor/lib checkout -q v.txt")
	p.giveBack("T1")
	p.equal(len(p.status().Kept), 0)
	p.holds(p.baton("take", "T1"), "!submodule")
	p.baton("verify")
}

func TestEditsAreKeptHoweverASubmoduleWasFilled(t *testing.T) {
	lengthy(t)
	const uncloned = "\ngit submodule -q deinit -f --all; rm -rf .git/modules"
	for name, c := range map[string]struct{ setup, before, edit, want string }{
		"not at all":       {"true", uncloned, "mkdir d; echo a > d/a; echo b > v.txt", "b"},
		"patched by setup": {"echo patched >> vendor/lib/v.txt", "", "echo mine >> v.txt", "1\npatched\nmine"},
		"cloned by hand":   {"true", uncloned, "git clone -q $LIB .; echo mine >> v.txt; git commit -qam mine", "1\nmine"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, one+teamFile("setup: '"+c.setup+"'"))
			p.sh(withSubmodule + c.before)
			p.sh("LIB=$PWD/../lib; cd " + p.takeOver("T1") + "/vendor/lib; " + c.edit)
			p.giveBack("T1")
			p.equal(p.sh("cat "+p.claimed()+"/vendor/lib/v.txt"), c.want)
		})
	}
}

func TestSubmoduleEditsOutsideAClaimAreKept(t *testing.T) {
	p := parallel(t, one)
	p.sh(withSubmodule)
	dir := p.takeOver("T1")
	p.giveBack("T1")
	others := p.claimed()
	p.sh("echo late > " + dir + "/vendor/lib/v.txt")
	p.holds(p.baton("stop"), "what human changed inside submodules is no part of T1")
	p.equal(p.task("T1").State, schema.InProgress)
	p.equal(p.sh("git show "+p.status().Kept[0].Commit+":vendor/lib/v.txt; cat "+others+"/vendor/lib/v.txt"), "late\n1")
}

func TestTheUserIsToldOfSubmoduleEditsThatATeammateUndid(t *testing.T) {
	p := parallel(t, one)
	p.sh(withSubmodule)
	p.script(func(r request) reply {
		return r.Steps(shell("echo mended > vendor/lib/v.txt; touch a.txt"), done, shell("git -C vendor/lib checkout v.txt"), done)
	})
	said := p.run(0)
	p.holds(said, "coder-1 undid edits inside submodules")
	commit := regexp.MustCompile(`git show (\w+)`).FindStringSubmatch(said)[1]
	p.equal(p.sh("git gc -q --prune=now; git show "+commit+":vendor/lib/v.txt"), "mended")
	p.equal(p.landedPaths(), "a.txt")
}

func TestFilesThatAnInterruptedClaimMovedAreNamed(t *testing.T) {
	p := parallel(t, twoTasks+teamFile()+"-- .gitignore --\n*.local\n")
	p.sh("echo a > " + p.takeOver("T1") + "/notes.local")
	p.giveBack("T1")
	p.write(".baton/team.yaml", "setup: '"+sleeper+"'\n")
	taking := p.start("take", "T2")
	p.sleeping()
	p.must(taking.Process.Kill())
	taking.ends(-1)
	p.write(".baton/team.yaml", "")
	said := p.baton("take", "T2")
	p.holds(said, "an earlier claim was interrupted")
	moved := regexp.MustCompile(`worktree are in (\S+)`).FindStringSubmatch(said)[1]
	p.equal(p.sh("cat "+moved+"/notes.local"), "a")
}
