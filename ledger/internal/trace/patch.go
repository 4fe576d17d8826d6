package trace

// This file reads what commits change, in a form that survives a rebase.

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"baton/ledger/git"
)

// A line is some text in some file, wherever in it that stands, and however it is indented.
type line struct{ path, text string }

// What a commit does to a file as a whole counts as a line too. No text starts like these.
const (
	markExists = "\nexists"
	markMode   = "\nmode "
	markBlob   = "\nblob "
)

// weight makes a long line better evidence than a closing brace.
func (l line) weight() int {
	const heaviest = 40
	if strings.HasPrefix(l.text, "\n") {
		return 1
	}
	return min(len(l.text), heaviest)
}

// A patch has how many more of each line there are after a commit than before it.
type patch map[line]int

func (p patch) add(l line, n int) {
	p[l] += n
	if p[l] == 0 {
		delete(p, l)
	}
}

// overlap returns the weight of what p and q both do, or with a sign of -1, of what q takes back of p.
func (p patch) overlap(q patch, sign int) (weight int) {
	for l, n := range p {
		if m := sign * q[l]; m*n > 0 {
			weight += l.weight() * min(max(n, -n), max(m, -m))
		}
	}
	return weight
}

func (p patch) weight() int { return p.overlap(p, 1) }

// mostlyIn reports whether q does most of what p does.
func (p patch) mostlyIn(q patch) bool { return 2*p.overlap(q, 1) > p.weight() }

// files returns the making and the deleting of files, in p.
func (p patch) files() patch {
	files := maps.Clone(p)
	maps.DeleteFunc(files, func(l line, _ int) bool { return l.text != markExists })
	return files
}

// additions returns what p adds, in whichever file.
func (p patch) additions() patch {
	added := patch{}
	for l, n := range p {
		if n > 0 {
			added[line{text: l.text}] += n
		}
	}
	return added
}

// An Addition is a line that a commit adds.
type Addition struct {
	Path   string
	Number int    // from 1, in the file as the commit leaves it
	Text   string // without the space around it
}

// A diff is what one commit changes.
type diff struct {
	patch patch
	added []Addition
}

func parseDiff(text io.Reader) (*diff, error) {
	files, _, err := gitdiff.Parse(text)
	if err != nil {
		return nil, err
	}
	d := &diff{patch: patch{}}
	for _, file := range files {
		d.addFile(file)
	}
	return d, nil
}

// addFile adds the changes to one file. A file that is binary, or was only rearranged, counts by its blobs.
func (d *diff) addFile(file *gitdiff.File) {
	path := cmp.Or(file.NewName, file.OldName)
	switch {
	case file.IsNew:
		d.patch.add(line{path, markExists}, +1)
	case file.IsDelete:
		d.patch.add(line{path, markExists}, -1)
	case file.NewMode != 0:
		d.patch.add(line{path, fmt.Sprintf("%s%o", markMode, file.OldMode)}, -1)
		d.patch.add(line{path, fmt.Sprintf("%s%o", markMode, file.NewMode)}, +1)
	}
	lines := patch{}
	for _, hunk := range file.TextFragments {
		d.addHunk(path, hunk, lines)
	}
	if len(lines) == 0 {
		d.addBlob(path, file.OldOIDPrefix, -1)
		d.addBlob(path, file.NewOIDPrefix, +1)
	}
	for l, n := range lines {
		d.patch.add(l, n)
	}
}

// addHunk notes a hunk's additions, and counts its lines, other than blank ones, in lines.
func (d *diff) addHunk(path string, hunk *gitdiff.TextFragment, lines patch) {
	number := int(hunk.NewPosition)
	for _, l := range hunk.Lines {
		text := strings.TrimSpace(l.Line)
		change := 0
		switch l.Op {
		case gitdiff.OpAdd:
			d.added = append(d.added, Addition{Path: path, Number: number, Text: text})
			change = +1
		case gitdiff.OpDelete:
			change = -1
		}
		if l.New() {
			number++
		}
		if text != "" {
			lines.add(line{path, text}, change)
		}
	}
}

func (d *diff) addBlob(path, id string, n int) {
	if exists := strings.Trim(id, "0") != ""; exists {
		d.patch.add(line{path, markBlob + id}, n)
	}
}

// eachDiff calls visit for each commit, in order. It holds one diff at a time.
func eachDiff(ctx context.Context, repo *git.Repo, commits []string, visit func(commit string, d *diff), flags ...string) error {
	if len(commits) == 0 {
		return nil
	}
	return repo.ReadPatches(ctx, commits, func(out io.Reader) error { return readDiffs(out, commits, visit) }, flags...)
}

// readDiffs splits git's output at the line that has each commit's id.
func readDiffs(out io.Reader, commits []string, visit func(commit string, d *diff)) error {
	r := bufio.NewReader(out)
	_, err := r.ReadString('\n') // the first commit's id
	for i := 0; i < len(commits) && err == nil; i++ {
		var text bytes.Buffer
		for {
			var next string
			next, err = r.ReadString('\n')
			if err != nil || i+1 < len(commits) && next == commits[i+1]+"\n" {
				break
			}
			text.WriteString(next)
		}
		d, parseErr := parseDiff(&text)
		if parseErr != nil {
			return fmt.Errorf("commit %.7s: %w", commits[i], parseErr)
		}
		visit(commits[i], d)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Additions returns the lines that each commit adds. To rename a file adds none.
func Additions(ctx context.Context, repo *git.Repo, commits []string) (map[string][]Addition, error) {
	present, err := Present(ctx, repo, commits)
	if err != nil {
		return nil, err
	}
	all := map[string][]Addition{}
	err = eachDiff(ctx, repo, slices.Collect(maps.Keys(present)), func(commit string, d *diff) { all[commit] = d.added }, git.Renames)
	return all, err
}
