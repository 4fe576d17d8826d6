package git

import (
	"cmp"
	"context"
	"errors"
	"strings"
)

// This file reads and writes single objects. A name is anything that git can resolve, such as an id or COMMIT:PATH.

// Object is a stored object. The zero Object is a missing one.
type Object struct{ ID, Type string }

// Objects looks up many names at once, and returns an Object for each.
func (r *Repo) Objects(ctx context.Context, names []string) (objects []Object, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := r.pipe(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(out) {
		var object Object
		if kind, id, _ := strings.Cut(strings.TrimSpace(line), " "); isID(id) {
			object = Object{ID: id, Type: kind}
		}
		objects = append(objects, object)
	}
	if len(objects) != len(names) {
		return nil, errors.New("git cannot look up a name with a line break")
	}
	return objects, nil
}

// Has reports whether an object exists. It is false too if git fails.
func (r *Repo) Has(ctx context.Context, name string) bool {
	return r.do(ctx, "cat-file", "-e", endOfOptions, name) == nil
}

// Blob returns the content of a blob.
func (r *Repo) Blob(ctx context.Context, name string) (string, error) {
	return r.pipe(ctx, "", "cat-file", "blob", endOfOptions, name)
}

// RawCommit returns a commit as it is stored: its headers, an empty line and its message.
func (r *Repo) RawCommit(ctx context.Context, name string) (string, error) {
	return r.pipe(ctx, "", "cat-file", "commit", endOfOptions, name)
}

// AsCheckedOut returns a blob as git would write it at a path, through the user's filters.
func (r *Repo) AsCheckedOut(ctx context.Context, path, blob string) ([]byte, error) {
	out, err := r.pipe(ctx, "", "cat-file", "--filters", "--path="+path, endOfOptions, blob)
	return []byte(out), err
}

// Text returns the content of a plain file, and "" for any other entry.
func (r *Repo) Text(ctx context.Context, e Entry) (string, error) {
	if !e.IsFile() {
		return "", nil
	}
	return r.Blob(ctx, e.Hash)
}

// Store writes a file's content, as it is, and returns its entry.
func (r *Repo) Store(ctx context.Context, mode, text string) (Entry, error) {
	hash, err := r.pipe(ctx, text, "hash-object", "-w", "--no-filters", "--stdin")
	return Entry{Mode: cmp.Or(mode, "100644"), Hash: strings.TrimSpace(hash)}, err
}

// ObjectFormat returns the name of the repository's hash function: sha1 or sha256.
func (r *Repo) ObjectFormat(ctx context.Context) (string, error) {
	return r.run(ctx, "rev-parse", "--show-object-format")
}
