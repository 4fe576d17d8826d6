package ledger

import (
	"testing"
	"testing/fstest"
)

func TestTheNameOfTheFileComesFromTheListing(t *testing.T) {
	for want, dir := range map[string]fstest.MapFS{
		"TASKS.md": {"TASKS.md": {}, "a.md": {}},
		"tasks.md": {"TASKS.md": {}, "tasks.md": {}},
		"":         {"a.md": {}},
	} {
		if got := listedName(dir, defaultName); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
