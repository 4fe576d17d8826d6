package listing

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"baton/ledger"
	"baton/schema"
)

// boardOf returns the board of a task file, after some requests.
func boardOf(t *testing.T, file string, requests ...schema.Event) *schema.Board {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tasks.md")
	if err := os.WriteFile(path, []byte(file), 0o644); err != nil {
		t.Fatal(err)
	}
	l, err := ledger.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	err = l.Update(t.Context(), func(tx *ledger.Tx) error {
		for _, request := range requests {
			if _, err := tx.Do(request); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	b, err := l.Board()
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestAFilterChoosesAndOrdersTasks(t *testing.T) {
	b := boardOf(t, "- [ ] One\n- [ ] Two\n  - after: T1\n- [ ] Three\n  - priority: P0\n- [x] Four\n",
		schema.Event{Kind: schema.Archive, Actor: schema.Human, Task: "done-4"})
	for filter, want := range map[Filter][]string{
		{}:               {"T1", "T2", "T3"},
		{Ready: true}:    {"T3", "T1"},
		{Archived: true}: {"T1", "T2", "T3", "done-4"},
	} {
		var got []string
		for _, task := range filter.Tasks(b) {
			got = append(got, task.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v lists %q, want %q", filter, got, want)
		}
	}
}

func TestARowSaysWhetherItsTaskWaits(t *testing.T) {
	b := boardOf(t, "- [ ] One\n- [ ] Two\n  - after: T1\n")
	rows := Collect(b, b.Tasks, map[string]int{"T2": 7})
	if r := rows[0]; !r.Ready || r.Waits != "" || r.After == nil {
		t.Errorf("got %+v", r)
	}
	if r := rows[1]; r.Ready || r.Waits == "" || r.Line != 7 || !slices.Equal(r.After, []string{"T1"}) {
		t.Errorf("got %+v", r)
	}
}

func TestATaskInheritsItsGroupsPriority(t *testing.T) {
	b := boardOf(t, "- [ ] Group\n  - priority: P1\n  - [ ] Child\n")
	rows := Collect(b, b.Tasks, nil)
	group, child := rows[0], rows[1]
	if !group.Group || group.Waits != "" || group.Priority == "" || child.Priority != group.Priority || child.Parent != group.ID {
		t.Errorf("got %+v", rows)
	}
}

func TestAnEmptyListIsNotNull(t *testing.T) {
	if rows := Collect(boardOf(t, "# Plan\n"), nil, nil); rows == nil {
		t.Error("got nil")
	}
}
