package ledger

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"baton/schema"
)

const two = "# Plan\n\n- [ ] T1 First thing\n- [ ] T2 Second thing\n"

const (
	tick   = `\[ \] T1`
	under  = `(T1 First thing\n)`
	remove = `^- \[.\] T1 .*\n(  .*\n)*`
)

func TestHandEdits(t *testing.T) {
	for name, c := range map[string]struct {
		from, to   schema.State
		edit, with string
		file       []string
		check      func(*schema.Task) bool
	}{
		"reword": {schema.InProgress, schema.InProgress, "First", "Foremost", nil, func(t *schema.Task) bool {
			return strings.Contains(t.Steering[0].Text, "First thing → Foremost thing")
		}},
		"a small change":    {schema.Pending, schema.Pending, "First thing", "First*thing", nil, func(t *schema.Task) bool { return t.Title == "First*thing" }},
		"note":              {schema.InProgress, schema.InProgress, under, "$1  - Note： mind the cents\n", nil, func(t *schema.Task) bool { return strings.Contains(t.Steering[0].Text, "+ note: mind the cents") }},
		"unmet after":       {schema.InProgress, schema.Pending, under, "$1  - after: t2\n", nil, nil},
		"tick in review":    {schema.Review, schema.Review, tick, "[x] T1", nil, func(t *schema.Task) bool { return t.Approvals[0].By == schema.Human }},
		"issue in review":   {schema.Review, schema.Rejected, under, "$1  - issue: too slow\n", []string{"issue: too slow", "owner: ada"}, nil},
		"tick pending":      {schema.Pending, schema.Pending, tick, "[X] T1", []string{"- [ ] T1", "baton: unticked"}, nil},
		"tick in progress":  {schema.InProgress, schema.InProgress, tick, "[x] T1", []string{"- [ ] T1", "owner: ada"}, nil},
		"state: done":       {schema.InProgress, schema.InProgress, "in_progress", "done", []string{"state: in_progress", "baton: unticked"}, nil},
		"tick a new task":   {schema.Pending, schema.Pending, under, "$1- [x] Done elsewhere\n", []string{"- [ ] T3 Done elsewhere\n  - baton: unticked"}, nil},
		"untick":            {schema.Completed, schema.Pending, `\[x\]`, "[ ]", []string{"!completed"}, nil},
		"issue when done":   {schema.Completed, schema.Pending, under, "$1  - issue: wrong for yen\n", []string{"- [ ] T1", "issue: wrong for yen"}, nil},
		"delete when done":  {schema.Completed, schema.Completed, remove, "", []string{"!T1"}, func(t *schema.Task) bool { return t.Archived }},
		"delete when open":  {schema.InProgress, schema.Cancelled, remove, "", []string{"!T1"}, nil},
		"comment it out":    {schema.Pending, schema.Cancelled, "(" + remove + ")", "<!--\n$1-->\n", nil, nil},
		"[-]":               {schema.InProgress, schema.Cancelled, tick, "[-] T1", []string{"state: cancelled"}, nil},
		"state: cancelled":  {schema.Pending, schema.Cancelled, under, "$1  - **State**: Canceled\n", nil, nil},
		"state: blocked":    {schema.InProgress, schema.Blocked, "in_progress", "blocked", nil, nil},
		"answer":            {schema.Blocked, schema.Pending, under, "$1  - note: euros\n", []string{"!blocked"}, func(t *schema.Task) bool { return slices.Equal(t.Notes, []string{"euros"}) }},
		"delete the owner":  {schema.InProgress, schema.Pending, `^  - owner.*\n`, "", nil, nil},
		"another owner":     {schema.InProgress, schema.InProgress, "ada", "ben", []string{"owner: ada", "baton: restored the owner"}, nil},
		"skip, and a title": {schema.InProgress, schema.InProgress, `First thing\n  - state: in_progress`, "New name\n  - state: review", []string{"T1 New name", "state: in_progress", "baton: restored"}, nil},
		"own owner field":   {schema.Pending, schema.Pending, under, "$1- [ ] Third\n  - Owner: Alice\n", []string{"note: Owner: Alice"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, two)
			f.bring("T1", c.from)
			buffer := f.read()
			f.bring("T2", schema.InProgress) // the buffer is stale from here on
			buffer = f.replace(buffer, c.edit, c.with)
			for range 2 {
				f.save(buffer)
				if got := f.now().Task("T1"); got.State != c.to || c.check != nil && !c.check(got) || f.now().Task("T2").Owner != "ada" {
					t.Fatalf("got %+v\n%s", got, f.read())
				}
				f.has(c.file...)
			}
			f.verify()
		})
	}
}

func TestUndoBringsATaskBack(t *testing.T) {
	for _, edit := range [][2]string{{remove, ""}, {tick, "[-] T1"}, {under, "$1  - state: blocked\n"}} {
		f := start(t, two)
		before := f.read()
		f.save(f.replace(before, edit[0], edit[1]))
		if f.now().Ready(f.now().Task("T1")) {
			t.Fatalf("%q did nothing", edit)
		}
		if f.save(before); !f.now().Ready(f.now().Task("T1")) || len(f.now().Tasks) != 2 {
			t.Fatalf("%q was not undone:\n%s", edit, f.read())
		}
	}
}

func TestATickApprovesOnlyWhatWasSeen(t *testing.T) {
	f := start(t, two)
	f.bring("T1", schema.Review)
	buffer := f.read()
	f.must(f.try(schema.Reject, "ben", "T1"))
	f.bring("T1", schema.Review)
	if f.save(f.replace(buffer, tick, "[x] T1")); len(f.now().Task("T1").Approvals) > 0 {
		t.Fatal("it approved the new artifact")
	}
	f.has("different artifact")
}

func TestAFileWithNoKnownCommentOnlyAddsAndRewords(t *testing.T) {
	for _, comment := range []string{"", "\n<!-- baton 3 0badc0de -->\n"} {
		f := start(t, two+"- [ ] T3 Third thing\n")
		f.bring("T1", schema.Review)
		f.bring("T3", schema.Completed)
		f.save("# Plan\n\n- [x] T1 First thing\n- [ ] T3 Third thing, reworded\n- [ ] Fourth\n" + comment)
		if b := f.now(); len(b.Task("T1").Approvals) > 0 || b.Task("T2").State != schema.Pending {
			t.Fatal(f.read())
		}
		f.has("T2 Second thing", "[x] T3 Third thing, reworded", "T4 Fourth")
	}
}

func TestAnIDAloneDoesNotMakeATaskDone(t *testing.T) {
	f := start(t, two)
	stale := f.read()
	f.bring(f.add(schema.Spec{Title: "Add tests for login"}), schema.Completed)
	f.bring("T1", schema.Completed)
	f.save(f.replace(stale, `(Second thing\n)`, "$1- [ ] T3 Add tests for refunds\n"))
	f.has("[x] T3 Add tests for login", "[ ] T3 Add tests for refunds\n  - id: T4")
	f.save("- [ ] T1 A whole new plan\n")
	f.has("[ ] T1 A whole new plan\n  - id: T5", "[x] T1 First thing")
}

func TestSmallEditsAreEdits(t *testing.T) {
	const text = "- [ ] T1 One\n  - accept: covers pay/*\n  - check: `grep 'a b'`\n\n  ```\n  a:\n  b:\n  ```\n- [ ] T2 Two\n"
	for _, edit := range [][2]string{{"pay/*", "pay/**"}, {"a b", "a  b"}, {"  b:", "    b:"}, {"- [ ] T2", "  - [ ] T2"}, {"- [ ] T2", "1. [ ] T2"}} {
		f := start(t, text)
		before := fmt.Sprint(f.now().Tasks[0].Spec, f.now().Tasks[1].Spec)
		if f.save(strings.Replace(f.read(), edit[0], edit[1], 1)); fmt.Sprint(f.now().Tasks[0].Spec, f.now().Tasks[1].Spec) == before {
			t.Errorf("%q was taken for formatting", edit)
		}
	}
}

func TestAnIssueIsAboutWhatWasSeen(t *testing.T) {
	f := start(t, two)
	f.bring("T1", schema.Review)
	buffer := f.read()
	f.must(f.try(schema.Reject, "ben", "T1"))
	f.bring("T1", schema.Completed)
	f.save(f.replace(buffer, under, "$1  - issue: too slow\n"))
	f.has("[x] T1", "if it still holds: too slow")
}

func TestUndoBringsAGroupBack(t *testing.T) {
	f := start(t, "- [ ] T1 Group\n  - [ ] T2 Child\n  - state: California only\n")
	before := f.read()
	f.save(f.replace(before, tick, "[-] T1"))
	f.has("state: cancelled")
	f.save(before)
	f.has("!cancelled", "!baton:", "note: state: California only")
}

func TestTheFirstBufferKeepsWorking(t *testing.T) {
	const buffer = "- [ ] Write the parser\n- [ ] Tidy up\n"
	f := start(t, buffer)
	f.bring("T1", schema.InProgress)
	for _, typed := range []string{"- [ ] Add a t", "- [ ] Add a test", "- [ ] Add a test for it\n"} { // as autosave sends it
		f.save(strings.Replace(buffer, "parser", "new parser", 1) + typed)
	}
	if f.has("T1 Write the new parser\n  - state: in_progress", "T3 Add a test for it"); len(f.now().Tasks) != 3 {
		t.Fatal(f.read())
	}
}

func TestTwoEditorsKeepEachOthersChanges(t *testing.T) {
	f := start(t, two)
	stale := f.read()
	f.save(stale + "- [ ] Appended from a shell\n")
	f.save(f.replace(f.replace(f.read(), "# Plan\n", "# Plan\n\nA new paragraph.\n"), under, "$1  - priority: high\n"))
	f.add(schema.Spec{Title: "Added by a command"})
	f.save(f.replace(stale, `(Second thing\n)`, "$1- [ ] T4 Typed with an id that was taken\n"))
	f.has("A new paragraph.", "First thing\n  - priority: high", "T3 Appended from a shell", "T4 Added by a command", "was taken\n  - id: T5")
}

func TestABrokenFileIsLeftAlone(t *testing.T) {
	for want, breakIt := range map[string]func(string) string{
		"is missing or empty":        func(string) string { return "\n" },
		"tasks.md:3: the file stops": func(s string) string { return s[:20] },
		"tasks.md:3: the file has conf": func(s string) string {
			return strings.Replace(s, "- [ ] T1", "<<<<<<< a\n=======\n>>>>>>> b\n- [ ] T1", 1)
		},
		"tasks.md:4: this code fence": func(s string) string { return strings.Replace(s, "- [ ] T2", "```\n- [ ] T2", 1) },
		"tasks.md:3: this HTML block": func(s string) string { return strings.Replace(s, "- [ ] T1", "<!--\n- [ ] T1", 1) },
		"tasks.md:4: this looks like": func(s string) string { return strings.Replace(s, "- [ ] T1", "<details>\n- [ ] T1", 1) },
		"tasks.md:3: this is neither": func(s string) string { return strings.Replace(s, "First", "\xc4\xe3\xba\xc3", 1) },
	} {
		f := start(t, two)
		good := f.read()
		f.save(breakIt(good))
		f.bring("T2", schema.InProgress)
		if f.read() != breakIt(good) || f.now().Task("T1").State != schema.Pending || !strings.Contains(strings.Join(f.warnings, ""), want) {
			t.Errorf("want %q, got %q and:\n%s", want, f.warnings, f.read())
		}
		f.save(good)
		f.has("owner: ada")
	}
}

func TestFormattingIsNoEdit(t *testing.T) {
	f := start(t, "Plan\n====\n\nSome *prose* that is long.\n\n* [ ] T1 Make *all* of my_module exact\n  * files: pay/**\n  * accept: __no__ floats at all\n  * review: 2\n* [ ] T2 Other\n")
	f.bring("T1", schema.Review)
	f.must(f.try(schema.Approve, "ben", "T1"))
	seq := f.now().Seq
	formatted := strings.NewReplacer("* ", "- ", "*all*", "_all_", "my_module ", "my\\_module\n      ", "pay/**", `pay/\*\*`, "__no__ floats ", "**no** floats\n    ", "*prose* that", "_prose_\nthat", "Plan\n====", "# Plan")
	text := strings.ReplaceAll(formatted.Replace(f.read()), "\n", "\r\n")
	if f.save(text); f.now().Seq != seq || f.read() != text || len(f.now().Task("T1").Approvals) != 1 {
		t.Fatalf("%d new events:\n%s", f.now().Seq-seq, f.read())
	}
	if f.save(f.replace(text, "review: 2", "review: 3")); len(f.now().Task("T1").Approvals) != 1 {
		t.Fatal("the formatting lapsed an approval at the next real edit")
	}
}

func TestModeAndSymlinkAreKept(t *testing.T) {
	f := open(t, two)
	real := f.Path + ".real"
	f.must(os.Rename(f.Path, real))
	f.must(os.Symlink(real, f.Path))
	f.must(os.Chmod(real, 0o640))
	f.must(f.Sync())
	f.bring("T1", schema.InProgress)
	link, _ := os.Lstat(f.Path)
	if info, _ := os.Stat(real); link.Mode()&os.ModeSymlink == 0 || info.Mode().Perm() != 0o640 {
		t.Fatal(link.Mode(), info.Mode())
	}
	f.has("owner: ada")
}

// The team moves tasks while the person edits a buffer that is reloaded only now and then.
func TestBothSidesSurviveStaleSaves(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		f := start(t, two+"- [ ] T3 Third thing\n")
		buffer, typed, deleted := f.read(), []string{}, map[string]bool{}
		for step := range 60 {
			b := f.now()
			task, word := b.Tasks[r.IntN(len(b.Tasks))], schema.Sum(fmt.Append(nil, seed, step))[:20]
			head := `^(- \[.\] ` + task.ID + ` .*)\n`
			switch n, visible := r.IntN(10), strings.Contains(buffer, "] "+task.ID+" "); {
			case n < 4:
				next := map[schema.State]schema.State{schema.Pending: schema.InProgress, schema.InProgress: schema.Review}[task.State]
				if kind := map[schema.State]schema.Kind{schema.InProgress: schema.Claim, schema.Review: schema.Submit}[next]; kind != "" {
					f.must(f.try(kind, "ada", task.ID))
				}
				continue
			case n == 4:
				f.add(schema.Spec{Title: "Added " + word})
				typed = append(typed, "Added "+word)
				continue
			case n == 5:
				buffer = f.read()
				continue
			case n == 6 || !visible:
				buffer = f.replace(buffer, "# Plan\n\n", "# Plan\n\n- [ ] "+word+"\n")
			case n == 7:
				buffer = f.replace(buffer, head, "$1\n  - note: "+word+"\n")
			case n == 8 || r.IntN(2) == 0:
				buffer = f.replace(buffer, head, "$1 "+word+"\n")
			default:
				buffer, deleted[task.ID], word = f.replace(buffer, head+`(  .*\n)*`, ""), true, ""
			}
			typed = append(typed, word)
			f.save(buffer)
			for _, was := range b.Tasks {
				if now := f.now().Task(was.ID); deleted[was.ID] != (now.State == schema.Cancelled) || !deleted[was.ID] && (now.State != was.State || now.Owner != was.Owner) {
					t.Fatalf("seed %d, step %d: %s went from %s to %s:\n%s\n%v", seed, step, was.ID, was.State, now.State, f.read(), f.warnings)
				}
			}
		}
		for _, word := range typed {
			holders := slices.DeleteFunc(slices.Clone(f.now().Tasks), func(t *schema.Task) bool { return !strings.Contains(t.Title+strings.Join(t.Notes, " "), word) })
			if word != "" && (len(holders) != 1 || deleted[holders[0].ID] == strings.Contains(f.read(), word)) {
				t.Fatalf("seed %d: %q is in %d tasks:\n%s", seed, word, len(holders), f.read())
			}
		}
		f.verify()
	}
}
