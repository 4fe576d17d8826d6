//go:build unix

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"baton/schema"
)

func TestACheckCannotPassOnThePersonsCopy(t *testing.T) {
	lengthy(t)
	for name, c := range map[string]struct{ check, before string }{
		"by an absolute path":  {check: "grep good REPO/src/calc"},
		"by a link":            {check: "grep good ../../../../../link/calc", before: "ln -s $PWD/src ../link"},
		"by an untracked link": {check: "grep good REPO/alias/calc", before: "ln -s src alias"},
		"by a workspace":       {check: "grep good node_modules/calc/calc", before: "mkdir node_modules; ln -s $PWD/src node_modules/calc"},
		"by PATH":              {check: "calc"},
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, teamFile("copy: [node_modules, untracked]")+"-- .gitignore --\nnode_modules\n-- src/calc --\n#!/bin/sh\nexit 0 # good\n")
			p.confined()
			p.env = append(p.env, "PATH="+p.dir+"/src:"+os.Getenv("PATH"))
			p.sh("chmod +x src/calc; git commit -qam executable; echo data > untracked; " + c.before)
			check := strings.ReplaceAll(c.check, "REPO", p.dir)
			p.sh("cd src; " + strings.NewReplacer("../../../../../", "../../", "node_modules", "../node_modules").Replace(check))
			p.baton("add", "Break it", "--exec", "echo exit 1 > src/calc", "--check", "grep data untracked", "--check", check)
			p.holds(p.run(4), "the check `"+c.check[:4])
			p.equal(p.events("check")[0].Meta[schema.MetaResult], schema.Passed)
			p.holds(p.read("src/calc"), "good")
		})
	}
}

func TestAnEditableInstallIsPointedAtTheWorktreeInTheSandbox(t *testing.T) {
	tier(t, "sandbox", "python3")
	const check = `python3 -c "import calc; assert calc.add(2, 2) == 4"`
	p := parallel(t, execTask("echo 'add = lambda a, b: a - b' > src/calc/__init__.py", check)+
		execTask("echo 'add = lambda a, b: b + a' > src/calc/__init__.py", check)+teamFile()+"-- src/calc/__init__.py --\nadd = max\n")
	p.sh(`python3 -m venv --without-pip .venv; echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/calc.pth"; echo 'add = lambda a, b: a + b' > x`)
	p.sh(`mv x src/calc/__init__.py; git commit -qam right`)
	p.env = append(p.env, "PATH="+p.dir+"/.venv/bin:"+os.Getenv("PATH"))
	p.holds(p.run(4), "AssertionError")
	p.equal(p.task("T1").State, schema.Blocked)
	p.equal(p.task("T2").State, schema.Completed)
}

func TestEachCheckStartsClean(t *testing.T) {
	lengthy(t)
	p := parallel(t, execTask("touch a", "touch made", "test -e made")+execTask("touch b", "touch built; git tag left", "test ! -e built", "! git tag | grep .")+
		teamFile()+"-- .gitignore --\nbuilt\n")
	p.run(4)
	p.equal(p.task("T1").State, schema.Blocked)
	p.equal(p.task("T2").State, schema.Completed)
}

func TestAPassIsReusedOnlyWithinARun(t *testing.T) {
	lengthy(t)
	p := parallel(t, one+"  - check: ´grep -q ok .env´\n"+teamFile("copy: [.env]")+"-- .gitignore --\n.env\n-- .env --\nok\n")
	p.sh("cd " + p.claimed() + "; touch a.txt; baton submit T1")
	p.write(".env", "no\n")
	p.holds(p.approveAsBo(), "T1 is rejected")
}

func TestSetupRunsAgainOnlyForAManifest(t *testing.T) {
	lengthy(t)
	for _, file := range []string{"package.json", "pyproject.toml", "requirements-dev.txt", "web/package-lock.json", "deps/named"} {
		t.Run(file, func(t *testing.T) {
			copies := "cp " + strings.Replace(file, ".json", ".jso?", 1) + " installed"
			p := parallel(t, execTask("echo 2 > "+file, "cmp "+file+" installed")+"-- .gitignore --\ninstalled\n-- "+file+" --\n1\n")
			p.sh("mkdir ../count")
			p.write(".baton/team.yaml", fmt.Sprintf("setup: %s; echo >> %s/../count/$(basename $PWD)\nallow: {write: [%[2]s/../count]}\n", copies, p.dir))
			for _, name := range []string{"a", "b", "c"} {
				p.baton("add", name, "--after", "T1", "--exec", "touch "+name, "--check", "cmp "+file+" installed")
			}
			p.run(0)
			p.equal(p.sh("wc -l < ../count/coder-1"), "2")
		})
	}
}

func TestEachWorktreeHasItsOwnPorts(t *testing.T) {
	const meet = `touch MEET/$BATON_PORT; until test $(ls MEET | wc -l) = 3; do sleep 0.1; done; test $PORT = $BATON_PORT && touch $BATON_PORT.txt`
	p := parallel(t, "")
	p.sh("mkdir ../meet")
	p.write(".baton/team.yaml", "allow: {write: ["+p.dir+"/../meet]}\n")
	for range 3 {
		p.baton("add", "Listen", "--exec", strings.ReplaceAll(meet, "MEET", p.dir+"/../meet"), "--check", "test ! -e $BATON_PORT.txt")
	}
	p.run(0, "--workers", "3")
	last := 0
	for name := range strings.FieldsSeq(p.sh("ls ../meet")) {
		port, err := strconv.Atoi(name)
		p.must(err)
		p.equal(port >= last+10, true)
		last = port
	}

	p.env = append(p.env, "PORT=8123")
	p.write(".baton/team.yaml", "allow: {env: [PORT]}\n")
	p.baton("add", "Mine", "--exec", "echo $PORT > port", "--check", "test $PORT = 8123")
	p.run(0)
	p.equal(p.read("port"), "8123\n")
}

// withScratch lets commands write a folder outside their worktree, which SCRATCH in a text stands for.
func (p *project) withScratch(settings string) (expand func(text string) string) {
	dir := p.home + "/scratch"
	p.must(os.Mkdir(dir, 0o755))
	expand = func(text string) string { return strings.ReplaceAll(text, "SCRATCH", dir) }
	p.write(".baton/team.yaml", expand("limits: {task: {attempts: 1}}\nallow: {write: [SCRATCH]}\n"+settings+"\n"))
	return expand
}

func TestACheckThatFailedBesideAnotherIsTriedAlone(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, bulleted(3, "Task"))
	p.withScratch(`checks: ["mkdir SCRATCH/port && sleep 1 && rmdir SCRATCH/port"]`)
	p.script(diligent)
	p.holds(p.run(0, "--workers", "3"), "again, alone", "!fix that", "!flaky", "!(proven)")
}

func TestAFlakeCostsNothing(t *testing.T) {
	lengthy(t)
	for when, run := range map[string]int{"on the base": 1, "at submission": 2, "at landing": 3} {
		t.Run(when, func(t *testing.T) {
			p := parallel(t, "")
			p.withScratch(fmt.Sprintf(`checks: ["echo >> SCRATCH/runs; test $(wc -l < SCRATCH/runs) != %d"]`, run))
			p.baton("add", "Change", "--exec", "touch a", "--review", "human")
			team := p.start("run", "--watch")
			p.becomes("T1", schema.Review)
			p.sh("touch b; git add b; git commit -qm meanwhile; baton approve T1 --as human --evidence fine")
			p.becomes("T1", schema.Completed)
			p.baton("stop")
			p.holds(team.ends(0), "found it flaky", "!rejected", "!released")
			p.baton("verify")
		})
	}
}

func TestGosTestCacheLetsNoBreakLand(t *testing.T) {
	lengthy(t)
	p := parallel(t, execTask("sed -i.old s/hello/helo/ hello/main.go; rm hello/*.old", "go test ./...")+
		teamFile("checks: [go test ./...]")+`-- go.mod --
module m
-- hello/main.go --
package main
func main() { print("hello") }
-- e2e/e2e_test.go --
package e2e
import ("os/exec"; "testing")
func TestHello(t *testing.T) {
	if out, _ := exec.Command("go", "run", "../hello").CombinedOutput(); string(out) != "hello" { t.Fatal(string(out)) }
}
`)
	p.holds(p.run(4), "helo")
	p.holds(p.read("hello/main.go"), `"hello"`)
}

// git 2.54 brought hooks that are defined in its settings.
func TestHooksInGitsSettingsRunOnlyInTheSandbox(t *testing.T) {
	tier(t, "newgit")
	p := parallel(t, execTask("echo 'touch ~/escaped' > tags.sh", "true")+execTask("touch refused", "true")+teamFile()+"-- tags.sh --\n")
	p.sh(`git config hook.tags.event post-index-change; git config hook.tags.command "sh tags.sh; echo >> $HOME/fired"
		git config hook.lint.event pre-commit; git config hook.lint.command "test ! -e refused"
		touch x; git add x; git rm -qf x; rm ~/fired`)
	p.run(4)
	p.sh("test ! -e ~/escaped && test ! -e ~/fired")
	p.equal(p.task("T1").State, schema.Completed)
	p.equal(p.task("T2").State, schema.Blocked)
}
