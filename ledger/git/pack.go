package git

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// This file moves many objects in and out at once.

// WritePack writes a pack of all that some commits and trees need, except what is in those that the receiver has.
func (r *Repo) WritePack(ctx context.Context, out io.Writer, wanted, known []string) error {
	revisions := slices.Clone(wanted)
	for _, id := range known {
		revisions = append(revisions, "^"+id, "^"+id+"^{tree}")
	}
	input, err := joinLines(revisions)
	if err != nil {
		return err
	}
	return r.stream(ctx, strings.NewReader(input), out, "pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout")
}

// PackMode says how [Repo.AddPack] stores a pack.
type PackMode int

// The ways to store a pack.
const (
	Unpack       PackMode = iota // as loose objects
	UnpackStrict                 // as loose objects, which must be well formed and refer to nothing that is missing
	KeepPacked                   // as it is, which is quicker for a whole history
)

// AddPack stores the objects of a pack.
func (r *Repo) AddPack(ctx context.Context, pack io.Reader, mode PackMode) error {
	switch mode {
	case KeepPacked:
		return r.stream(ctx, pack, nil, "index-pack", "--stdin")
	case UnpackStrict:
		return r.stream(ctx, pack, nil, "unpack-objects", "-q", "--strict")
	}
	return r.stream(ctx, pack, nil, "unpack-objects", "-q")
}

// Import runs a script of git fast-import, which must end with "done", and returns what the script prints.
func (r *Repo) Import(ctx context.Context, script io.Reader) (string, error) {
	var out strings.Builder
	err := r.stream(ctx, script, &out, "fast-import", "--quiet", "--done")
	return strings.TrimSpace(out.String()), err
}

// ImportCommit adds a commit by baton to a ref. changes are commands of git fast-import.
func (r *Repo) ImportCommit(ctx context.Context, ref, message, changes string) error {
	script := fmt.Sprintf("commit %s\ncommitter baton <baton@baton.invalid> %d +0000\ndata %d\n%s\n", ref, time.Now().Unix(), len(message), message)
	if tip := r.Resolve(ctx, ref); tip != "" {
		script += "from " + tip + "\n"
	}
	_, err := r.Import(ctx, strings.NewReader(script+changes+"\ndone\n"))
	return err
}

// Archive returns a commit's files as a tar archive, whatever core.autocrlf says.
func (r *Repo) Archive(ctx context.Context, commit string) (string, error) {
	return r.withConfig("core.autocrlf=false").pipe(ctx, "", "archive", endOfOptions, commit)
}

// Fetch fetches a commit from origin. It changes no ref.
func (r *Repo) Fetch(ctx context.Context, commit string) error {
	return r.do(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", endOfOptions, "origin", commit)
}
