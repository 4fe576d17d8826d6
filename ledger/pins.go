package ledger

// This file gathers pinned commits under two refs, so that refs do not grow with the work.

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/ledger/internal/trace"
	"baton/schema"
)

// gatherPins puts the commits that the journal names, from the event after on, under the ref that travels
// with the record. Any other pin may hold work that nobody handed in, and goes under one that does not.
func (l *Ledger) gatherPins(after int, end int64) error {
	shared := l.refName().pins()
	refs, err := l.refsUnder(git.LoosePins, git.KeptPins, pinRefs)
	if err != nil {
		return err
	}
	if refs[shared] == "" {
		after = 0
	}
	named, err := l.commitsNamed(after, end)
	if err != nil {
		return err
	}
	var unnamed []string
	var gathered strings.Builder
	for ref, commit := range refs {
		loose := strings.HasPrefix(ref, git.LoosePins)
		if loose && !named[commit] {
			unnamed = append(unnamed, commit)
		}
		// The first format had a ref for each commit. One that this journal does not name is another record's.
		if loose || ref == pinRefs+commit && named[commit] {
			gathered.WriteString("delete " + ref + "\n")
		}
	}
	if err := l.extendPins(shared, refs[shared], slices.Sorted(maps.Keys(named))); err != nil {
		return err
	}
	if err := l.extendPins(git.KeptPins, refs[git.KeptPins], unnamed); err != nil {
		return err
	}
	if gathered.Len() > 0 {
		_, _ = l.Repo.Pipe(gathered.String(), "update-ref", "--stdin") // if the person's git is in the way, the next seal does it
	}
	return nil
}

// refsUnder maps each ref under the prefixes to its commit.
func (l *Ledger) refsUnder(prefixes ...string) (map[string]string, error) {
	out, err := l.Repo.Run(append([]string{"for-each-ref", "--format=%(refname) %(objectname)"}, prefixes...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[ref] = commit
	}
	return refs, err
}

// commitsNamed returns the commits that some events name, and that the repository has. verify tells of the others.
func (l *Ledger) commitsNamed(after int, end int64) (map[string]bool, error) {
	var ids []string
	for e, err := range l.events(after, end, []string{`"kind":"` + schema.Commit + `"`, `"kind":"` + schema.Base + `"`}) {
		if err != nil {
			return nil, err
		}
		for _, a := range e.Artifacts {
			if (a.Kind == schema.Commit || a.Kind == schema.Base) && isHex(a.Hash) {
				ids = append(ids, a.Hash)
			}
		}
	}
	return trace.Present(l.Repo, ids)
}

// extendPins adds commits to the chain at ref. Each link has the one before as its first parent, and pinned commits as the others.
func (l *Ledger) extendPins(ref, tip string, commits []string) (err error) {
	const mostParents = 64
	if len(commits) == 0 {
		return nil
	}
	repo := l.Repo.As(schema.Baton)
	if tip == "" {
		tip, err = startPins(repo)
		if err != nil {
			return err
		}
	}
	for part := range slices.Chunk(commits, mostParents) {
		tip, err = repo.Commit(tip+"^{tree}", "Pinned commits\n", append([]string{tip}, part...)...)
		if err != nil {
			return err
		}
	}
	return l.setRef(ref, tip)
}

func startPins(repo *git.Repo) (string, error) {
	empty, err := repo.Run("mktree")
	if err != nil {
		return "", err
	}
	return repo.Commit(empty, "Pinned commits\n")
}

// setRef moves one of baton's own refs. The caller holds lockRefs.
func (l *Ledger) setRef(ref, commit string) error {
	l.unlockRef(ref)
	_, err := l.Repo.Run("update-ref", ref, commit)
	return err
}

// unlockRef removes a lock that only a git that was killed can have left.
func (l *Ledger) unlockRef(ref string) { _ = os.Remove(filepath.Join(l.Repo.Common, ref+".lock")) }
