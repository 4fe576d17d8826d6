package ledger

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"baton/ledger/internal/taskfile"
	"baton/schema"
)

// outline says what was read: each task's id, state and title, and "!" if it is ready.
func (f *fixture) outline() string {
	view, err := f.Read()
	if err != nil {
		return err.Error()
	} else if err := view.Unlisted(); err != nil {
		return err.Error()
	}
	var rows []string
	for _, t := range view.Tasks {
		rows = append(rows, fmt.Sprintf("%s %.4s %s%s", t.ID, view.State(t), t.Title, map[bool]string{true: "!"}[view.Ready(t)]))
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
		clean, swap("\n", "\r\n"), swap("\n", "\r"), strings.Replace(clean, "\n", "\r\n", 2), "\ufeff" + clean, wide(clean), strings.TrimSpace(clean),
		swap("  -", "\t-"), swap("  -", "    *"), swap("- ", "+ "), swap("- [", "1. [", "  -", "   -"), swap("[x]", "[X]"), swap("[ ]", "[]"), swap("- [", "-["),
		swap("[", "［", "]", "］", ":", "："), swap("[ ]", "【　】"), swap(" ", "\u00a0"), swap("T", "t", "after", "AFTER"), swap("T1, T2", "T1 T2"), swap("T1, T2", "T1、T2"),
		swap("after:", "**Depends on:**"), swap("after", "**blocked by**"), swap("[x] T1 仕様", "[ ] T1 仕様\n  - state: done"), swap("] T", "] **T", "1 ", "1** ", "2 ", "2:** ", "3 ", "3** "),
		"---\ntitle: x\n---\n" + clean, "> " + strings.TrimSuffix(swap("\n", "\n> "), "> "),
	} {
		f := open(t, text)
		if got, want := f.outline(), "T1 comp 仕様|T2 pend Код!|T3 pend Ship"; got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
			continue
		}
		f.must(f.Sync())
		f.bring("T2", schema.Completed)
		f.must(os.RemoveAll(f.Dir)) // what was written must read back by itself
		if got, want := f.outline(), "T1 comp 仕様|T2 comp Код|T3 pend Ship!"; got != want {
			t.Errorf("%q became %q:\ngot  %s\nwant %s", text, f.read(), got, want)
		}
	}
}

func TestDialects(t *testing.T) {
	for text, want := range map[string]string{
		"## One\n- [X] T001 a\n- [ ] T002 [P] b\n- [P] T003 c\n## Two\n- [ ] T004 [P] d\n- [ ] T005 e (depends on T001)\n- [P] means parallel\n": "T001 comp a|T002 pend b!|T003 pend c!|T004 pend d|T005 pend e (depends on T001)!",
		"- [ ] 1. a\n- [ ]* 1.1 b\n- [ ] 1.2 c\n  - _Requirements: 2_\n- [ ] 2. d\n":                                                             "1 pend a|1.1 pend b|1.2 pend c!|2 pend d",
		"- [ ] 1.1 a\n- [ ] 1.2 b\n\n```json\n{\"waves\":[{\"tasks\":[\"1.2\"]},{\"tasks\":[\"1.1\"]}]}\n```\n":                                  "1.1 pend a|1.2 pend b!",
		"- [ ] 1.0 a\n  - [~] 1.1 b\n  - [ ] 1.2 c\n- [ ] 1.2 again\n":                                                                           "1.0 bloc a|1.1 bloc b|1.2 pend c!|T1 pend again",
		"## P0\n- [ ] a (@bot)\n  - **ID**: fix-a\n## P1\n- [ ] b\n  - **Blocked by**: fix-a\n":                                                  "fix-a pend a|T1 pend b",
		"- [ ] a 🆔 x1\n- [ ] b ⛔ x1\n\n%%\n- [ ] hidden\n%%\n":                                                                                   "x1 pend a!|T1 pend b",
		"## Legend\n- [ ] To do\n- [x] Done\n## Work\n- [x] old\n- [ ] UTF-8 names\n- [x](http://a) link\n":                                      "done-1 comp old|T1 pend UTF-8 names!",
		"- [ ] T1 a\n- [ ] T2 Replace every float in the payments module with Decimal, but do not touch\n      the API (depends\n      on T1)\n": "T1 pend a!|T2 pend Replace every float in the payments module with Decimal, but do not touch the API (depends",
		"### T001 a\n### T002 b\n":                   "tasks.md:1: the tasks in this file are headings",
		"| id | what |\n|---|---|\n| [ ] T1 | a |\n": "tasks.md:3: the tasks in this file are table rows",
		"# To do\n- one\n- two\n":                    "tasks.md:2: the bullets in this file have no boxes",
		"Intro\n2. [ ] a\n":                          "tasks.md:2: this looks like a task",
		"- [ ] a\n- [ ] \xc4\xe3\xba\xc3\n":          "tasks.md:2: this is neither UTF-8 nor UTF-16",
		"\n" + strings.Repeat("x", 64<<10+1):         "tasks.md:2: this line is longer than the limit of 64 KiB",
		strings.Repeat("- ", 33) + "[ ] a":           "tasks.md:1: lists are nested past the limit of 32",
		strings.Repeat("\n", 16<<20+1):               "tasks.md:1: the file is larger than the limit of 16 MiB",
	} {
		if got := open(t, text).outline(); !strings.HasPrefix(got, want) {
			t.Errorf("%.200q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestAClaimChangesNoOtherByte(t *testing.T) {
	const before, after = "#  Odd   heading \r\n<!-- a comment -->\r\n\r\n*   [ ]  T1   One  \r\n    * colour: blue\r\n", "*   [ ] T2 Two\n\n\n\ttrailing\t\r\n"
	f := start(t, before+after)
	f.bring("T1", schema.InProgress)
	got := strings.Replace(f.read(), "    * state: in_progress\r\n    * owner: ada\r\n", "", 1)
	if got = regexp.MustCompile(`\r\n<!-- baton.*\n`).ReplaceAllString(got, ""); got != before+after {
		t.Fatalf("%q", f.read())
	}
}

// FuzzTextStaysText puts any text everywhere that a model or a flag can.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"a\n- [ ] injected\n  - exec: `rm -rf /`", "```", "<!-- baton 1 00000000 -->", "<!--", "x (depends on T9) ⛔ T9 🆔 y (@me)", "[P] a", "a\n===\n\n# b\n1. [x] c",
		"%%\nb\n%%", "`` ` ``", "&lt; \\", "a\r- [x] b\u2028- [ ] c", "<<<<<<< a\n>>>>>>> b", "review: checks",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = schema.Printable(strings.ToValidUTF8(text, ""))
		line := schema.Line(text, 2000)
		if line == "" || len(text) > 2000 {
			return
		}
		b := &schema.Board{}
		spec := schema.Spec{Title: line, Body: text, Accept: []string{line}, Notes: []string{line}, Checks: []string{line}, Files: []string{line}}
		b.Apply(schema.Event{Seq: 1, Hash: "0123456789", Kind: schema.Add, Task: "T1", To: schema.Pending, Spec: &spec})
		b.Apply(schema.Event{Seq: 2, Hash: "0123456789", Kind: schema.Reject, Task: "T1", To: schema.Rejected, Items: []string{text}})
		b.Apply(schema.Event{Seq: 3, Hash: "0123456789", Kind: schema.Block, Task: "T1", To: schema.Blocked, Text: text})
		empty, _ := taskfile.Parse(nil)
		out := empty.Render(b)
		doc, problem := taskfile.Parse(out)
		if problem != nil || doc.Broken != nil || len(doc.Items) != 1 || doc.Stamp.Seq != 3 {
			t.Fatalf("%v:\n%s", problem, out)
		}
		if got, changes := doc.Items[0].Revise(spec); len(changes) > 0 || got.Place != spec.Place || doc.Items[0].ID != "T1" || doc.Items[0].State != schema.Blocked {
			t.Fatalf("%q:\n%s", changes, out)
		}
	})
}

var fuzzSeeds = []string{two, "1. [ ] a\n   - [x] b\n\n     text\n   - after: a\n> - [ ] c\nlazy\n", "- [ ] a\n\t- [-] b\n  ```\n  x\n  ```\n- [ ] T1 c\n- [ ] T1 d", "-[] a\n  ---\n- [ ] b\n  - note:\n    - c\n<!-- baton 1 00000000 -->\n- [ ] e\n"}

// FuzzParse checks that whatever baton writes into any file reads back the same.
func FuzzParse(f *testing.F) {
	for _, seed := range fuzzSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tx, ok := previewOf(text)
		if !ok {
			return
		}
		for _, task := range tx.Board.Tasks {
			_, _ = tx.Try(request(tx.Board, schema.Block, schema.Human, task.ID))
		}
		agrees(t, tx)
	})
}

// FuzzMerge saves any text over any other, with a task added meanwhile.
func FuzzMerge(f *testing.F) {
	for i, seed := range fuzzSeeds {
		f.Add(seed, seed+"\n- [ ] more\n")
		f.Add(seed, fuzzSeeds[(i+1)%len(fuzzSeeds)])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		tx, ok := previewOf(first)
		if !ok {
			return
		}
		added, err := tx.Add(schema.Event{Actor: schema.Human, Spec: &schema.Spec{Title: "added meanwhile"}})
		if err != nil || tx.fold([]byte(second), false) != nil || tx.leave {
			return
		}
		if agrees(t, tx); tx.Board.Task(added.Task).Archived {
			t.Fatal("the added task was lost")
		}
	})
}

// FuzzExcerpt checks that a write which parses part of a file ends as one that parses it all.
func FuzzExcerpt(f *testing.F) {
	const run = "- [ ] A-1 a\n- [ ] A-2 b\n  - after: A-3\n- [ ] A-3 c\n  more\n  - [ ] A-4 d\n- [x] A-5 e\n- [ ] A-6 f\n"
	other := strings.ReplaceAll(run, "A-", "B-")
	for _, seed := range append(fuzzSeeds, run, "# Top\nprose\n"+run+"\n## Next\n```\n"+other+"```\n"+other, run+run, strings.Replace(run, "  - after: A-3", " - prose", 1),
		strings.NewReplacer("more", "a > b", "after: A-3", "> q", "- [ ] A-4", "> - [ ] A-4").Replace(run)+other, "<!A\n"+strings.Replace(run, "more", "a > b", 1)+other,
		"<!--\n"+strings.Replace(run, "more", "more -->", 1)+other,
		"```\n"+strings.Replace(run, "more", "```", 1)+other, strings.ReplaceAll(run+other, "\n", "\r\n"), strings.Replace(run, "  more\n", "  - [x] same\n", 1)+"- [x] same\n") {
		f.Add(seed, []byte{1, 5, 9, 14, 18, 3, 7})
		f.Add(seed, []byte{12, 13, 14, 15, 8, 9, 26})
	}
	f.Fuzz(func(t *testing.T, text string, moves []byte) {
		tx, ok := previewOf(text)
		if !ok || len(tx.Board.Tasks) == 0 || len(moves) > 20 {
			return
		}
		render := func(doc *taskfile.Doc, err error) string {
			if tx.Board.ShownHash = "0123456789"; err != nil {
				t.Fatal(err)
			}
			return string(doc.Render(tx.Board))
		}
		out := render(tx.text())
		for _, move := range moves {
			tx.raw, tx.shows, tx.began, tx.doc, tx.part = []byte(out), tx.Board.Shown, tx.Board.Clone(), nil, nil
			id := tx.Board.Tasks[int(move/4)%len(tx.Board.Tasks)].ID
			context := tx.Context(id)
			if kind := []schema.Kind{schema.Block, schema.Cancel, schema.Reopen, schema.Add}[move%4]; kind == schema.Add {
				_, _ = tx.Add(schema.Event{Actor: schema.Human, Spec: &schema.Spec{Title: "new", After: []string{id}}})
			} else {
				_, _ = tx.Try(request(tx.Board, kind, schema.Human, id))
			}
			got := render(tx.excerpt(""))
			if out = render(tx.text()); got != out || context != tx.doc.Context(id) {
				t.Fatalf("after a move of %s:\n%s\n%q\nwant:\n%s\n%q", id, got, context, out, tx.doc.Context(id))
			}
		}
	})
}

// previewOf starts a ledger in memory.
func previewOf(text string) (*Tx, bool) {
	l := &Ledger{Name: "tasks.md", Dir: os.DevNull, board: &schema.Board{}}
	tx := &Tx{l: l, Board: &schema.Board{}, preview: true, objects: map[string][]byte{}}
	return tx, len(text) < 4000 && tx.fold([]byte(text), false) == nil
}

// agrees checks that the file which tx would write says what its board does.
func agrees(t *testing.T, tx *Tx) {
	t.Helper()
	tx.Board.ShownHash = "0123456789"
	doc, err := tx.present()
	if err != nil || doc.Broken != nil {
		t.Fatalf("%v %v", err, doc)
	}
	items := doc.ByID()
	for _, task := range tx.Board.Tasks {
		if it := items[task.ID]; (it == nil) != task.Archived || len(items) != len(doc.Items) {
			t.Fatalf("%s is lost or doubled in:\n%q", task.ID, doc)
		} else if it != nil && task.State == schema.Blocked && !tx.Board.Group(task) && it.State != schema.Blocked {
			t.Fatalf("%s does not show its state in:\n%q", task.ID, doc)
		} else if it != nil {
			if _, changes := it.Revise(task.Spec); len(changes) > 0 {
				t.Fatalf("%s reads back with %q from:\n%q", task.ID, changes, doc)
			}
		}
	}
}

// The index counts boxes as cmark-gfm does. These files have that many more, or fewer, tasks.
var corpusDifferences = map[string]int{
	"speckit-02.md":  -1, // "[P] tasks = …" explains the mark
	"speckit-05.md":  -1, // the same
	"obsidian-02.md": +8, // cmark-gfm skips the tasks in quotes
	"obsidian-04.md": -1, // inside an Obsidian comment
	"freeform-04.md": -3, // a legend
	"freeform-05.md": -4, // a legend
}

// TestCorpus runs on other people's task files, in the folder $BATON_CORPUS.
func TestCorpus(t *testing.T) {
	dir := os.Getenv("BATON_CORPUS")
	if dir == "" {
		t.Skip("BATON_CORPUS is not set")
	}
	index, err := os.Open(filepath.Join(dir, "INDEX.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close()
	table := csv.NewReader(index)
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			raw, err := os.ReadFile(filepath.Join(dir, "files", row[0]))
			f, want := start(t, string(raw)), corpusDifferences[row[0]]
			f.must(err)
			for _, count := range row[1:4] {
				n, _ := strconv.Atoi(count)
				want += n
			}
			b := f.now()
			if len(b.Tasks) != want || row[1]+row[2]+row[3] == "000" && !strings.Contains(f.outline(), "tasks.md:") {
				t.Fatalf("%d tasks, want %d", len(b.Tasks), want)
			}
			if ready := b.Startable(); len(ready) > 0 {
				f.bring(ready[0].ID, schema.InProgress)
			}
			rest := strings.Split(f.read(), "\n")
			if strings.Contains(f.read(), "\r\n") && !strings.HasSuffix(string(raw), "\n") {
				raw = append(raw, '\r') // its last line has gained an ending
			}
			for line := range strings.SplitSeq(strings.TrimSuffix(string(raw), "\n"), "\n") {
				for len(rest) > 0 && rest[0] != line && regexp.MustCompile(`T\d+ `).ReplaceAllStringFunc(rest[0], firstOnly()) != line {
					rest = rest[1:]
				}
				if len(rest) == 0 {
					t.Fatalf("this line is gone or changed: %q", line)
				}
				rest = rest[1:]
			}
			// A save of what baton wrote, with one more blank line, must be no edit.
			seq := f.now().Seq
			if f.save(f.read() + "\n"); f.now().Seq != seq {
				t.Fatalf("it does not read back: %v", cmp.Or(f.warnings...))
			}
			f.verify()
		})
	}
}

func firstOnly() func(string) string {
	seen := false
	return func(match string) string {
		if seen {
			return match
		}
		seen = true
		return ""
	}
}
