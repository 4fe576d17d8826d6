package ledger

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"baton/ledger/taskfile"
	"baton/schema"
)

// anyHash stands in for the hashes that events in memory lack.
const anyHash = "0123456789"

var fuzzSeeds = []string{
	two,
	"1. [ ] a\n   - [x] b\n\n     text\n   - after: a\n> - [ ] c\nlazy\n",
	"- [ ] a\n\t- [-] b\n  ```\n  x\n  ```\n- [ ] T1 c\n- [ ] T1 d",
	"-[] a\n  ---\n- [ ] b\n  - note:\n    - c\n<!-- baton 1 00000000 -->\n- [ ] e\n",
}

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
		if err != nil {
			return
		}
		if err := tx.file.mergeEdit([]byte(second), false); err != nil || tx.file.leave {
			return
		}
		agrees(t, tx)
		if tx.Board.Task(added.Task).Archived {
			t.Fatal("the added task was lost")
		}
	})
}

// FuzzExcerpt checks that a write which parses part of a file ends as one that parses it all.
func FuzzExcerpt(f *testing.F) {
	const run = "- [ ] A-1 a\n- [ ] A-2 b\n  - after: A-3\n- [ ] A-3 c\n  more\n  - [ ] A-4 d\n- [x] A-5 e\n- [ ] A-6 f\n"
	other := strings.ReplaceAll(run, "A-", "B-")
	seeds := []string{
		run,
		"# Top\nprose\n" + run + "\n## Next\n```\n" + other + "```\n" + other,
		run + run,
		strings.Replace(run, "  - after: A-3", " - prose", 1),
		strings.NewReplacer("more", "a > b", "after: A-3", "> q", "- [ ] A-4", "> - [ ] A-4").Replace(run) + other,
		"<!A\n" + strings.Replace(run, "more", "a > b", 1) + other,
		"<!--\n" + strings.Replace(run, "more", "more -->", 1) + other,
		"```\n" + strings.Replace(run, "more", "```", 1) + other,
		strings.ReplaceAll(run+other, "\n", "\r\n"),
		strings.Replace(run, "  more\n", "  - [x] same\n", 1) + "- [x] same\n",
	}
	for _, seed := range slices.Concat(fuzzSeeds, seeds) {
		f.Add(seed, []byte{1, 5, 9, 14, 18, 3, 7})
		f.Add(seed, []byte{12, 13, 14, 15, 8, 9, 26})
	}
	kinds := []schema.Kind{schema.Block, schema.Cancel, schema.Reopen, schema.Add}
	f.Fuzz(func(t *testing.T, text string, moves []byte) {
		tx, ok := previewOf(text)
		if !ok || len(tx.Board.Tasks) == 0 || len(moves) > 20 {
			return
		}
		render := func(doc *taskfile.Doc, err error) string {
			if err != nil {
				t.Fatal(err)
			}
			tx.Board.ShownHash = anyHash
			return string(doc.Render(tx.Board))
		}
		out := render(tx.file.text())
		for _, move := range moves {
			beginAgain(tx, out)
			id := tx.Board.Tasks[int(move)/len(kinds)%len(tx.Board.Tasks)].ID
			context := tx.Preamble(id)
			if kind := kinds[int(move)%len(kinds)]; kind == schema.Add {
				_, _ = tx.Add(schema.Event{Actor: schema.Human, Spec: &schema.Spec{Title: "new", After: []string{id}}})
			} else {
				_, _ = tx.Try(request(tx.Board, kind, schema.Human, id))
			}
			got := render(tx.file.excerpt(""))
			out = render(tx.file.text())
			if got != out || context != tx.file.doc.Context(id) {
				t.Fatalf("after a move of %s:\n%s\n%q\nwant:\n%s\n%q", id, got, context, out, tx.file.doc.Context(id))
			}
		}
	})
}

// beginAgain makes tx a new write, on a file that baton has just written.
func beginAgain(tx *Tx, file string) {
	tx.file.raw = []byte(file)
	tx.file.shows = tx.Board.Shown
	tx.file.began = tx.Board.Clone()
	tx.file.doc = nil
	tx.file.part = nil
}

// previewOf starts a ledger in memory.
func previewOf(text string) (*Tx, bool) {
	const tooSlow = 4000 // bytes
	if len(text) >= tooSlow {
		return nil, false
	}
	tx := newLedger(&taskFile{name: "tasks.md", dir: os.DevNull}).beginPreview(context.Background())
	err := tx.file.mergeEdit([]byte(text), false)
	return tx, err == nil
}

// agrees checks that the file which tx would write says what its board does.
func agrees(t *testing.T, tx *Tx) {
	t.Helper()
	tx.Board.ShownHash = anyHash
	doc, err := tx.file.present()
	if err != nil || doc.Broken != nil {
		t.Fatalf("%v %v", err, doc)
	}
	items := doc.ByID()
	for _, task := range tx.Board.Tasks {
		it := items[task.ID]
		absent := it == nil
		if absent != task.Archived || len(items) != len(doc.Items) {
			t.Fatalf("%s is lost or doubled in:\n%q", task.ID, doc)
		}
		if absent {
			continue
		}
		if task.State == schema.Blocked && !tx.Board.Group(task) && it.State != schema.Blocked && !it.HasForeignMark() {
			t.Fatalf("%s does not show its state in:\n%q", task.ID, doc)
		}
		if _, changes := it.Revise(task.Spec); len(changes) > 0 {
			t.Fatalf("%s reads back with %q from:\n%q", task.ID, changes, doc)
		}
	}
}
