package ledger

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"baton/ledger/taskfile"
	"baton/schema"
)

func TestTheFileIsStillKnownAsBatonsOwn(t *testing.T) {
	for name, change := range map[string]func(dir string) error{
		"cache deleted": func(dir string) error { return os.RemoveAll(filepath.Join(dir, "cache")) },
		"note in cache, as released": func(dir string) error {
			return errors.Join(os.MkdirAll(filepath.Join(dir, "cache"), 0o755), os.Rename(filepath.Join(dir, "shown"), filepath.Join(dir, "cache", "shown")))
		},
	} {
		f := start(t, "- [ ] One\n")
		f.must(change(f.Dir))
		f.must(f.another().Update(t.Context(), func(tx *Tx) error {
			if tx.file.shows != tx.Board.Shown {
				t.Errorf("%s: the file shows event %d, want %d", name, tx.file.shows, tx.Board.Shown)
			}
			return nil
		}))
	}
}

func TestAJournalBegunOnAFileOfAnyNameCarriesOn(t *testing.T) {
	f := start(t, "- [ ] One\n")
	path := filepath.Join(f.Root, "tasks.yaml")
	f.must(os.Rename(f.Path, path))
	if _, err := Open(t.Context(), path); schema.Code(err) != schema.BadInput {
		t.Fatalf("with no journal: %v", err)
	}
	f.must(os.Rename(f.Dir, filepath.Join(filepath.Dir(f.Dir), "tasks.yaml")))
	l, err := Open(t.Context(), path)
	f.must(err)
	f = &fixture{TB: t, Ledger: l}
	f.bring("T1", schema.InProgress)
	f.has("state: in_progress")
}

func TestABoardWithNoUnitTakesBoxes(t *testing.T) {
	if got := storedUnit(&schema.Board{}); got != taskfile.ByBox {
		t.Fatal(got)
	}
}

func TestStoredReasonsStillLetAnEditBeUndone(t *testing.T) {
	f := start(t, "- [ ] T1 One\n- [ ] T2 Two\n")
	f.save(f.replace(f.read(), `^- \[ \] T1 One\n`, ""))
	f.save(f.replace(f.read(), `\[ \] T2`, "[-] T2"))
	if one, two := f.now().Task("T1").Reason, f.now().Task("T2").Reason; one != "deleted from the file" || two != "cancelled in the file" {
		t.Fatalf("stored reasons %q and %q", one, two)
	}
	f.save("- [ ] T1 One\n" + f.read())
	if state := f.now().Task("T1").State; state != schema.Pending {
		t.Fatalf("the task that was put back is %s", state)
	}
}
