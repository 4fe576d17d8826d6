package story

// This file finds the task behind a line or a commit.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/ledger"
	"baton/ledger/git"
	"baton/schema"
)

// An origin is the commit that a line comes from, and the line as it was there.
type origin struct {
	commit, path, text string
	approval           string
}

// Why tells the story of a task, of FILE:LINE, or of a commit.
func Why(l *ledger.Ledger, subject string) (*Story, error) {
	records, err := l.Records()
	if err != nil {
		return nil, err
	}
	// The clone that did the work knows more than one that imported the result.
	var known *Story
	for _, record := range records {
		if s, err := about(record, subject, nil); err == nil && !s.b.Task(subject).Imported && len(s.b.Task(subject).Authors) > 0 {
			return s, nil
		} else if known == nil && err == nil {
			known = s
		} else if err != nil && schema.Code(err) == "" {
			return nil, err
		}
	}
	if known != nil {
		return known, nil
	}
	if i := strings.LastIndex(subject, ":"); i > 0 && l.Repo != nil {
		if n, err := strconv.Atoi(subject[i+1:]); err == nil {
			o, err := blame(l.Repo, subject[:i], n)
			if err != nil {
				return nil, err
			}
			return trace(l, o, subject+"  "+o.text)
		}
	}
	if l.Repo != nil {
		if commit := l.Repo.Resolve(subject); commit != "" {
			return trace(l, &origin{commit: commit}, fmt.Sprintf("commit %.7s", commit))
		}
	}
	remedy := "nothing has happened here yet; in a clone, run: " + fetch
	if len(records) > 0 {
		b, _ := records[0].Board()
		remedy = "give FILE:LINE, a commit, or a task: " + schema.Suggest(subject, b.IDs())
	}
	return nil, schema.Refuse(schema.BadInput, remedy, "the journal has no task %q, and that is no line or commit", subject)
}

const fetch = "git fetch origin 'refs/baton/*:refs/baton/*'"

// blame follows a line back through moves, copies and renames.
func blame(repo *git.Repo, file string, n int) (*origin, error) {
	path := file
	if abs, err := filepath.Abs(file); err == nil {
		if real, err := filepath.EvalSymlinks(abs); err == nil {
			path, _ = filepath.Rel(repo.Root, real)
		}
	}
	out, err := repo.Pipe("", "blame", "--porcelain", "--no-textconv", "-w", "-M10", "-C20", fmt.Sprintf("-L%d,%d", n, n), "--", path)
	if data, readErr := os.ReadFile(filepath.Join(repo.Root, path)); err != nil && readErr == nil && n > 0 && n <= strings.Count(string(data), "\n") {
		return &origin{path: path, text: strings.TrimSpace(strings.Split(string(data), "\n")[n-1])}, nil // git does not track it
	} else if err != nil {
		return nil, schema.Refuse(schema.BadInput, "name a line of a file in the repository", "there is no line %d in %s", n, file)
	}
	o := &origin{commit: strings.Trim(strings.Fields(out)[0], "^")}
	for line := range strings.Lines(out) {
		if name, ok := strings.CutPrefix(line, "filename "); ok {
			o.path = strings.TrimSpace(name)
		} else if line[0] == '\t' {
			o.text = strings.TrimSpace(line)
		}
	}
	if strings.Trim(o.commit, "0") == "" {
		o.commit = ""
	}
	return o, nil
}

func trace(l *ledger.Ledger, o *origin, subject string) (*Story, error) {
	none := func(why string) *Story {
		return &Story{Subject: subject + "\nbaton did not land this: " + why, Steps: []Step{}, Weak: []string{}}
	}
	if o.commit == "" {
		return none("it is not committed."), nil
	}
	found, how := landedBy(l.Repo, o)
	needle := `"hash":"` + o.commit // a commit that was submitted where it stood has no trailers
	if found.Task != "" {
		var err error
		if !filepath.IsLocal(found.Ledger) {
			return none("its trailers name no ledger of this repository."), nil
		} else if l, err = ledger.Open(filepath.Join(l.Root, found.Ledger)); err != nil {
			return nil, err
		}
		needle, o.approval = `"hash":"`+found.Approval, found.Approval
	}
	records, err := l.Records()
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		for e := range record.Events(0, needle) {
			if e.Hash == found.Approval || e.Kind == schema.Land || e.Kind == schema.Submit && schema.Find(e.Artifacts, schema.Commit).Hash == o.commit {
				s, err := about(record, e.Task, o)
				if err == nil {
					s.Subject = subject + how
				}
				return s, err
			}
		}
	}
	if found.Task != "" {
		return nil, schema.Refuse(schema.BadInput, "run: "+fetch, "commit %.7s says that it landed %s of %s, but that journal is not here", o.commit, found.Task, found.Ledger)
	}
	by, _ := l.Repo.Run("log", "-1", "--no-show-signature", "--format=%h, by %an on %as: %s", o.commit)
	return none("it comes from commit " + by), nil
}

// added returns the lines that a commit adds, to one path or to any.
func added(repo *git.Repo, commit, path string) map[string]bool {
	args := []string{"diff-tree", "-p", "--root", "--first-parent", "-m", "--no-color", "-U0", commit}
	if path != "" {
		args = append(args, "--", path)
	}
	patch, _ := repo.Pipe("", args...)
	lines := map[string]bool{}
	for line := range strings.Lines(patch) {
		if text := strings.TrimSpace(line[1:]); line[0] == '+' && text != "" && !strings.HasPrefix(line, "+++ ") {
			lines[text] = true
		}
	}
	return lines
}

// landedBy finds the landing behind a commit: by its trailers if it has one
// set, and otherwise, as after a squash, by its content.
func landedBy(repo *git.Repo, o *origin) (found git.Landed, how string) {
	named, _ := repo.Landed("--no-walk", o.commit)
	if len(named) == 1 && strings.HasPrefix(named[0].Subject, named[0].Task+": ") {
		return named[0], ""
	}
	search := []string{"--no-walk", "--glob=refs/baton/pins"}
	if o.path != "" {
		search = append(search, "--", o.path)
	}
	pinned, _ := repo.Landed(search...)
	here := added(repo, o.commit, o.path)
	var candidates []git.Landed
	for _, c := range pinned {
		if lines := added(repo, c.Commit, o.path); (o.text == "" || lines[o.text]) && !repo.Contains(o.commit, c.Commit) {
			shared := 0
			for line := range lines {
				if here[line] {
					shared++
				}
			}
			trailed := slices.ContainsFunc(named, func(n git.Landed) bool { return n.Approval == c.Approval })
			if trailed || 2*shared > len(lines) {
				candidates = append(candidates, c)
			}
		}
	}
	if len(candidates) == 0 && len(named) > 0 && len(pinned) == 0 {
		return named[0], "" // the record has not been fetched
	} else if len(candidates) == 0 {
		return git.Landed{}, ""
	}
	how = fmt.Sprintf("\nCommit %.7s is a rewrite, matched by its content to %.7s, which baton landed.", o.commit, candidates[0].Commit)
	for _, other := range candidates[1:] {
		how += " It also holds " + other.Task + "."
	}
	return candidates[0], how
}
