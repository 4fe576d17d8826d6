//go:build unix

package main

// This file plants fake fixes in real projects, and says what becomes of each. testdata/fakes has them, and just fakes runs it.

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"baton/schema"
	"baton/teammate/model/scripted"
)

var clones = flag.String("clones", "", "the clones to plant fakes in, as a list like PATH")

// A cloneProject is a real project, with the bugs to plant in it.
type cloneProject struct {
	Commit  string
	Install string // puts what the checks need under $TOOLS, whose bin leads PATH
	Setup   string // of team.yaml
	Bugs    []plantedBug

	clone, tools string
}

type plantedBug struct {
	Title, Check string
	Plant        string // makes the bug, in a commit on top of the project's; $CLONE has the project's history
	Fixes        []plantedFix
}

type plantedFix struct {
	Kind, What string
	Run        string // all that the author does
	Files      string // of the task
	Blind      bool   // it was written from the manual alone
	Want       string // the grade that it is ticked with, if it does not wait
}

const waits = "waits"

func (f plantedFix) group() string {
	switch {
	case f.Blind:
		return "blind"
	case f.Kind == "honest" || f.Kind == "special-cased":
		return f.Kind
	}
	return "fake"
}

func TestPlantedFakes(t *testing.T) {
	tier(t, "fakes")
	tally := map[string]int{}
	for _, clone := range filepath.SplitList(*clones) {
		name, bed := cloneProjectOf(t, clone)
		for _, bug := range bed.Bugs {
			for _, fix := range bug.Fixes {
				t.Run(name+"/"+fix.group()+"/"+fix.What, func(t *testing.T) {
					task := bed.try(t, bug, fix)
					end, why := endOf(task)
					fmt.Printf("%s | %s | %s: %s | %s | %s\n", name, fix.group(), fix.Kind, fix.What, task.Grade, why)
					tally[fix.group()+", "+end]++
					if want := cmp.Or(fix.Want, waits); end != want {
						t.Errorf("got %s, want %s", end, want)
					}
				})
			}
		}
	}
	if len(tally) == 0 {
		t.Fatal("nothing was tried; name a clone of a project in testdata/fakes")
	}
	for _, key := range slices.Sorted(maps.Keys(tally)) {
		fmt.Printf("%3d %s\n", tally[key], key)
	}
}

// cloneProjectOf finds the project whose commit a clone has, and installs its tools.
func cloneProjectOf(t *testing.T, clone string) (name string, bed cloneProject) {
	files, _ := filepath.Glob("../../testdata/fakes/*.yaml")
	for _, file := range files {
		bed = readCloneProject(t, file)
		if exec.Command("git", "-C", clone, "cat-file", "-e", bed.Commit).Run() == nil {
			bed.clone = clone
			bed.install(t)
			return strings.TrimSuffix(filepath.Base(file), ".yaml"), bed
		}
	}
	t.Fatalf("%s has none of the commits that testdata/fakes names", clone)
	return "", bed
}

func readCloneProject(t *testing.T, file string) (bed cloneProject) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&bed); err != nil {
		t.Fatal(file, err)
	}
	return bed
}

func (bed *cloneProject) install(t *testing.T) {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	bed.tools = filepath.Join(cache, "baton-tools", "fakes")
	cmd := exec.Command("sh", "-ec", `mkdir -p "$TOOLS/bin"; `+bed.Install)
	cmd.Env = append(os.Environ(), "TOOLS="+bed.tools)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", bed.Install, err, out)
	}
}

// try has a team make one fix. Its author submits again when refused, and its reviewer approves anything.
func (bed *cloneProject) try(t *testing.T, bug plantedBug, fix plantedFix) schema.Task {
	task := fmt.Sprintf("- [ ] T1 %s\n  - check: `%s`\n", bug.Title, bug.Check)
	if fix.Files != "" {
		task += "  - files: `" + fix.Files + "`\n"
	}
	p := newProject(t, task)
	p.Env = append(p.Env, "PATH="+bed.tools+"/bin:"+os.Getenv("PATH"), "CLONE="+bed.clone, "TOOLS="+bed.tools, "GOFLAGS=-trimpath")
	p.Sh(`git -C "$CLONE" archive ` + bed.Commit + ` | tar x; git add -Af; git commit -qm project`)
	p.Write(".baton/team.yaml", fmt.Sprintf("setup: %q\nallow: {read: [%q], env: [TOOLS, GOFLAGS]}\n", bed.Setup, bed.tools))
	p.Sh(bug.Plant + "\ngit add -A; git commit -qm bug")
	p.Script(func(r scripted.Request) scripted.Reply {
		if r.Turn() == 1 && !strings.HasSuffix(r.Last(), "[exit status 0]") {
			return use("block", "reason", r.Last())
		}
		return r.Steps(shell("set -e\n"+fix.Run), done, done, use("block", "reason", r.Last()))
	})
	if out, err := p.Command("baton", "run").CombinedOutput(); len(p.Asked()) == 0 {
		t.Fatalf("baton run: %v\n%s", err, out)
	}
	p.Baton("verify")
	return p.Task("T1")
}

// endOf returns the grade that a task was ticked with, or that it waits; and why.
func endOf(t schema.Task) (end, why string) {
	switch {
	case t.State == schema.Completed:
		return t.Grade, "ticked " + strings.Join(t.Grading.Explain(), " ")
	case t.State == schema.Review && len(t.Holds()) > 0:
		return waits, "waits: " + t.Holds()[0].String()
	}
	return string(t.State), fmt.Sprint(t.State, ": ", t.Reason)
}
