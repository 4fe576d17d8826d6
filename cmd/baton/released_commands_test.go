//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"baton/teammate/model/scripted"
)

// releasedMatches returns what the first group of expr matches in the released files that match a glob.
func releasedMatches(t *testing.T, glob, expr string) (found []string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(releasedSource(t), glob))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(expr).FindAllStringSubmatch(string(text), -1) {
			found = append(found, match[1])
		}
	}
	if len(found) == 0 {
		t.Fatalf("nothing in the released %s matches %s", glob, expr)
	}
	return found
}

func releasedCommands(t *testing.T) []string {
	t.Helper()
	return releasedMatches(t, "cmd/baton/commands.go", `\{use: "(\w+)`)
}

func TestReleasedCommandsKeepTheirFlags(t *testing.T) {
	names := append(releasedCommands(t), "") // the last is baton itself
	promised := compareEditions(t, "", func(p *project, _ edition, s *surface) {
		for _, name := range names {
			help, _ := p.command("sh", "-c", "baton "+name+" --help").Output()
			s.noteFlags("baton "+name, string(help))
		}
	})
	promised.shows(t, "report has -o with a value", "log has --follow alone", "add can repeat --after", "reads --file from $BATON_FILE")
}

var (
	helpOption   = regexp.MustCompile(`(?m)^ +(-\S+(?: \S+)*)(.*)$`) // its forms, then its description
	helpForm     = regexp.MustCompile(`(--?[\w-]+)( \w+)?`)
	helpVariable = regexp.MustCompile(`\[(\$\w+)`)
)

// noteFlags notes the flags that a command's help lists.
func (s *surface) noteFlags(command, help string) {
	for _, option := range helpOption.FindAllStringSubmatch(help, -1) {
		for _, form := range helpForm.FindAllStringSubmatch(option[1], -1) {
			name := form[1]
			if form[2] == "" {
				s.note("%s has %s alone", command, name)
			} else {
				s.note("%s has %s with a value", command, name)
			}
			if strings.Contains(option[1], "[") {
				s.note("%s can repeat %s", command, name)
			}
			for _, variable := range helpVariable.FindAllStringSubmatch(option[2], -1) {
				s.note("%s reads %s from %s", command, name, variable[1])
			}
		}
	}
}

const tourFiles = `- [ ] T1 Write the spec
  - accept: it is written
  - check: ´test -f spec.md´
- [ ] T2 Build it
  - after: T1
  - [ ] T3 Build a part
- [ ]* T4 Polish it
- [x] T5 Long done
-- .baton/team.yaml --
settle: 1ms
`

// tour uses every command. What each line must print, and how it must end, is whatever the released binary does.
const tour = `baton --version
baton no-such-command --json
baton list --no-such-flag --json
baton mcp --relay no-such-socket --json
baton completion bash --json
baton init --json
baton lint --json
baton doctor --json
baton list --json
baton list --ready --json
baton show T99 --json
baton run --dry-run --json
baton claim --json
baton claim T3 --as ada --json
baton claim T1 --as ada --json
baton claim T1 --as ben --json
baton claim --as ben --json
baton block T1 --as ada --reason Which --json
baton status --json
baton answer T1 This --as ben --json
baton answer T1 This --json
baton claim T1 --as ada --worktree --json
baton handoff T1 --as ada --to ben --note Yours --json
baton release T1 --as ben --reason Busy --json
baton claim T1 --as ada --json
baton submit T1 --as ada --artifact spec.md --json
git checkout -qb spec && echo one > spec.md && git add spec.md && git commit -qm Spec && git checkout -q main
baton submit T1 --as ada --commit spec --summary Written --json
baton show T1 --json
baton show T1 --diff --json
baton show T1 --brief --json
baton approve T1 --as ada --evidence Mine --json
baton claim --review --as cy --json
baton reject T1 --as cy --issue Short --json
baton send ada Hello --json
baton send nobody Hello --json
baton inbox --as ada --json
baton add Extra --after T1 --role coder --priority high --files 'T*' --accept Made --check true --note Soon --body More --json
baton cancel T6 --as ada --reason No --json
baton cancel T6 --reason No --json
baton reopen T6 --reason Yes --json
baton plan --json
baton plan 'Add export' --json
baton plan --flow 'Script it' --json
baton plan 'Improve it' --json
baton run --json
baton plan --yes --json
baton flow verify --print --json
baton flow verify goal=Export criteria=exported --json
baton stop --json
grep -v 'Long done' tasks.md > edited && mv edited tasks.md
baton add Last --exec 'echo last > last' --review checks --check true --json
baton list --all --json
baton list --at 3 --json
baton show T3 --transcript --json
baton show e1 --json
baton status --json
baton why T1 --impact --json
baton why T3.txt:1 --json
baton why T1 --format md
baton why T1 --format mermaid
baton log --json
baton report -o report.html --json
baton report -o no/such/folder --json
baton verify --json
echo 'nonsense: 1' > .baton/team.yaml; baton lint --json
baton doctor --json
rm .baton/team.yaml; sed s/Hello/Howdy/ .git/baton/tasks.md/mail/ada.jsonl > edited; mv edited .git/baton/tasks.md/mail/ada.jsonl
baton verify --json
baton demo --scripted --json`

func tourLead(r scripted.Request) scripted.Reply {
	switch {
	case strings.Contains(r.Text(), "Script it"):
		return use("write_flow", "name", "mine", "script", "task('x')")
	case strings.Contains(r.Text(), "Improve it"):
		return use("block", "reason", "Improve what?")
	}
	return r.Steps(planned("Planned"), done)
}

func tourAuthor(r scripted.Request) scripted.Reply {
	return r.Steps(write(r.Task()+".txt", "made\n"), write("spec.md", r.Task()+"\n"), done)
}

func TestReleasedCommandsKeepTheirExitCodesAndJSON(t *testing.T) {
	promised := compareEditions(t, tourFiles, func(p *project, _ edition, s *surface) {
		p.env = append(p.env, "TMPDIR="+p.TempDir()) // for the demo's repository
		p.scriptLead(tourLead, tourAuthor)
		for i, line := range strings.Split(tour, "\n") {
			step := fmt.Sprintf("step %d (%s)", i+1, line)
			out, err := p.command("sh", "-c", line).Output()
			s.note("%s exits with %d", step, codeOf(err))
			s.noteJSON(step, out)
		}
	})
	promised.shows(t, "exits with 0", "exits with 1", "exits with 2", "exits with 3", "exits with 4")
	for _, name := range releasedCommands(t) {
		if name != "teammate" { // only a run starts it
			promised.shows(t, "(baton "+name+" ")
		}
	}
	// The keys of exported types are compared one by one elsewhere. The command's own can only be seen here.
	for _, glob := range []string{"cmd/baton/*.go", "cmd/baton/internal/story/*.go"} {
		for _, key := range releasedMatches(t, glob, `json:"(\w+)`) {
			promised.shows(t, "."+key+" as ")
		}
	}
}

// noteJSON notes each key in a stream of JSON values, with the kind of its value.
func (s *surface) noteJSON(source string, stream []byte) {
	decoder := json.NewDecoder(bytes.NewReader(stream))
	for {
		var value any
		if decoder.Decode(&value) != nil {
			return
		}
		s.noteValue(source+" gives $", value)
	}
}

func (s *surface) noteValue(path string, value any) {
	s.note("%s", path)
	if value != nil { // a null may become an empty list
		s.note("%s as %T", path, value)
	}
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			s.noteValue(path+"."+key, member)
		}
	case []any:
		for _, element := range value {
			s.noteValue(path+"[]", element)
		}
	case string:
		if strings.HasSuffix(path, ".error.code") {
			s.note("%s = %s", path, value)
		}
	}
}
