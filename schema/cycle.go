package schema

import "strings"

// maxLoopText is the most characters in which a cycle is spelled out.
const maxLoopText = 300

// Cycles maps each task that waits for itself to the path by which it does.
func (b *Board) Cycles() map[string]string {
	if !b.tangled {
		return nil
	}
	search := cycleSearch{board: b, depth: map[*Task]int{}, cycles: map[string]string{}}
	for _, t := range b.Tasks[b.open:] {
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
	cycles map[string]string
}

// searched is the depth of a task that the walk has left.
const searched = -1

func (s *cycleSearch) visit(t *Task) {
	depth := s.depth[t]
	if depth > 0 {
		s.found(s.path[depth-1:])
		return
	}
	if depth == searched || s.board.State(t).Ended() {
		return
	}
	s.path = append(s.path, t.ID)
	s.depth[t] = len(s.path)
	for u := range s.board.blockers(t) {
		s.visit(u)
	}
	s.path = s.path[:len(s.path)-1]
	s.depth[t] = searched
}

// found records a loop of ids, of which the last waits for the first.
func (s *cycleSearch) found(loop []string) {
	text := Line(strings.Join(loop, " → ")+" → "+loop[0], maxLoopText)
	for _, id := range loop {
		s.cycles[id] = text
	}
}
