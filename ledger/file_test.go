package ledger

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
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

func TestAFileInAnotherFormIsRefusedAtItsLine(t *testing.T) {
	for _, c := range []struct{ text, want string }{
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
