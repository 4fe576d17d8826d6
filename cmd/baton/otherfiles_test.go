//go:build unix

package main

import (
	"testing"

	"baton/schema"
)

func TestAFileThatIsNoTaskListIsNeverWritten(t *testing.T) {
	p := parallel(t, "- [ ] T1 a\n")
	const stories = `{"tasks": [{"title": "Add login"}]}` + "\n"
	for _, file := range []struct{ name, text, says string }{
		{"prd.json", stories, "baton import prd.json"},
		{"stories.md", "\ufeff" + stories, "baton import stories.md"},
		{"PRD.JSON", "", "baton import"},
		{"form.yml", "body: |\n  - [ ] I have searched\n", "not a Markdown task list"},
		{"release", "#!/bin/sh\ncat <<E\n\n- [ ] tag it\nE\n", "not a Markdown task list"},
		{"requirements.txt", "click\n", "not a Markdown task list"},
	} {
		p.write(file.name, file.text)
		for _, command := range [][]string{{"run"}, {"claim", "--as", "ada"}, {"add", "x"}, {"send", "human", "x", "--as", "ada"}, {"list"}} {
			p.holds(p.exits(2, append(command, "--file", file.name)...), file.says)
			p.equal(p.read(file.name), file.text)
		}
	}
	p.exits(2, "add", "x", "--file", "new.toml")
	p.sh("test ! -e new.toml && ! ls .git/baton/*/journal.jsonl")
}

func TestMarkdownWithNoTasksIsWrittenOnlyToAddOne(t *testing.T) {
	const prose = "# Notes\n\nNothing to do.\n"
	p := parallel(t, prose)
	p.run(0)
	p.baton("send", "human", "x", "--as", "ada")
	p.equal(p.read("tasks.md"), prose)
	p.baton("add", "First", "--proof", "required")
	p.holds(p.read("tasks.md"), prose+"\n- [ ] T1 First\n  - proof: required\n")
}

func TestAnOlderCopyIsNotHalfWritten(t *testing.T) {
	skipMediumIfShort(t)
	for name, putBack := range map[string]string{
		"stash":    "git stash -q",
		"reset":    "git reset -q --hard",
		"redirect": "git show HEAD:tasks.md > tasks.md",
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, "- [ ] T1 a\n  - exec: ´echo new > a.txt´\n  - check: ´true´\n-- a.txt --\nold\n")
			p.write("a.txt", "mine\n")
			p.run(4)
			p.sh(putBack + "; git checkout -q a.txt")
			p.holds(p.run(0), "!half written")
			p.equal(p.task("T1").State, schema.Completed)
			p.holds(p.read("tasks.md"), "- [x] T1 a")
		})
	}
}
