package ledger

// This file knows of a repository's other ledgers.

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"baton/ledger/disk"
	"baton/schema"
)

// absent says that the ledger has never existed, and names those that the person may have meant.
func (l *Ledger) absent() error {
	remedy := `write one with a line such as "- [ ] Fix the login bug", run baton init, or name one with --file`
	if others := l.others(); len(others) > 0 {
		remedy = "baton has worked from " + strings.Join(others, " and ") + " here: give --file on each command, or export BATON_FILE"
	}
	return schema.Refuse(schema.BadInput, remedy, "there is no ledger at %s", l.Path)
}

// others lists the files of this checkout that have a journal, by their paths from its top.
func (l *Ledger) others() (names []string) {
	states := filepath.Dir(l.Dir)
	entries, _ := os.ReadDir(states) // with no such folder, there are none
	for _, e := range entries {
		name, err := url.PathUnescape(e.Name())
		if err == nil && disk.Exists(filepath.Join(states, e.Name(), journalName)) && disk.Exists(filepath.Join(l.Root, name)) {
			names = append(names, name)
		}
	}
	return names
}
