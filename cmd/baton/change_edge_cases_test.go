//go:build unix

package main

import (
	"testing"

	"baton/schema"
)

const (
	withoutClone = withSubmodule + "\ngit submodule -q deinit --all; rm -rf .git/modules; git remote add origin $PWD"
	initialise   = "git -c protocol.file.allow=always submodule -q update --init"

	// The file was committed before the rule that would have changed its line endings.
	unnormalised = `printf 'a\r\n' > old.txt; touch -t 202001010000 old.txt; git add old.txt; git commit -qm old
echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm rule`
)

// addLibrary adds, as a second submodule, the repository that withSubmodule makes.
const addLibrary = `git -c protocol.file.allow=always submodule -q add "$(dirname "$BATON_FILE" | xargs dirname)/lib" more`

func TestOnlyAndAllThatWasChangedLands(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct{ files, before, want string }{
		"not a file that git would normalise": {files: execTask("touch a"), before: unnormalised, want: "a"},
		"the mode of such a file":             {files: execTask("chmod +x old.txt"), before: unnormalised, want: "old.txt"},
		"an old file moved over another": {
			files: execTask("mv a.txt b.txt") + "-- a.txt --\n1\n-- b.txt --\n2\n", want: "a.txt b.txt"},
		"a forced file in an ignored directory that the user has": {
			files:  execTask("mkdir dist; touch dist/new; git add -f dist/new") + "-- .gitignore --\ndist/\n",
			before: "mkdir dist; touch dist/mine", want: "dist/new"},
		"a forced file in an ignored directory that setup made": {
			files: execTask("touch a dist/new; git add -f dist/new") + teamFile("setup: mkdir dist; touch dist/built") + "-- .gitignore --\ndist/\n",
			want:  "a dist/new"},
		"a forced file that setup built": {
			files: execTask("touch a; git add -f dist/built") + teamFile("setup: mkdir dist; touch dist/built dist/other") + "-- .gitignore --\ndist/\n",
			want:  "a dist/built"},
		"a submodule that became plain files": {
			files:  execTask("git rm -q --cached vendor/lib; rm -rf .gitmodules vendor/lib/.git* vendor/lib/inner"),
			before: withSubmodule + "\ngit submodule -q deinit --all", want: ".gitmodules vendor/lib vendor/lib/v.txt"},
		"a removed submodule": {files: execTask("git rm -qf vendor/lib"), before: withSubmodule, want: ".gitmodules vendor/lib"},
		"a new submodule":     {files: execTask(addLibrary) + teamFile(readLibraries), before: withSubmodule, want: ".gitmodules more"},
		"nothing of a submodule that setup clones": {
			files:  execTask("touch a", "test -f vendor/lib/v.txt", "grep 1 vendor/lib/v.txt") + teamFile("setup: "+initialise, readLibraries),
			before: withoutClone, want: "a"},
		"nothing of a submodule that setup patches": {
			files:  execTask("touch a", "grep 7 vendor/lib/v.txt", "grep -q 7 vendor/lib/v.txt") + teamFile("setup: echo 7 > vendor/lib/v.txt"),
			before: withSubmodule, want: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, c.files)
			p.Sh(c.before)
			p.Run(0)
			p.Equal(p.landedPaths(), c.want)
		})
	}
}

func TestWorkInASubmoduleThatTheUserLacksIsRefused(t *testing.T) {
	skipIfShort(t)
	for want, c := range map[string]struct{ task, before string }{
		"`vendor/lib/v.txt` lies in a submodule": {execTask(initialise + " && echo 9 > vendor/lib/v.txt; touch a"), withoutClone},
		"`more/v.txt` lies in a submodule":       {execTask(addLibrary + "; echo 9 > more/v.txt"), withSubmodule},
		"`more` is a submodule at a commit that": {
			execTask(addLibrary + "; git -C more -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m mine"), withSubmodule},
		"git submodule update --init": {execTask("touch a", "test -f vendor/lib/v.txt"), withoutClone},
	} {
		t.Run(want, func(t *testing.T) {
			p := parallel(t, c.task+teamFile(readLibraries))
			p.Sh(c.before)
			p.Holds(p.Run(4), want)
			p.Equal(p.Task("T1").State, schema.Blocked)
		})
	}
}

func TestALinkForADirectoryDoesNotCostTheNextTaskItsFiles(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, one+"- [ ] Another\n-- src/a.txt --\n1\n")
	worktree := p.claimed()
	p.Baton("release", "T1", "--as", "ada", "--reason", "later")
	p.Sh("sleep 1.1") // git trusts the times of files that are older than its index
	p.claimed()
	p.Sh("cd " + worktree + "; mv src lib; ln -s lib src")
	p.Baton("release", "T1", "--as", "ada", "--reason", "later")
	p.Baton("claim", "T2", "--as", "ada", "--worktree")
	p.Equal(p.Sh("cat "+worktree+"/src/a.txt"), "1")
}

func TestWorkByHandOutsideAClaimIsKept(t *testing.T) {
	skipIfShort(t)
	keeps := func(p *project, worktree string) {
		p.Sh("echo b > " + worktree + "/b.txt")
		p.Holds(p.Baton("stop"), "it is kept: git show")
		p.Equal(p.Sh("git gc -q --prune=now; git show "+p.Status().Kept[0].Commit+":b.txt"), "b")
	}
	t.Run("a reviewer's", func(t *testing.T) {
		p := parallel(t, one)
		p.Sh("cd " + p.claimed() + "; echo a > a.txt; baton submit T1")
		worktree := decode[struct{ Worktree string }](p, "claim", "T1", "--as", "bo", "--review", "--worktree")[0].Worktree
		p.Holds(p.Baton("stop"), "!kept")
		p.approveAsBo()
		keeps(p, worktree)
		p.Equal(p.landedPaths(), "a.txt")
	})
	t.Run("an author's whose task has gone to another", func(t *testing.T) {
		p := parallel(t, one)
		worktree := p.claimed()
		p.Baton("release", "T1", "--as", "ada", "--reason", "later")
		p.Baton("claim", "T1", "--as", "bo", "--worktree")
		keeps(p, worktree)
	})
	t.Run("no word if it was handed on", func(t *testing.T) {
		p := parallel(t, one)
		p.Sh("touch " + p.claimed() + "/a.txt")
		p.Baton("release", "T1", "--as", "ada", "--reason", "later")
		p.Baton("claim", "T1", "--as", "bo", "--worktree")
		p.Holds(p.Baton("stop"), "!kept")
	})
}

func TestAHookOrAFilterWithNoProgramPausesTheRun(t *testing.T) {
	skipIfShort(t)
	hook := func(name string) string {
		return "printf '#!/bin/sh\\nfrobnicate\\n' > .git/hooks/" + name + "; chmod +x .git/hooks/" + name
	}
	for name, c := range map[string]struct{ fault, fix string }{
		"pre-commit": {hook("pre-commit"), "rm .git/hooks/pre-commit"},
		"commit-msg": {hook("commit-msg"), "rm .git/hooks/commit-msg"},
		"filter": {"git config filter.f.required true; git config filter.f.smudge cat; git config filter.f.clean frobnicate",
			"git config filter.f.clean cat"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, execTask("echo 1 > a.dat")+teamFile()+"-- .gitattributes --\n*.dat filter=f\n")
			p.Sh(c.fault)
			for range 2 {
				p.Holds(p.Run(1), "frobnicate", "No attempt was spent", "!died")
			}
			p.Sh(c.fix)
			p.Run(0)
			p.Equal(p.landedPaths(), "a.dat")
		})
	}
}
