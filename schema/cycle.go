package schema

import (
	"slices"
	"strings"
)

// maxLoopText is the most characters in which a cycle is spelled out.
const maxLoopText = 300

// Cycles maps each task that waits for itself to the path by which it does.
func (b *Board) Cycles() map[string]string {
	if !b.mayHaveCycle {
		return nil
	}
	search := cycleSearch{board: b, depth: map[*Task]int{}, cycles: map[string]string{}}
	for _, t := range b.Tasks {
		if len(t.After) > 0 { // implied order alone cannot loop
			search.visit(t)
		}
	}
	return search.cycles
}

// A cycleSearch walks depth first through what tasks wait for.
type cycleSearch struct {
	board  *Board
	path   []string      // the ids from where the walk began to where it is
	depth  map[*Task]int // position on the path from 1, or searched
	clear  []int         // the positions on the path, from 0, of the tasks that lie on no known cycle
	cycles map[string]string
}

// searched is the depth of a task that the walk has left.
const searched = -1

func (s *cycleSearch) visit(t *Task) {
	depth := s.depth[t]
	if depth > 0 {
		s.found(depth - 1)
		return
	}
	if depth == searched || s.board.State(t).Ended() {
		return
	}
	at := len(s.path)
	s.clear = append(s.clear, at)
	s.path = append(s.path, t.ID)
	s.depth[t] = len(s.path)
	for u := range s.board.blockers(t) {
		s.visit(u)
	}
	s.path = s.path[:at]
	s.takeAcyclic(at)
	s.depth[t] = searched
}

// takeAcyclic removes from s.clear, and returns, the positions from this one on.
func (s *cycleSearch) takeAcyclic(from int) []int {
	i, _ := slices.BinarySearch(s.clear, from)
	taken := s.clear[i:]
	s.clear = s.clear[:i]
	return taken
}

// found records that the last task of the path waits for the one at a position.
func (s *cycleSearch) found(from int) {
	fresh := s.takeAcyclic(from)
	if len(fresh) == 0 {
		return
	}
	loop := s.path[from:]
	shown := loop[:min(len(loop), maxLoopText)]
	text := Line(strings.Join(shown, " → ")+" → "+loop[0], maxLoopText)
	for _, at := range fresh {
		s.cycles[s.path[at]] = text
	}
}
