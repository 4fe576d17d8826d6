package story

// This file finds what was built on a task.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
)

// AddImpact lists the later tasks that built on this one, and their files.
func (s *Story) AddImpact() {
	s.Impact = []string{}
	if s.board == nil {
		return
	}
	root := s.board.Task(s.Task)
	im := impact{board: s.board, root: root, files: pathsOf(root), reached: map[*schema.Task]bool{root: true}}
	byClaim := slices.SortedStableFunc(slices.Values(s.board.Tasks), func(a, b *schema.Task) int { return cmp.Compare(a.Claimed, b.Claimed) })
	for {
		more := im.spread(byClaim)
		if len(more) == 0 {
			return
		}
		s.Impact = append(s.Impact, more...)
	}
}

// An impact is the tasks that have been found to build on a root.
type impact struct {
	board   *schema.Board
	root    *schema.Task
	files   []string // the root's
	reached map[*schema.Task]bool
}

// spread passes once over the tasks, and returns a line for each that it newly reaches.
func (im impact) spread(tasks []*schema.Task) []string {
	var lines []string
	for _, t := range tasks {
		if im.reached[t] {
			continue
		}
		link := im.link(t)
		if link == "" {
			continue
		}
		im.reached[t] = true
		line := fmt.Sprintf("%s %s (%s) %s", t.ID, t.Title, t.State, link)
		lines = append(lines, join(line, "; files: ", strings.Join(pathsOf(t), ", ")))
	}
	return lines
}

// link says how t builds on what has been reached, or "".
func (im impact) link(t *schema.Task) string {
	for _, id := range im.board.After(t) {
		if im.reached[im.board.Task(id)] {
			return "comes after " + id
		}
	}
	landedLater := t.State == schema.Completed && t.Last > im.root.Last
	if !landedLater {
		return ""
	}
	for _, path := range pathsOf(t) {
		if slices.Contains(im.files, path) {
			return "changed " + path + " later"
		}
	}
	return ""
}

func pathsOf(t *schema.Task) []string {
	var paths []string
	for _, a := range t.Artifacts {
		paths = append(paths, a.Paths...)
	}
	return paths
}
