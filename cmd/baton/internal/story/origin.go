package story

// This file asks git where a line comes from, and which landing is behind a commit.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/ledger/git"
	"baton/schema"
)

// An origin is the commit that a line comes from, and the line as it was there.
type origin struct {
	commit     string // "" if it is not committed
	path, text string // "" if the whole commit is asked about
	approval   string // the hash of the event on which it landed, once that is known
}

// blame follows a line back through moves, copies and renames.
func blame(repo *git.Repo, file string, n int) (*origin, error) {
	path := pathIn(repo, file)
	out, err := repo.Pipe("", "blame", "--porcelain", "--no-textconv", "-w", "-M10", "-C20", fmt.Sprintf("-L%d,%d", n, n), "--", path)
	if err == nil {
		return parseBlame(out), nil
	}
	if text, ok := lineOf(filepath.Join(repo.Root, path), n); ok { // git does not track it
		return &origin{path: path, text: text}, nil
	}
	return nil, schema.Refuse(schema.BadInput, "name a line of a file in the repository", "there is no line %d in %s", n, file)
}

// pathIn returns a file's path from the root. One that is not found from here is taken to be that already.
func pathIn(repo *git.Repo, file string) string {
	abs, err := filepath.Abs(file)
	if err != nil {
		return file
	}
	resolved, err := filepath.EvalSymlinks(abs)
	if err != nil {
		return file
	}
	path, _ := filepath.Rel(repo.Root, resolved)
	return path
}

func lineOf(path string, n int) (string, bool) {
	data, err := os.ReadFile(path)
	lines := strings.Split(string(data), "\n")
	if err != nil || n < 1 || n >= len(lines) {
		return "", false
	}
	return strings.TrimSpace(lines[n-1]), true
}

func parseBlame(porcelain string) *origin {
	o := &origin{}
	commit := strings.Trim(strings.Fields(porcelain)[0], "^")
	if committed := strings.Trim(commit, "0") != ""; committed {
		o.commit = commit
	}
	for line := range strings.Lines(porcelain) {
		if name, ok := strings.CutPrefix(line, "filename "); ok {
			o.path = strings.TrimSpace(name)
		}
		if strings.HasPrefix(line, "\t") {
			o.text = strings.TrimSpace(line)
		}
	}
	return o
}

// landedBy finds the landing behind a commit: by its trailers if it has one
// set, and otherwise, as after a squash, by its content. how then says so.
func landedBy(repo *git.Repo, o *origin) (found git.Landed, how string) {
	named, _ := repo.Landed("--no-walk", o.commit)
	asLanded := len(named) == 1 && strings.HasPrefix(named[0].Subject, named[0].Task+": ")
	if asLanded {
		return named[0], ""
	}
	pinned, _ := repo.Landed(o.limit("--no-walk", "--glob=refs/baton/pins")...)
	if unfetched := len(named) > 0 && len(pinned) == 0; unfetched {
		return named[0], ""
	}
	held := rewritten(repo, o, pinned, named)
	if len(held) == 0 {
		return git.Landed{}, ""
	}
	how = fmt.Sprintf("\nCommit %.7s is a rewrite, matched by its content to %.7s, which baton landed.", o.commit, held[0].Commit)
	for _, other := range held[1:] {
		how += " It also holds " + other.Task + "."
	}
	return held[0], how
}

// rewritten lists the pinned landings that an origin's commit is a rewrite of:
// those that its trailers name, and those of whose lines it adds most.
func rewritten(repo *git.Repo, o *origin, pinned, named []git.Landed) []git.Landed {
	here := o.addedBy(repo, o.commit)
	var held []git.Landed
	for _, landing := range pinned {
		lines := o.addedBy(repo, landing.Commit)
		hasTheLine := o.text == "" || lines[o.text]
		if !hasTheLine || repo.Contains(o.commit, landing.Commit) {
			continue
		}
		inTrailers := slices.ContainsFunc(named, func(n git.Landed) bool { return n.Approval == landing.Approval })
		if inTrailers || mostlyAmong(lines, here) {
			held = append(held, landing)
		}
	}
	return held
}

func mostlyAmong(lines, others map[string]bool) bool {
	shared := 0
	for line := range lines {
		if others[line] {
			shared++
		}
	}
	return 2*shared > len(lines)
}

// addedBy returns the lines that a commit adds to the origin's path, or to any if it has none.
func (o *origin) addedBy(repo *git.Repo, commit string) map[string]bool {
	patch, _ := repo.Pipe("", o.limit("diff-tree", "-p", "--root", "--first-parent", "-m", "--no-color", "-U0", commit)...)
	lines := map[string]bool{}
	for line := range strings.Lines(patch) {
		isAdded := strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++ ")
		text := strings.TrimSpace(line[1:])
		if isAdded && text != "" {
			lines[text] = true
		}
	}
	return lines
}

// limit holds git's arguments to the origin's path, if it has one.
func (o *origin) limit(args ...string) []string {
	if o.path == "" {
		return args
	}
	return append(args, "--", o.path)
}
