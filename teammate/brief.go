package teammate

// This file writes what an author or a reviewer is told about a task.

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"baton/schema"
)

// document builds a text of sections, and leaves out the empty ones.
type document struct{ strings.Builder }

func (d *document) section(title, text string) {
	if text = strings.TrimSpace(text); text != "" {
		fmt.Fprintf(d, "\n## %s\n%s\n", title, text)
	}
}

func bullets(items []string) (text string) {
	for _, item := range items {
		text += "- " + item + "\n"
	}
	return text
}

// clip returns the start of text in about n bytes, and says how much is missing.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return fmt.Sprintf("%s\n[… %d more bytes]", strings.ToValidUTF8(text[:n], ""), len(text)-n)
}

func (s *Seat) brief(b *schema.Board, t *schema.Task, prose string) string {
	var d document
	fmt.Fprintf(&d, "# Task %s: %s\n", t.ID, t.Title)
	if t.Body != "" {
		d.WriteString(t.Body + "\n")
	}
	if parent := b.Task(t.Parent); parent != nil {
		d.section("It is part of "+parent.ID, parent.Title+"\n"+parent.Body+"\n"+bullets(parent.Notes))
	}
	if strings.Contains(prose, "\n") || !strings.HasPrefix(prose, "#") { // a heading alone says nothing
		d.section("From the task file", clip(prose, 6000))
	}
	d.section("Documents beside the task file", strings.Join(s.documents(), ", "))
	for _, id := range b.After(t) {
		if u := b.Task(id); u != nil {
			for _, part := range append([]*schema.Task{u}, b.Children(u)...) {
				d.section("What "+part.ID+" produced: "+part.Title, clip(s.Report(part), 8000)+"\n"+strings.Join(pathsOf(part.Artifacts), ", "))
			}
		}
	}
	d.section("Files that it should change", strings.Join(t.Files, ", "))
	criteria := ""
	for i, c := range t.Criteria() {
		criteria += fmt.Sprintf("%d. %s\n", i+1, c)
	}
	d.section("Criteria", criteria)
	var checks []string
	for _, c := range s.team.Checks {
		checks = append(checks, c.Run)
	}
	d.section("Checks that must pass", bullets(append(checks, t.Checks...)))
	d.section("Notes from the person", bullets(t.Notes))
	if t.State != schema.Review {
		d.section("Why it last changed hands", t.Reason)
	}
	d.section("Issues from its last review", bullets(t.Issues))
	return d.String()
}

func pathsOf(artifacts []schema.Artifact) (paths []string) {
	for _, a := range artifacts {
		paths = append(paths, a.Paths...)
	}
	return paths
}

// documents names the Markdown files beside the ledger.
func (s *Seat) documents() (names []string) {
	entries, _ := os.ReadDir(filepath.Dir(s.Ledger.Path))
	for _, e := range entries {
		if strings.EqualFold(filepath.Ext(e.Name()), ".md") && e.Name() != filepath.Base(s.Ledger.Path) && len(names) < 30 {
			names = append(names, path.Join(path.Dir(s.Ledger.Name), e.Name()))
		}
	}
	return names
}

func (s *Seat) object(artifacts []schema.Artifact, kind string) string {
	data, _ := s.Ledger.Object(schema.Find(artifacts, kind).Hash) // verify tells of one that is missing
	return string(data)
}

// Report returns what a task's author said when submitting it, in full.
func (s *Seat) Report(t *schema.Task) string {
	return cmp.Or(s.object(t.Artifacts, schema.Report), t.Summary)
}

// Diff returns the change that a task last submitted, or else the work kept for it.
func (s *Seat) Diff(t *schema.Task) (string, error) {
	if work := schema.Find(t.Work, schema.Commit); work.Hash != "" && work.Hash != schema.Find(t.Artifacts, schema.Commit).Hash && t.State != schema.Review {
		return s.Ledger.Repo.Diff(work.Base, work.Hash)
	}
	if diff := schema.Find(t.Artifacts, schema.Diff); diff.Hash != "" {
		data, err := s.Ledger.Object(diff.Hash)
		return string(data), err
	}
	return s.Report(t), nil
}

const pageSize = 8000

// paginate cuts text into pages, at line ends where it can.
func paginate(text string, size int) (pages []string) {
	for len(text) > size {
		end := strings.LastIndexByte(text[:size], '\n') + 1
		if end < size/2 {
			end = size
		}
		pages, text = append(pages, strings.ToValidUTF8(text[:end], "")), text[end:]
	}
	return append(pages, text)
}

// DiffPage returns one page, from 1, of a task's change, and notes that the member has seen it.
func (s *Seat) DiffPage(t *schema.Task, n int) (string, error) {
	diff, err := s.Diff(t)
	if err != nil {
		return "", err
	}
	pages := paginate(diff, pageSize)
	if n < 1 || n > len(pages) {
		return "", schema.Refuse(schema.BadInput, fmt.Sprintf("ask for one from 1 to %d", len(pages)), "there is no page %d", n)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if key := schema.Digest(t.Artifacts); !slices.Contains(s.shown[key], n) {
		s.shown[key] = append(s.shown[key], n)
	}
	if len(pages) == 1 {
		return diff, nil
	}
	return fmt.Sprintf("%s\n[page %d of %d of the change; ask for the others by number]", pages[n-1], n, len(pages)), nil
}

// reviewBrief is what a reviewer gets besides the task: never the author's
// transcript, nor another reviewer's verdict. A bare one leaves it to the
// caller to show the change.
func (s *Seat) reviewBrief(t *schema.Task, bare bool) string {
	var d document
	if schema.Find(t.Artifacts, schema.Diff).Hash != "" && !bare {
		d.section("What the author says", clip(s.Report(t), 2000))
		d.section("Files changed", clip(strings.Join(pathsOf(t.Artifacts), ", "), 2000))
	}
	d.section("Look closely", bullets(t.Flags))
	d.section("The checks, as baton ran them", tail(s.object(t.Artifacts, schema.Output), 2000))
	page, err := s.DiffPage(t, 1)
	if err != nil {
		page = err.Error()
	}
	if !bare {
		d.section("The change to review", page)
	}
	return d.String()
}

// writeFiles puts submitted files into a worktree.
func (s *Seat) writeFiles(dir string, artifacts []schema.Artifact) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		data, err := s.Ledger.Object(a.Hash)
		if err == nil {
			err = writeIn(root, a.Paths[0], data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeIn(root *os.Root, name string, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", name)
	}
	return root.WriteFile(name, data, 0o644)
}
