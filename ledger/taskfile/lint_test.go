package taskfile

import (
	"slices"
	"testing"
)

func TestLint(t *testing.T) {
	const task = "- [ ] T1 a\n"
	for text, want := range map[string][]int{
		task + "  - files: `a/*.go`\n  - priority: high\n  - review: 2, human\n  - colour: blue\n": nil,
		task + "\n```\n- [ ]\n```\n": nil,

		task + "- [ ] T1 b\n":           {2},
		task + "- [ ]\n":                {2},
		task + "\n[ ] b\n":              {3},
		task + "  - aftr: T2\n":         {2},
		task + "  - check: make test\n": {2},
		task + "  - proof: requierd\n":  {2},
		task + "  - priority: soon\n":   {2},
		task + "  - state: wip\n":       {2},
		task + "  - review: 0, 17\n":    {2, 2},
		task + "  - files: a/*.go\n":    {2},
		task + "  - files: `a/[b`\n":    {2},
		task + "  \x1b[31mred\n":        {2},
		"Intro\n2. [ ] a\n":             {2},
	} {
		var lines []int
		for _, p := range mustParse(t, byBox, text).Lint() {
			lines = append(lines, p.Line)
			if p.What == "" || p.Fix == "" {
				t.Errorf("%q: incomplete problem %+v", text, p)
			}
		}
		if !slices.Equal(lines, want) {
			t.Errorf("%q: problems at lines %v, want %v", text, lines, want)
		}
	}
}

func TestTasksInAFormThatIsNotReadAreReported(t *testing.T) {
	for text, want := range map[string]int{
		"| id | what |\n|---|---|\n| [ ] T1 | a |\n": 3,
		"# To do\n- one\n- two\n":                    2,
		"Intro\n2. [ ] a\n":                          2,
		"Intro\n\n### T1 a\n### T2 b\n":              3,
		"## Definition of done\n- [ ] a\n":           2,
		"Only prose.\n":                              0,
		"- [ ] a\n- a bullet\n":                      0,
	} {
		if got := lineOf(mustParse(t, byBox, text).UnsupportedFormat()); got != want {
			t.Errorf("%q: a problem at line %d, want %d", text, got, want)
		}
	}
}

func TestATaskThatIsHiddenByAccidentIsFound(t *testing.T) {
	missing := mustParse(t, byBox, "- [ ] T2 Ship it\n").Items
	for text, want := range map[string]int{
		"- [ ] T1 a\n\n[ ] T2 Ship it\n":              3,
		"- [ ] T1 a\n          - [ ] T2 Ship it\n":    2,
		"- [ ] T1 a\n\n<!--\n- [ ] T2 Ship it\n-->\n": 0,
		"- [ ] T1 a\n\n[ ] another\n":                 0,
	} {
		if got := lineOf(mustParse(t, byBox, text).Hidden(missing)); got != want {
			t.Errorf("%q: hidden at line %d, want %d", text, got, want)
		}
	}
}
