//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// oddNames are those that a shell, a glob, a pathspec or a line of output would take for something else.
var oddNames = []string{"plain", "a b", "-dash", "st*r", "[x]", "ünï", `back\slash`, `"quoted"`, "two\nlines", ":colon", "#hash", "!bang", "end "}

// A randomStep is one thing that an author does. If it cannot land, its refusal must name a path.
type randomStep struct{ script, refused string }

func newRandomStep(r *rand.Rand) randomStep {
	name := func() string {
		path := []string{"./", "dir/", "dir/deep/", "new/"}[r.IntN(4)] + oddNames[r.IntN(len(oddNames))]
		return "'" + path + "'"
	}
	a, b := name(), name()
	steps := []randomStep{
		{script: fmt.Sprintf("echo %d >> %s", r.Int(), a)},
		{script: fmt.Sprintf("printf 'a\\r\\n\\0%d' > %s", r.Int(), a)},
		{script: "rm -rf " + a},
		{script: "mv " + a + " " + b},
		{script: "git mv " + a + " " + b},
		{script: "chmod +x " + a},
		{script: "rm -rf " + a + "; ln -s " + b + " " + a},
		{script: "rm -rf " + a + "; mkdir " + a + "; touch " + a + "/inside"},
		{script: "rm -rf dir/deep; echo file > dir/deep"},
		{script: "touch " + a + ".log; echo more >> .env"},
		{script: "echo plain > " + a + ".rot"},
		{script: "git add -A; git commit -qm mine"},
		{script: "echo mine >> made.ini"},
		{script: "git -C vendor/lib checkout -q main~1"},
	}
	refused := []randomStep{
		{"echo 9 >> vendor/lib/v.txt", "vendor/lib/v.txt"},
		{"echo 'checks: []' >> .baton/team.yaml", ".baton/team.yaml"},
		{"mkdir -p env; touch env/pyvenv.cfg", "env/"},
		{"cat .env > leak", "leak"},
	}
	if r.IntN(30) == 0 {
		return refused[r.IntN(len(refused))]
	}
	return steps[r.IntN(len(steps))]
}

const oddFiles = `-- .gitignore --
*.log
.env
-- .gitattributes --
*.rot filter=rot
-- .env --
API_TOKEN=0123456789abcdef
-- .baton/team.yaml --
copy: [.env]
setup: echo made > made.ini; echo >> lock
limits: {task: {attempts: 1}}
-- lock --
`

// The same steps are taken by hand in a clone, where git add says what was changed.
func TestWhatLandsIsWhatTheAuthorChanged(t *testing.T) {
	skipMediumIfShort(t)
	for seed := range uint64(repeats(6, 12)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := parallel(t, execTask("sh ../../../../../steps")+oddFiles)
			for _, dir := range []string{"", "dir/", "dir/deep/"} {
				for _, name := range oddNames {
					p.Write(dir+name, name+"\n")
				}
			}
			p.Sh(`git config --global filter.rot.clean 'tr a-z n-za-m'; git config --global filter.rot.smudge 'tr a-z n-za-m'; git add -A`)
			p.Sh(withSubmodule + "\ncd vendor/lib; echo 2 > v.txt; git commit -qam two; git -C ../../../lib pull -q $PWD main; cd ../..; git commit -qam two")
			script, refused := randomChange(rand.New(rand.NewPCG(seed, 13)))
			p.Write("../bin/steps", script)
			p.Env = append(p.Env, "PATH="+filepath.Dir(p.Dir)+"/bin:"+os.Getenv("PATH"))
			p.Edit("../../../../../steps", filepath.Dir(p.Dir)+"/bin/steps")
			if refused != "" {
				p.Holds(p.Run(4), "`"+refused, "0 landed")
				return
			}
			want := p.Sh(`git clone -q --recurse-submodules "$PWD" ../clone; cd ../clone; echo made > made.ini; sh ../bin/steps >/dev/null 2>&1
git add -A; test "$(cat made.ini)" != made || git rm -q --cached made.ini; git write-tree`)
			p.Run(0)
			p.Equal(p.Sh("git diff-tree -r "+want+" HEAD"), "")
		})
	}
}

func randomChange(r *rand.Rand) (script, refused string) {
	lines := []string{"mkdir new; touch always"}
	for range 20 {
		s := newRandomStep(r)
		lines = append(lines, s.script)
		if s.refused != "" {
			refused = s.refused
			break
		}
	}
	return strings.Join(lines, "\n") + "\ntrue\n", refused
}
