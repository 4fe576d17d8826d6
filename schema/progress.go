package schema

// This file caches what depends on many tasks at once: the state of each group, and the next step of each plan.
// The cache is built on first use and updated by each event, so that no query scans the whole board.

import (
	"slices"
	"sync"
)

// lazyProgress computes a board's progress on first use. It is safe for concurrent use.
type lazyProgress struct {
	once sync.Once
	made *progress
}

type progress struct {
	top      family
	families map[int]*family // by the position of their parent
	waves    queue           // the earliest wave first
	holders  holders
}

// A family is the tasks under one parent, or under none.
type family struct {
	children []int // by position
	steps    queue // those that run in order

	listed   int           // those that [Board.Children] lists
	unpassed int           // of those, the ones that later steps still wait for
	counted  int           // of those, the ones that are not left out
	states   map[State]int // of those
}

// A queue is tasks that run in order, by position.
type queue struct {
	members []int
	next    int // implied order has passed the members before this one
}

func (b *Board) progress() *progress {
	if b.lazy == nil { // it has no tasks
		return &progress{}
	}
	b.lazy.once.Do(func() { b.lazy.made = newProgress(b) })
	return b.lazy.made
}

// forgetProgress drops the progress, which is computed again when it is next needed.
func (b *Board) forgetProgress() {
	b.lazy = &lazyProgress{}
}

func newProgress(b *Board) *progress {
	p := &progress{families: map[int]*family{}}
	p.holders = holders{at: map[string]map[*Task]bool{}, below: map[string]map[*Task]bool{}}
	for i, t := range b.Tasks {
		p.register(b, i, t)
		p.holders.add(t)
	}
	slices.SortStableFunc(p.waves.members, func(i, j int) int { return b.Tasks[i].Wave - b.Tasks[j].Wave })
	done := make(map[*family]bool, len(p.families))
	for _, f := range p.families {
		p.countAll(b, f, done)
	}
	p.advance(b, &p.top.steps)
	p.advance(b, &p.waves)
	return p
}

// register enters t, at position i, in its family and its queues.
func (p *progress) register(b *Board, i int, t *Task) {
	f := &p.top
	if parent := b.position(t.Parent); parent >= 0 {
		if p.families[parent] == nil {
			p.families[parent] = &family{states: map[State]int{}}
		}
		f = p.families[parent]
		f.children = append(f.children, i)
	}
	if b.isStep(t) {
		f.steps.members = append(f.steps.members, i)
	}
	if t.Wave > 0 {
		p.waves.members = append(p.waves.members, i)
	}
}

// countAll counts a family's children, and theirs first.
func (p *progress) countAll(b *Board, f *family, done map[*family]bool) {
	if f == nil || done[f] {
		return
	}
	done[f] = true
	for _, i := range f.children {
		p.countAll(b, p.families[i], done)
		p.count(b, f, b.Tasks[i], +1)
	}
	p.advance(b, &f.steps)
}

// count adds a child to its family's counts, or takes it out.
func (p *progress) count(b *Board, f *family, child *Task, n int) {
	if f == &p.top || !isListed(child) {
		return
	}
	f.listed += n
	if !p.passed(b, child) {
		f.unpassed += n
	}
	if !b.LeftOut(child) {
		f.counted += n
		f.states[p.state(b, child)] += n
	}
}

func isListed(child *Task) bool { return !child.Archived || child.State == Completed }

func (p *progress) advance(b *Board, q *queue) {
	for q.next < len(q.members) && p.passed(b, b.Tasks[q.members[q.next]]) {
		q.next++
	}
}

// head returns the position of the first task that implied order waits for, or -1.
func (q *queue) head() int {
	if q.next == len(q.members) {
		return -1
	}
	return q.members[q.next]
}

// familyOf returns the family that t belongs to.
func (p *progress) familyOf(b *Board, t *Task) *family {
	if f := p.families[b.position(t.Parent)]; f != nil {
		return f
	}
	return &p.top
}

// under returns the family that t is the parent of, or nil.
func (p *progress) under(b *Board, t *Task) *family {
	if len(p.families) == 0 {
		return nil
	}
	return p.families[b.position(t.ID)]
}

// groupFamily returns the family under t if t is a group, and otherwise nil.
func (p *progress) groupFamily(b *Board, t *Task) *family {
	hasOwnWork := len(t.Authors) > 0 || len(t.Accept) > 0 || len(t.Checks) > 0 || t.Exec != ""
	if f := p.under(b, t); !hasOwnWork && f != nil && f.listed > 0 {
		return f
	}
	return nil
}

// passed reports whether later steps no longer wait for t.
func (p *progress) passed(b *Board, t *Task) bool {
	if f := p.groupFamily(b, t); f != nil {
		return f.unpassed == 0
	}
	blockedElsewhere := t.State == Blocked && t.Imported
	return t.State.Ended() || b.LeftOut(t) || blockedElsewhere
}

func (p *progress) state(b *Board, t *Task) State {
	f := p.groupFamily(b, t)
	if f == nil || f.counted == 0 {
		return t.State
	}
	count := f.states
	switch {
	case count[Cancelled] == f.counted:
		return Cancelled
	case count[Cancelled]+count[Completed] == f.counted:
		return Completed
	case count[Cancelled]+count[Pending] == f.counted:
		return Pending
	case count[Blocked] > 0 && count[InProgress]+count[Review]+count[Rejected] == 0:
		return Blocked
	}
	return InProgress
}

// revise updates p across a change that replaces old with t, or adds t if old is nil.
// The task must stay in the same family and queues.
func (p *progress) revise(b *Board, old, t *Task, change func()) {
	line := []*Task{old} // from the task upwards
	for a := b.parent(t); a != nil; a = b.parent(a) {
		line = append(line, a)
	}
	wasPassed := make([]bool, len(line))
	for i, a := range slices.Backward(line) {
		if a != nil {
			wasPassed[i] = p.passed(b, a)
			p.count(b, p.familyOf(b, a), a, -1)
		}
	}
	change()
	if old == nil {
		p.register(b, b.position(t.ID), t)
	} else {
		p.holders.remove(old)
	}
	p.holders.add(t)
	line[0] = t
	for i, a := range line {
		f := p.familyOf(b, a)
		p.count(b, f, a, +1)
		if wasPassed[i] && !p.passed(b, a) {
			f.steps.next = 0
			p.waves.next = 0
		}
		p.advance(b, &f.steps)
	}
	p.advance(b, &p.waves)
}
