package trace

// This file reads what commits change, in a form that survives a rebase.

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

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

func (p patch) inverse() patch {
	inverse := patch{}
	for l, n := range p {
		inverse[l] = -n
	}
	return inverse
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

// A diff is one commit's, as it is being read.
type diff struct {
	patch patch
	added []Addition

	path   string
	blobs  string // "OLD..NEW"
	file   patch
	inHunk bool
	next   int // the number of the next line to be added
}

func (d *diff) read(text string) {
	switch {
	case strings.HasPrefix(text, "diff --git "):
		d.endFile()
		d.path = headerPath(text)
	case strings.HasPrefix(text, "@@ "):
		d.inHunk = true
		_, after, _ := strings.Cut(text, " +")
		_, _ = fmt.Sscanf(after, "%d", &d.next)
	case d.inHunk:
		d.readChange(text)
	default:
		d.readHeader(text)
	}
}

// headerPath returns the path in "diff --git a/PATH b/PATH".
func headerPath(header string) string {
	both := strings.TrimPrefix(header, "diff --git ")
	return strings.TrimPrefix(unquoted(both[len(both)/2+1:]), "b/")
}

func unquoted(path string) string {
	if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return plain
	}
	return path
}

func (d *diff) readHeader(text string) {
	words := strings.Fields(text)
	switch {
	case strings.HasPrefix(text, "new file "):
		d.patch.add(line{d.path, markExists}, +1)
	case strings.HasPrefix(text, "deleted file "):
		d.patch.add(line{d.path, markExists}, -1)
	case strings.HasPrefix(text, "new mode "):
		d.patch.add(line{d.path, markMode + words[2]}, +1)
	case strings.HasPrefix(text, "old mode "):
		d.patch.add(line{d.path, markMode + words[2]}, -1)
	case strings.HasPrefix(text, "rename to "):
		d.path = unquoted(strings.TrimPrefix(text, "rename to "))
	case strings.HasPrefix(text, "index "):
		d.blobs = words[1]
	}
}

func (d *diff) readChange(text string) {
	if text == "" {
		return
	}
	content := strings.TrimSpace(text[1:])
	n := 0
	switch text[0] {
	case '+':
		d.added = append(d.added, Addition{Path: d.path, Number: d.next, Text: content})
		d.next++
		n = +1
	case '-':
		n = -1
	}
	if content != "" {
		d.file.add(line{d.path, content}, n)
	}
}

// endFile adds a file's lines to the patch. One that is binary, or was only rearranged, counts by its blobs.
func (d *diff) endFile() {
	before, after, changed := strings.Cut(d.blobs, "..")
	if len(d.file) == 0 && changed {
		d.addBlob(before, -1)
		d.addBlob(after, +1)
	}
	for l, n := range d.file {
		d.patch.add(l, n)
	}
	d.file = patch{}
	d.blobs = ""
	d.inHunk = false
}

func (d *diff) addBlob(id string, n int) {
	if exists := strings.Trim(id, "0") != ""; exists {
		d.patch.add(line{d.path, markBlob + id}, n)
	}
}

// compareEach is how each commit on git's input is compared with its parent. A merge shows nothing.
func compareEach(flags ...string) []string {
	return append([]string{"diff-tree", "--stdin", "--always", "--root", "-r", "--no-renames", "--ignore-submodules=none"}, flags...)
}

// eachDiff calls visit for each commit, in order. It holds one diff at a time.
func eachDiff(ctx context.Context, repo *git.Repo, commits []string, visit func(commit string, d *diff), flags ...string) error {
	if len(commits) == 0 {
		return nil
	}
	cmd := repo.Command(ctx, append(compareEach("-p", "-U0", "--full-index", "--no-color", "--no-ext-diff", "--no-textconv"), flags...)...)
	cmd.Stdin = strings.NewReader(strings.Join(commits, "\n") + "\n")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	readDiffs(out, commits, visit)
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("git diff-tree: %w", err)
	}
	return nil
}

func readDiffs(out io.Reader, commits []string, visit func(commit string, d *diff)) {
	r := bufio.NewReader(out)
	_, err := r.ReadString('\n') // the first commit's id
	for i := 0; i < len(commits) && err == nil; i++ {
		d := &diff{patch: patch{}, file: patch{}}
		for {
			var text string
			text, err = r.ReadString('\n')
			text = strings.TrimSuffix(text, "\n")
			nextBegins := i+1 < len(commits) && text == commits[i+1]
			if err != nil || nextBegins {
				break
			}
			d.read(text)
		}
		d.endFile()
		visit(commits[i], d)
	}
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

// pathsOf returns the paths that each commit changes.
func pathsOf(ctx context.Context, repo *git.Repo, commits []string) (map[string][]string, error) {
	out, err := repo.Pipe(ctx, strings.Join(commits, "\n")+"\n", compareEach("-z", "--name-only")...)
	paths := map[string][]string{}
	next := 0
	for _, word := range git.Split(out) {
		switch {
		case next < len(commits) && word == commits[next]:
			next++
		case next > 0:
			paths[commits[next-1]] = append(paths[commits[next-1]], word)
		}
	}
	return paths, err
}
