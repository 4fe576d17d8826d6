package plan

// This file reads the repository for the lead, so that even a model which never looks plans from what is there.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"baton/schema"
	"baton/teammate/prose"
	"baton/teammate/tool"
	"baton/teammate/workspace"
)

const (
	readmeBytes  = 800
	searchBytes  = 64 << 20  // of all the files that are searched
	largestFile  = 256 << 10 // a larger one is data, or generated
	filesShown   = 5
	linesShown   = 5 // of each file
	lineLength   = 140
	shortestTerm = 3 // bytes
	maxTerms     = 64

	inPath      = 3   // how much more a term counts in a file's path than in its text
	proseWeight = 0.5 // a goal is prose, and so shares many words with any document
)

// survey returns what the repository says about itself, and the lines that are relevant to a goal.
func survey(ctx context.Context, job *tool.Job, goal string) (string, error) {
	if !job.Config.Role.Can(tool.ReadFile) {
		return "", nil
	}
	root, err := os.OpenRoot(job.Dir)
	if err != nil {
		return "", fmt.Errorf("opening the lead's worktree: %w", err)
	}
	defer root.Close()
	paths, err := job.Files(ctx, "")
	if err != nil {
		return "", err
	}
	var d prose.Document
	if i := slices.IndexFunc(paths, isReadme); i >= 0 {
		text, _ := workspace.ReadText(root, paths[i]) // a README that cannot be read as text is left empty
		d.Section("The start of "+paths[i], quote(prose.Clip(text, readmeBytes)))
	}
	s := newSearch(goal)
	s.read(root, paths)
	d.Section("Files that bear on the goal", s.best())
	return schema.Mask(d.String()), nil
}

func isReadme(name string) bool {
	return strings.EqualFold(strings.TrimSuffix(name, path.Ext(name)), "readme")
}

// quote keeps a file's headings from passing for the brief's.
func quote(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n> ")
}

// wordsOf returns the words of a text, in lower case.
func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// A search ranks files by the words that they share with a goal. A rare word counts for more.
type search struct {
	terms   []string
	holders map[string]int // how many files hold each term
	files   int
	matches []match
}

type match struct {
	path, text string
	score      float64
}

func newSearch(goal string) *search {
	s := &search{holders: map[string]int{}}
	for _, word := range wordsOf(goal) {
		if len(word) >= shortestTerm && len(s.terms) < maxTerms && !slices.Contains(s.terms, word) {
			s.terms = append(s.terms, word)
		}
	}
	return s
}

func (s *search) read(root *os.Root, paths []string) {
	room := searchBytes
	for _, name := range paths {
		text, err := workspace.ReadText(root, name)
		if err != nil || len(text) > largestFile {
			continue
		}
		room -= len(text)
		if room < 0 {
			return
		}
		s.files++
		found := s.termsIn(name + "\n" + text)
		for _, term := range found {
			s.holders[term]++
		}
		if len(found) > 0 {
			s.matches = append(s.matches, match{path: name, text: text})
		}
	}
}

func (s *search) termsIn(text string) []string {
	text = strings.ToLower(text)
	return slices.DeleteFunc(slices.Clone(s.terms), func(term string) bool { return !strings.Contains(text, term) })
}

// weigh returns how relevant a text is to the goal.
func (s *search) weigh(text string) (weight float64) {
	for _, term := range s.termsIn(text) {
		weight += math.Log(float64(s.files+1) / float64(s.holders[term]))
	}
	return weight
}

// best returns the best files, each with its best lines.
func (s *search) best() string {
	for i := range s.matches {
		m := &s.matches[i]
		m.score = inPath*s.weigh(m.path) + s.weigh(m.text)
		if slices.Contains([]string{".md", ".rst", ".txt"}, path.Ext(m.path)) {
			m.score *= proseWeight
		}
	}
	slices.SortStableFunc(s.matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	var out strings.Builder
	for _, m := range s.matches[:min(len(s.matches), filesShown)] {
		out.WriteString(m.path + "\n" + s.bestLines(m.text))
	}
	return out.String()
}

func (s *search) bestLines(text string) string {
	type line struct {
		number int
		text   string
		weight float64
	}
	var lines []line
	for i, text := range strings.Split(text, "\n") {
		if weight := s.weigh(text); weight > 0 {
			lines = append(lines, line{number: i + 1, text: text, weight: weight})
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(b.weight, a.weight) })
	lines = lines[:min(len(lines), linesShown)]
	slices.SortFunc(lines, func(a, b line) int { return a.number - b.number })
	var out strings.Builder
	for _, l := range lines {
		fmt.Fprintf(&out, "  %d: %s\n", l.number, schema.Line(l.text, lineLength))
	}
	return out.String()
}
