package ledger

// This file gathers pinned commits under two refs, so that refs do not grow with the work.

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/ledger/internal/trace"
	"baton/schema"
)

// gatherPins puts the commits that have landed since the event after, and those that were submitted for them,
// under the ref that travels with the record. Every other commit goes under one that does not.
func (l *Ledger) gatherPins(ctx context.Context, after int, end int64, landed []schema.Artifact) error {
	sharedRef := l.refName().pins()
	refs, err := l.refsUnder(ctx, git.LoosePins, git.KeptPins, pinRefs)
	if err != nil {
		return err
	}
	if refs[sharedRef] == "" {
		after = 0
		if landed, err = l.landedWork(0, end); err != nil {
			return err
		}
	}
	travels, err := l.commitsNamed(ctx, after, end, landed)
	if err != nil {
		return err
	}
	gathered := gatherLoose(refs, travels)
	var shared, kept []string
	for _, commit := range slices.Sorted(maps.Keys(travels)) {
		if travels[commit] {
			shared = append(shared, commit)
		} else {
			kept = append(kept, commit)
		}
	}
	if err := l.extendPins(ctx, sharedRef, refs[sharedRef], shared); err != nil {
		return err
	}
	if err := l.extendPins(ctx, git.KeptPins, refs[git.KeptPins], kept); err != nil {
		return err
	}
	if gathered != "" {
		_, _ = l.Repo.Pipe(ctx, gathered, "update-ref", "--stdin") // if the user's git is in the way, the next seal does it
	}
	return nil
}

// gatherLoose adds each loosely pinned commit to travels, and returns the commands that delete the refs of single commits.
func gatherLoose(refs map[string]string, travels map[string]bool) string {
	var commands strings.Builder
	for ref, commit := range refs {
		// The first format had a ref for each commit. One that this journal does not name is another record's.
		if _, named := travels[commit]; named && ref == pinRefs+commit {
			commands.WriteString("delete " + ref + "\n")
		}
	}
	for ref, commit := range refs {
		if !strings.HasPrefix(ref, git.LoosePins) {
			continue
		}
		commands.WriteString("delete " + ref + "\n")
		if _, named := travels[commit]; !named {
			travels[commit] = false
		}
	}
	return commands.String()
}

// refsUnder maps each ref under the prefixes to its commit.
func (l *Ledger) refsUnder(ctx context.Context, prefixes ...string) (map[string]string, error) {
	out, err := l.Repo.Run(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname)"}, prefixes...)...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[ref] = commit
	}
	return refs, err
}

// commitsNamed maps each commit that some events name, or that was submitted for landed work, to whether it travels.
// It leaves out those that the repository lacks, of which verify tells.
func (l *Ledger) commitsNamed(ctx context.Context, after int, end int64, landed []schema.Artifact) (map[string]bool, error) {
	travels := map[string]bool{}
	note := func(artifacts []schema.Artifact, lands bool) {
		for _, a := range artifacts {
			if (a.Kind == schema.Commit || a.Kind == schema.Base) && isHex(a.Hash) {
				travels[a.Hash] = travels[a.Hash] || lands
			}
		}
	}
	note(landed, true)
	for e, err := range l.events(after, end, []string{`"kind":"` + schema.Commit + `"`, `"kind":"` + schema.Base + `"`}) {
		if err != nil {
			return nil, err
		}
		note(e.Artifacts, landsCommit(e))
	}
	present, err := trace.Present(ctx, l.Repo, slices.Collect(maps.Keys(travels)))
	maps.DeleteFunc(travels, func(commit string, _ bool) bool { return !present[commit] })
	return travels, err
}

// extendPins adds commits to the chain at ref. Each link has the one before as its first parent, and pinned commits as the others.
func (l *Ledger) extendPins(ctx context.Context, ref, tip string, commits []string) (err error) {
	const mostParents = 64
	if len(commits) == 0 {
		return nil
	}
	repo := l.Repo.As(schema.Baton)
	if tip == "" {
		tip, err = startPins(ctx, repo)
		if err != nil {
			return err
		}
	}
	for part := range slices.Chunk(commits, mostParents) {
		tip, err = repo.Commit(ctx, tip+"^{tree}", "Pinned commits\n", append([]string{tip}, part...)...)
		if err != nil {
			return err
		}
	}
	return l.setRef(ctx, ref, tip)
}

func startPins(ctx context.Context, repo *git.Repo) (string, error) {
	empty, err := repo.Run(ctx, "mktree")
	if err != nil {
		return "", err
	}
	return repo.Commit(ctx, empty, "Pinned commits\n")
}

// setRef moves one of baton's own refs. The caller holds lockRefs.
func (l *Ledger) setRef(ctx context.Context, ref, commit string) error {
	l.unlockRef(ref)
	_, err := l.Repo.Run(ctx, "update-ref", ref, commit)
	return err
}

// unlockRef removes a lock that only a git that was killed can have left.
func (l *Ledger) unlockRef(ref string) { _ = os.Remove(filepath.Join(l.Repo.Common, ref+".lock")) }
