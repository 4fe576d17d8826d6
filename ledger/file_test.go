package ledger

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"baton/schema"
)

// outline says what was read: each task's id, state and title, and "!" if it is ready.
func (f *fixture) outline() string {
	view, err := f.Read(f.Context())
	if err != nil {
		return err.Error()
	}
	if err := view.Unlisted(); err != nil {
		return err.Error()
	}
	var rows []string
	for _, t := range view.Tasks {
		row := fmt.Sprintf("%s %.4s %s", t.ID, view.State(t), t.Title)
		if view.Ready(t) {
			row += "!"
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "|")
}

func wide(text string) string {
	raw := []byte{0xff, 0xfe}
	for _, u := range utf16.Encode([]rune(text)) {
		raw = append(raw, byte(u), byte(u>>8))
	}
	return string(raw)
}

func TestFilesAsPeopleTypeThem(t *testing.T) {
	const clean = "- [x] T1 仕様\n- [ ] T2 Код\n  - after: T1\n- [ ] T3 Ship\n  - after: T1, T2\n"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for _, text := range []string{
		clean,
		swap("\n", "\r\n"),
		swap("\n", "\r"),
		strings.Replace(clean, "\n", "\r\n", 2),
		"\ufeff" + clean,
		wide(clean),
		strings.TrimSpace(clean),
		swap("  -", "\t-"),
		swap("  -", "    *"),
		swap("- ", "+ "),
		swap("- [", "1. [", "  -", "   -"),
		swap("[x]", "[X]"),
		swap("[ ]", "[]"),
		swap("- [", "-["),
		swap("[", "［", "]", "］", ":", "："),
		swap("[ ]", "【　】"),
		swap(" ", "\u00a0"),
		swap("T", "t", "after", "AFTER"),
		swap("T1, T2", "T1 T2"),
		swap("T1, T2", "T1、T2"),
		swap("after:", "**Depends on:**"),
		swap("after", "**blocked by**"),
		swap("[x] T1 仕様", "[ ] T1 仕様\n  - state: done"),
		swap("] T", "] **T", "1 ", "1** ", "2 ", "2:** ", "3 ", "3** "),
		"---\ntitle: x\n---\n" + clean,
		"> " + strings.TrimSuffix(swap("\n", "\n> "), "> "),
	} {
		f := open(t, text)
		if got, want := f.outline(), "T1 comp 仕様|T2 pend Код!|T3 pend Ship"; got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
			continue
		}
		f.must(f.Sync(t.Context()))
		f.bring("T2", schema.Completed)
		f.must(os.RemoveAll(f.Dir)) // what was written must read back by itself
		if got, want := f.outline(), "T1 comp 仕様|T2 comp Код|T3 pend Ship!"; got != want {
			t.Errorf("%q became %q:\ngot  %s\nwant %s", text, f.read(), got, want)
		}
	}
}

func TestDialects(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{
			text: "## One\n- [X] T001 a\n- [ ] T002 [P] b\n- [P] T003 c\n## Two\n- [ ] T004 [P] d\n" +
				"- [ ] T005 e (depends on T001)\n- [P] means parallel\n",
			want: "T001 comp a|T002 pend b!|T003 pend c!|T004 pend d|T005 pend e (depends on T001)!",
		},
		{
			text: "- [ ] 1. a\n- [ ]* 1.1 b\n- [ ] 1.2 c\n  - _Requirements: 2_\n- [ ] 2. d\n",
			want: "1 pend a|1.1 pend b|1.2 pend c!|2 pend d",
		},
		{
			text: "- [ ] 1.1 a\n- [ ] 1.2 b\n\n```json\n{\"waves\":[{\"tasks\":[\"1.2\"]},{\"tasks\":[\"1.1\"]}]}\n```\n",
			want: "1.1 pend a|1.2 pend b!",
		},
		{
			text: "- [ ] 1.0 a\n  - [~] 1.1 b\n  - [ ] 1.2 c\n- [ ] 1.2 again\n",
			want: "1.0 bloc a|1.1 bloc b|1.2 pend c!|T1 pend again",
		},
		{
			text: "## P0\n- [ ] a (@bot)\n  - **ID**: fix-a\n## P1\n- [ ] b\n  - **Blocked by**: fix-a\n",
			want: "fix-a pend a|T1 pend b",
		},
		{
			text: "- [ ] a 🆔 x1\n- [ ] b ⛔ x1\n\n%%\n- [ ] hidden\n%%\n",
			want: "x1 pend a!|T1 pend b",
		},
		{
			text: "## Legend\n- [ ] To do\n- [x] Done\n## Work\n- [x] old\n- [ ] UTF-8 names\n- [x](http://a) link\n",
			want: "done-1 comp old|T1 pend UTF-8 names!",
		},
		{
			text: "- [ ] T1 a\n- [ ] T2 Replace every float in the payments module with Decimal, but do not touch\n" +
				"      the API (depends\n      on T1)\n",
			want: "T1 pend a!|T2 pend Replace every float in the payments module with Decimal, but do not touch the API (depends",
		},
		{
			text: "### T001 a\n### T002 b\n",
			want: "T001 pend a!|T002 pend b",
		},
		{
			text: "| id | what |\n|---|---|\n| [ ] T1 | a |\n",
			want: "tasks.md:3: the tasks in this file are table rows",
		},
		{
			text: "# To do\n- one\n- two\n",
			want: "tasks.md:2: the bullets in this file have no boxes",
		},
		{
			text: "Intro\n2. [ ] a\n",
			want: "tasks.md:2: this looks like a task",
		},
		{
			text: "- [ ] a\n- [ ] \xc4\xe3\xba\xc3\n",
			want: "tasks.md:2: this is neither UTF-8 nor UTF-16",
		},
		{
			text: "\n" + strings.Repeat("x", 64<<10+1),
			want: "tasks.md:2: this line is longer than the limit of 64 KiB",
		},
		{
			text: strings.Repeat("- ", 33) + "[ ] a",
			want: "tasks.md:1: lists are nested past the limit of 32",
		},
		{
			text: strings.Repeat("\n", 16<<20+1),
			want: "tasks.md:1: the file is larger than the limit of 16 MiB",
		},
	} {
		if got := open(t, c.text).outline(); !strings.HasPrefix(got, c.want) {
			t.Errorf("%.200q:\ngot  %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestAClaimChangesNoOtherByte(t *testing.T) {
	const before = "#  Odd   heading \r\n<!-- a comment -->\r\n\r\n*   [ ]  T1   One  \r\n    * colour: blue\r\n"
	const after = "*   [ ] T2 Two\n\n\n\ttrailing\t\r\n"
	f := start(t, before+after)
	f.bring("T1", schema.InProgress)
	got := strings.Replace(f.read(), "    * state: in_progress\r\n    * owner: ada\r\n", "", 1)
	got = regexp.MustCompile(`\r\n<!-- baton.*\n`).ReplaceAllString(got, "")
	if got != before+after {
		t.Fatalf("%q", f.read())
	}
}
