package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStoredSubmoduleEditsOpen(t *testing.T) {
	got, err := readSubmoduleEdits("testdata/submodule-edits-1.json")
	want := SavedEdits{Format: 1, Task: "T1", Commit: "3f2a9c1b7e403f2a9c1b7e403f2a9c1b7e403f2a", Claim: 7, Member: "ada", Reported: true}
	if err != nil || got != want {
		t.Errorf("got %#v and %v, want %#v", got, err, want)
	}
}

func TestUnreadableSubmoduleEditsAreAnError(t *testing.T) {
	for text, want := range map[string]string{`{"v":2}`: "newer baton", `{"v":`: "is damaged"} {
		path := filepath.Join(t.TempDir(), "edits.json")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := readSubmoduleEdits(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
