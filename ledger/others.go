package ledger

// This file lists a repository's other ledgers.

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"baton/ledger/disk"
	"baton/ledger/journal"
	"baton/schema"
)

// absent says that the ledger has never existed, and names those that the user may have meant.
func (f *taskFile) absent() error {
	remedy := `write one with a line such as "- [ ] Fix the login bug", run baton init, or name one with --file`
	if others := f.others(); len(others) > 0 {
		remedy = "baton has worked from " + strings.Join(others, " and ") + " here: give --file on each command, or export BATON_FILE"
	}
	return schema.Refuse(schema.BadInput, remedy, "there is no ledger at %s", f.path)
}

// others lists the files of this checkout that have a journal, by their paths from its top.
func (f *taskFile) others() (names []string) {
	states := filepath.Dir(f.dir)
	entries, _ := os.ReadDir(states) // with no such directory, there are none
	for _, e := range entries {
		name, err := url.PathUnescape(e.Name())
		if err == nil && disk.Exists(filepath.Join(states, e.Name(), journal.FileName)) && disk.Exists(filepath.Join(f.root, name)) {
			names = append(names, name)
		}
	}
	return names
}
