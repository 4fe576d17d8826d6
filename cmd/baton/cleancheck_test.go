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

func TestACheckCannotPassOnTheUsersCopy(t *testing.T) {
	skipIfShort(t)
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
			p.Env = append(p.Env, "PATH="+p.Dir+"/src:"+os.Getenv("PATH"))
			p.Sh("chmod +x src/calc; git commit -qam executable; echo data > untracked; " + c.before)
			check := strings.ReplaceAll(c.check, "REPO", p.Dir)
			p.Sh("cd src; " + strings.NewReplacer("../../../../../", "../../", "node_modules", "../node_modules").Replace(check))
			p.Baton("add", "Break it", "--exec", "echo exit 1 > src/calc", "--check", "grep data untracked", "--check", check)
			p.Holds(p.Run(4), "the check `"+c.check[:4])
			p.Equal(p.Events("check")[0].Meta[schema.MetaResult], schema.Passed)
			p.Holds(p.Read("src/calc"), "good")
		})
	}
}

func TestAnEditableInstallIsPointedAtTheWorktreeInTheSandbox(t *testing.T) {
	tier(t, "sandbox", "python3")
	const check = `python3 -c "import calc; assert calc.add(2, 2) == 4"`
	p := parallel(t, execTask("echo 'add = lambda a, b: a - b' > src/calc/__init__.py", check)+
		execTask("echo 'add = lambda a, b: b + a' > src/calc/__init__.py", check)+teamFile()+"-- src/calc/__init__.py --\nadd = max\n")
	p.Sh(`python3 -m venv --without-pip .venv; echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/calc.pth"; echo 'add = lambda a, b: a + b' > x`)
	p.Sh(`mv x src/calc/__init__.py; git commit -qam right`)
	p.Env = append(p.Env, "PATH="+p.Dir+"/.venv/bin:"+os.Getenv("PATH"))
	p.Holds(p.Run(4), "AssertionError")
	p.Equal(p.Task("T1").State, schema.Blocked)
	p.Equal(p.Task("T2").State, schema.Completed)
}

func TestAPassIsReusedOnlyWithinARun(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, one+"  - check: ´grep -q ok .env´\n"+teamFile("copy: [.env]")+"-- .gitignore --\n.env\n-- .env --\nok\n")
	p.Sh("cd " + p.claimed() + "; touch a.txt; baton submit T1")
	p.Write(".env", "no\n")
	p.Holds(p.approveAsBo(), "T1 is rejected")
}

func TestSetupRunsAgainOnlyForAManifest(t *testing.T) {
	skipIfShort(t)
	for _, file := range []string{"package.json", "pyproject.toml", "requirements-dev.txt", "web/package-lock.json", "deps/named"} {
		t.Run(file, func(t *testing.T) {
			copies := "cp " + strings.Replace(file, ".json", ".jso?", 1) + " installed"
			p := parallel(t, execTask("echo 2 > "+file, "cmp "+file+" installed")+"-- .gitignore --\ninstalled\n-- "+file+" --\n1\n")
			p.Sh("mkdir ../count")
			p.Write(".baton/team.yaml", fmt.Sprintf("setup: %s; echo >> %s/../count/$(basename $PWD)\nallow: {write: [%[2]s/../count]}\n", copies, p.Dir))
			for _, name := range []string{"a", "b", "c"} {
				p.Baton("add", name, "--after", "T1", "--exec", "touch "+name, "--check", "cmp "+file+" installed")
			}
			p.Run(0)
			p.Equal(p.Sh("wc -l < ../count/coder-1"), "2")
		})
	}
}

func TestEachWorktreeHasItsOwnPorts(t *testing.T) {
	const meet = `touch MEET/$BATON_PORT; until test $(ls MEET | wc -l) = 3; do sleep 0.1; done; test $PORT = $BATON_PORT && touch $BATON_PORT.txt`
	p := parallel(t, "")
	p.Sh("mkdir ../meet")
	p.Write(".baton/team.yaml", "allow: {write: ["+p.Dir+"/../meet]}\n")
	for range 3 {
		p.Baton("add", "Listen", "--exec", strings.ReplaceAll(meet, "MEET", p.Dir+"/../meet"), "--check", "test ! -e $BATON_PORT.txt")
	}
	p.Run(0, "--workers", "3")
	last := 0
	for name := range strings.FieldsSeq(p.Sh("ls ../meet")) {
		port, err := strconv.Atoi(name)
		p.Must(err)
		p.Equal(port >= last+10, true)
		last = port
	}

	p.Env = append(p.Env, "PORT=8123")
	p.Write(".baton/team.yaml", "allow: {env: [PORT]}\n")
	p.Baton("add", "Mine", "--exec", "echo $PORT > port", "--check", "test $PORT = 8123")
	p.Run(0)
	p.Equal(p.Read("port"), "8123\n")
}

// withScratch lets commands write a directory outside their worktree, which SCRATCH in a text stands for.
func (p *project) withScratch(settings string) (expand func(text string) string) {
	dir := p.Home + "/scratch"
	p.Must(os.Mkdir(dir, 0o755))
	expand = func(text string) string { return strings.ReplaceAll(text, "SCRATCH", dir) }
	p.Write(".baton/team.yaml", expand("limits: {task: {attempts: 1}}\nallow: {write: [SCRATCH]}\n"+settings+"\n"))
	return expand
}

func TestACheckThatFailedBesideAnotherIsTriedAlone(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, bulleted(3, "Task"))
	p.withScratch(`checks: ["mkdir SCRATCH/port && sleep 1 && rmdir SCRATCH/port"]`)
	p.Script(diligent)
	p.Holds(p.Run(0, "--workers", "3"), "again, alone", "!fix that", "!flaky", "!(proven)")
}

func TestAFlakeCostsNothing(t *testing.T) {
	skipIfShort(t)
	for when, run := range map[string]int{"on the base": 1, "at submission": 2, "at landing": 3} {
		t.Run(when, func(t *testing.T) {
			p := parallel(t, "")
			p.withScratch(fmt.Sprintf(`checks: ["echo >> SCRATCH/runs; test $(wc -l < SCRATCH/runs) != %d"]`, run))
			p.Baton("add", "Change", "--exec", "touch a", "--review", "human")
			team := p.Start("run", "--watch")
			p.becomes("T1", schema.Review)
			p.Sh("touch b; git add b; git commit -qm meanwhile; baton approve T1 --as human --evidence fine")
			p.becomes("T1", schema.Completed)
			p.Baton("stop")
			p.Holds(team.Ends(0), "found it flaky", "!rejected", "!released")
			p.Baton("verify")
		})
	}
}

func TestGosTestCacheLetsNoBreakLand(t *testing.T) {
	skipIfShort(t)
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
	p.Holds(p.Run(4), "helo")
	p.Holds(p.Read("hello/main.go"), `"hello"`)
}

// git 2.54 brought hooks that are defined in its settings.
func TestHooksInGitsSettingsRunOnlyInTheSandbox(t *testing.T) {
	tier(t, "newgit")
	p := parallel(t, execTask("echo 'touch ~/escaped' > tags.sh", "true")+execTask("touch refused", "true")+teamFile()+"-- tags.sh --\n")
	p.Sh(`git config hook.tags.event post-index-change; git config hook.tags.command "sh tags.sh; echo >> $HOME/fired"
		git config hook.lint.event pre-commit; git config hook.lint.command "test ! -e refused"
		touch x; git add x; git rm -qf x; rm ~/fired`)
	p.Run(4)
	p.Sh("test ! -e ~/escaped && test ! -e ~/fired")
	p.Equal(p.Task("T1").State, schema.Completed)
	p.Equal(p.Task("T2").State, schema.Blocked)
}
