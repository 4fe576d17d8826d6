package schema

// This file simulates a run. It looks at a task again only when something that held it back has gone.

import (
	"cmp"
	"slices"
	"strings"
)

// Simulate returns the rounds of tasks that a run would take in parallel if every one went well, and the board after them.
func (b *Board) Simulate() (rounds [][]*Task, end *Board) {
	r := newSimulation(b.Clone())
	var round []*Task
	for i, t := range r.board.Tasks {
		if r.inRun(t) && (t.State == InProgress || t.State == Review) {
			round = append(round, t)
		}
		r.consider(i)
	}
	for round = append(round, r.start()...); len(round) > 0; round = r.start() {
		rounds = append(rounds, round)
		for _, t := range round {
			r.board.Apply(Event{Kind: Land, Task: t.ID, To: Completed})
		}
		for _, t := range round {
			r.release(t)
		}
		if len(rounds) == 1 { // what was under way no longer holds its files
			for i := range r.board.Tasks {
				r.consider(i)
			}
		}
	}
	return rounds, r.board
}

// A simulation knows tasks by their positions.
type simulation struct {
	board *Board
	inRun func(*Task) bool

	dependents map[int][]int  // of each task that is not completed
	unmet      map[int]int    // how many such tasks each names in after
	freed      map[*queue]int // how many of its members no longer wait for it
	queued     map[int]bool
	ready      map[string][]int // by their files, of which one runs at a time; each in the order of taking
}

func newSimulation(b *Board) *simulation {
	r := &simulation{
		board: b, inRun: b.InRun(),
		dependents: map[int][]int{}, unmet: map[int]int{}, freed: map[*queue]int{}, queued: map[int]bool{}, ready: map[string][]int{},
	}
	for i, t := range b.Tasks {
		for _, id := range t.After {
			if at := b.position(id); at >= 0 && b.State(b.Tasks[at]) != Completed {
				r.dependents[at] = append(r.dependents[at], i)
				r.unmet[i]++
			}
		}
	}
	return r
}

func (r *simulation) compare(i, j int) int {
	b := r.board
	return cmp.Or(b.class(b.Tasks[i])-b.class(b.Tasks[j]), i-j)
}

// consider queues a task if it is ready.
func (r *simulation) consider(i int) {
	t := r.board.Tasks[i]
	if r.queued[i] || !r.inRun(t) || !r.board.Ready(t) {
		return
	}
	r.queued[i] = true
	files := strings.Join(t.Files, "\n")
	at := len(r.ready[files])
	if files != "" {
		at, _ = slices.BinarySearchFunc(r.ready[files], i, r.compare)
	}
	r.ready[files] = slices.Insert(r.ready[files], at, i)
}

// considerAll considers a task, and those under it.
func (r *simulation) considerAll(i int) {
	r.consider(i)
	if f := r.board.progress().families[i]; f != nil {
		for _, child := range f.children {
			r.considerAll(child)
		}
	}
}

// start claims all that can start.
func (r *simulation) start() (round []*Task) {
	candidates := r.ready[""]
	delete(r.ready, "")
	for _, alike := range r.ready {
		candidates = append(candidates, alike[0])
	}
	slices.SortFunc(candidates, r.compare)
	for _, i := range candidates {
		t := r.board.Tasks[i]
		if !r.board.Ready(t) { // one of this round has taken its files
			continue
		}
		r.board.Apply(Event{Kind: Claim, Task: t.ID, Actor: Baton, To: InProgress})
		round = append(round, t)
		files := strings.Join(t.Files, "\n")
		if alike := r.ready[files]; len(alike) > 1 {
			r.ready[files] = alike[1:]
		} else {
			delete(r.ready, files)
		}
	}
	return round
}

// release considers whatever waited for a task that has landed, or for a group above it.
func (r *simulation) release(t *Task) {
	b := r.board
	p := b.progress()
	for a := b.Task(t.ID); a != nil; a = b.parent(a) {
		at := b.position(a.ID)
		if b.State(a) == Completed {
			r.releaseDependents(at)
		}
		if f := p.families[at]; f != nil && f.unpassed == 0 {
			r.consider(at)
		}
		r.free(&p.familyOf(b, a).steps, b.earlierStep)
	}
	r.free(&p.waves, b.earlierWave)
}

func (r *simulation) releaseDependents(at int) {
	for _, i := range r.dependents[at] {
		r.unmet[i]--
		if r.unmet[i] == 0 {
			r.considerAll(i)
		}
	}
	delete(r.dependents, at)
}

// free considers the members of a queue that have nothing earlier to wait for any more.
func (r *simulation) free(q *queue, earlier func(*Task) *Task) {
	for _, i := range q.members[r.freed[q]:] {
		if earlier(r.board.Tasks[i]) != nil {
			return
		}
		r.considerAll(i)
		r.freed[q]++
	}
}
