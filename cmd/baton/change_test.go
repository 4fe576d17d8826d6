//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"baton/schema"
)

// execTask returns a task that is a command, with its checks or else one that always passes.
func execTask(command string, checks ...string) string {
	if len(checks) == 0 {
		checks = []string{"true"}
	}
	return fmt.Sprintf("- [ ] Change\n  - exec: ´%s´\n  - check: ´%s´\n", command, strings.Join(checks, "´\n  - check: ´"))
}

func teamFile(lines ...string) string {
	return "-- .baton/team.yaml --\nlimits: {task: {attempts: 1}}\n" + strings.Join(lines, "\n") + "\n"
}

// landedPaths lists what the latest commit changes.
func (p *project) landedPaths() string {
	return strings.Join(strings.Fields(p.Sh("git show --format= --name-only --no-renames")), " ")
}

// claimed has ada claim T1 with a worktree, and returns that.
func (p *project) claimed() string {
	return decode[struct{ Worktree string }](p, "claim", "T1", "--as", "ada", "--worktree")[0].Worktree
}

func (p *project) approveAsBo() string {
	return p.Baton("approve", "T1", "--as", "bo", "--evidence", "fine")
}

const withSubmodule = `git config --global protocol.file.allow always
git init -q ../inner; echo in > ../inner/i.txt; git -C ../inner add .; git -C ../inner commit -qm inner
git init -q ../lib; echo 1 > ../lib/v.txt; git -C ../lib submodule -q add ../inner inner; git -C ../lib add .; git -C ../lib commit -qm one
git submodule -q add ../lib vendor/lib; git submodule -q update --init --recursive; git commit -qm submodule`

// readLibraries lets commands clone the repositories that withSubmodule makes, which stand for public ones.
const readLibraries = "allow: {read: [~/../lib, ~/../inner]}"

func TestWhatTheAuthorChangedLandsWhole(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct{ files, before, want string }{
		"a tracked file that copy names": {
			files: execTask("echo B=2 >> .env.example; echo x > a.txt") + teamFile("copy: ['.env*']") + "-- .env.example --\nA=1\n",
			want:  ".env.example a.txt"},
		"a new file beside a copied one": {
			files:  execTask("test -f conf/local; echo x > conf/new") + teamFile("copy: [conf]") + "-- conf/old --\n",
			before: "echo mine > conf/local", want: "conf/new"},
		"tracked dependencies": {
			files: execTask("cd node_modules/p; echo 2 > index.js; echo 3 > new.js") + "-- node_modules/p/index.js --\n1\n",
			want:  "node_modules/p/index.js node_modules/p/new.js"},
		"an edit of what setup wrote": {
			files: execTask("echo edited >> config.ini; echo x > a.txt") + teamFile("setup: echo default > config.ini"),
			want:  "a.txt config.ini"},
		"not what setup changed": {
			files: execTask("echo x > a.txt", "test $(wc -l < package-lock.json) = 2") + teamFile("setup: echo >> package-lock.json") +
				"-- package-lock.json --\n{}\n",
			want: "a.txt"},
		"not what setup installed": {
			files: execTask("echo x > node_modules/q; echo x > a.txt") + teamFile("setup: mkdir node_modules; touch node_modules/p"),
			want:  "a.txt"},
		"not caches": {
			files: execTask("mkdir -p __pycache__ target; touch __pycache__/a.pyc target/CACHEDIR.TAG target/out a.txt"), want: "a.txt"},
		"an ignored file that was added, and one that is tracked no longer": {
			files: execTask("echo old.log >> .gitignore; git rm -q --cached old.log; touch a.o b.o; git add -f a.o") + "-- .gitignore --\n*.o\n-- old.log --\n",
			want:  ".gitignore a.o old.log"},
		"a .env that the user asks for": {files: execTask("echo MODE=dev > .env") + "  - files: .env\n", want: ".env"},
		"a default that the example has too": {
			files:  execTask("cp .env.example a.txt") + teamFile("copy: [.env]") + "-- .gitignore --\n.env\n-- .env.example --\nPASSWORD=postgres\n",
			before: "cp .env.example .env", want: "a.txt"},
		"whatever the worktree's own git says": {
			files: execTask("git update-index --assume-unchanged a.txt; echo 2 > a.txt; echo b.txt > .git/info/exclude; touch b.txt") + "-- a.txt --\n1\n",
			want:  "a.txt b.txt"},
		"a bump of a submodule": {
			files:  execTask("cd vendor/lib; git fetch -q $(dirname $BATON_FILE | xargs dirname)/lib; git checkout -q FETCH_HEAD", "grep 2 vendor/lib/v.txt") + teamFile(readLibraries),
			before: withSubmodule + "\necho 2 > ../lib/v.txt; git -C ../lib commit -qam two", want: "vendor/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, c.files)
			p.Sh(c.before)
			p.Run(0)
			p.Equal(p.landedPaths(), c.want)
		})
	}
}

func TestWhatCannotLandIsRefusedByName(t *testing.T) {
	skipIfShort(t)
	for want, c := range map[string]struct{ command, files, before string }{
		"`vendor/lib/v.txt` lies in a submodule":       {command: "echo 9 > vendor/lib/v.txt", before: withSubmodule},
		"`vendor/lib/inner/new` lies in a submodule":   {command: "touch vendor/lib/inner/new", before: withSubmodule},
		"`vendor/lib` is a submodule at a commit that": {command: "git -C vendor/lib commit -q --allow-empty -m mine", before: withSubmodule},
		"`.baton/rules/new.md` is baton's own":         {command: "echo Be brief. > .baton/rules/new.md", files: "-- .baton/rules/old.md --\nBe kind.\n"},
		"`tasks.md` is baton's own":                    {command: "echo >> tasks.md"},
		"`tools/env/` is a virtual environment":        {command: "mkdir -p tools/env/bin; touch tools/env/pyvenv.cfg tools/env/bin/python"},
		"`web/node_modules/` is a directory of depend": {command: "mkdir -p web/node_modules/p; touch web/node_modules/p/index.js"},
		"`.env.local` is a file for secrets":           {command: "echo TOKEN=abcdefgh1234 > .env.local"},
		"`local.ini` was copied":                       {command: "sleep 0.1; echo b >> local.ini", files: "copy: [local.ini]\n", before: "echo a > local.ini"},
	} {
		t.Run(want, func(t *testing.T) {
			p := parallel(t, execTask(c.command+"; echo x > a.txt")+teamFile()+c.files)
			p.Sh(c.before)
			p.Holds(p.Run(4), want)
			p.Equal(p.Task("T1").State, schema.Blocked)
			p.Equal(p.Exists("a.txt"), false)
		})
	}
}

func TestAnAuthorIsToldWhatIsLeftOut(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, one+"-- .gitignore --\ndist/\n")
	p.Script(func(r request) reply {
		return r.Steps(shell("mkdir dist; touch dist/a a.txt; echo TOKEN=abcdefgh1234 > .env"), done)
	})
	p.Run(0)
	p.Holds(p.Asked("Do task")[2].Last(), "`.env` is a file for secrets")
	p.Holds(p.Asked("Review this now")[0].Text(), "leaves out `.env`", "what git ignores: `dist/`", "!abcdefgh1234")
	p.Equal(p.landedPaths(), "a.txt")
}

func TestFiltersAndSparseCheckouts(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, execTask("grep plain a.secret && echo plain > b.secret && ls > app/seen.txt", "test -e lib/x.txt", "grep plain b.secret")+
		"-- .gitattributes --\n*.secret filter=rot\n-- app/a.txt --\n-- lib/x.txt --\n")
	p.Sh(`git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'; git config filter.rot.required true
echo plain > a.secret; git add .; git commit -qm secret; git sparse-checkout set app`)
	p.Run(0)
	p.Equal(p.Sh("git cat-file blob HEAD:b.secret; cat b.secret; grep lib app/seen.txt"), "cynva\nplain\nlib")
	p.Equal(p.landedPaths(), "app/seen.txt b.secret")
	p.Equal(p.Sh("ls"), "a.secret\napp\nb.secret\ntasks.md")
}

func TestAWorktreeThatIsGoneOrWasLeftBehind(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, one)
	p.Sh("echo x > " + p.claimed() + "/a.txt; rm -r ~/.cache/baton")
	p.Holds(p.refused("no_artifact", "submit", "T1", "--as", "ada", "--summary", "Wrote a.txt"), "claim --worktree")

	worktree := p.claimed()
	p.Sh("echo x > " + worktree + "/a.txt; cp -r . ../copy; cd ../copy; baton release T1 --as ada --reason mine; baton stop")
	p.Sh("cd ..; mv repo moved")
	p.Dir += "/../moved"
	p.Dir = filepath.Clean(p.Dir)
	p.Baton("submit", "T1", "--as", "ada", "--summary", "Wrote a.txt")
	p.approveAsBo()
	p.Equal(p.Read("a.txt"), "x\n")
}

func TestWorkAfterASubmissionIsKept(t *testing.T) {
	skipIfShort(t)
	for _, next := range []string{"stop", "run", "claim T2 --as ada --worktree"} {
		t.Run(next, func(t *testing.T) {
			p := parallel(t, one+execTask("touch c")+"  - for: ada\n")
			worktree := p.claimed()
			p.Sh("cd " + worktree + "; echo a > a.txt; baton submit T1; echo b > b.txt")
			p.approveAsBo()
			p.Holds(p.Sh("baton "+next+" 2>&1 || true"), "changed after it was submitted")
			p.Equal(p.landedPaths(), "a.txt")
			p.Equal(p.Sh("git gc -q --prune=now; git show "+p.Status().Kept[0].Commit+":b.txt"), "b")
		})
	}
}

// asOrdinaryUser runs a script as somebody whom permissions bind.
func (p *project) asOrdinaryUser(script string) string {
	cmd := p.Command("sh", "-c", script)
	if os.Getuid() == 0 {
		p.Sh(`mkdir -p ../bin; cp "$(command -v baton)" ../bin/baton; chmod 755 ../bin/baton ../..; chown -R 65534:65534 ..
git config --global safe.directory '*'`)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		cmd.Env = append(cmd.Env, "GOCACHE=off", "PATH="+filepath.Join(p.Dir, "../bin")+":"+os.Getenv("PATH"))
	}
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func TestALandingThatFailsHalfWayIsTakenBack(t *testing.T) {
	skipIfShort(t)
	const smudgeFailsInCheckout = `git config filter.f.required true; git config filter.f.clean cat
git config filter.f.smudge 'test -n "$BATON_CHECKOUT" && cat'`
	for name, c := range map[string]struct{ fault, fix, says string }{
		"a directory that cannot be written": {"chmod 555 z", "chmod 755 z", "Permission denied"},
		"a filter that fails":                {smudgeFailsInCheckout, "git config filter.f.smudge cat", "smudge filter f failed"},
		"a branch that is locked":            {"touch .git/refs/heads/main.lock", "rm .git/refs/heads/main.lock", "main.lock"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, execTask("rm gone.txt; mkdir b; echo 2 | tee a.txt b/new m.dat z/b.txt")+
				"-- .gitattributes --\n*.dat filter=f\n-- a.txt --\n1\n-- gone.txt --\n-- mine.txt --\n-- z/b.txt --\n1\n")
			p.Sh("echo staged > mine.txt; git add mine.txt; " + c.fault)
			p.Holds(p.asOrdinaryUser("baton run"), c.says, "!collides")
			p.Equal(p.Sh("git status --porcelain; ls"), "M  mine.txt\n M tasks.md\na.txt\ngone.txt\nmine.txt\ntasks.md\nz")
			p.Holds(p.asOrdinaryUser(c.fix+"; baton run"), "1 landed")
			p.Equal(p.Read("z/b.txt"), "2\n")
		})
	}
}

func TestAFaultOfTheMachinePausesTheRun(t *testing.T) {
	skipMediumIfShort(t)
	for name, c := range map[string]struct{ check, fault, fix, says string }{
		"no cache":   {"true", "touch ~/.cache", "rm ~/.cache", "XDG_CACHE_HOME"},
		"no program": {"frobnicate", "mkdir ../bin", "ln -s " + lookUp("true") + " ../bin/frobnicate", "frobnicate was not found"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, execTask("touch a", c.check)+execTask("touch b", c.check)+execTask("touch c", c.check)+teamFile())
			p.Env = append(p.Env, "PATH="+os.Getenv("PATH")+":"+filepath.Join(p.Dir, "../bin"))
			p.Sh(c.fault)
			p.Holds(p.Run(1, "--workers", "2"), c.says, "No attempt was spent", "!blocked")
			p.Equal(p.Task("T1").Attempts, 0)

			team := p.Start("run", "--watch")
			p.Eventually("it pauses again", func() bool { return p.Status().Paused != "" })
			p.Sh(c.fix)
			for _, id := range []string{"T1", "T2", "T3"} {
				p.becomes(id, schema.Completed)
			}
			p.Baton("stop")
			team.Ends(0)
		})
	}
}

func lookUp(program string) string {
	path, _ := exec.LookPath(program)
	return path
}
