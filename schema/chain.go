package schema

import (
	"cmp"
	"slices"
)

// LongestChainFirst sorts a [Board.Queue] so that, of tasks that stand equal, the one with the longest
// chain waiting for it comes first. Several authors then finish sooner.
func (b *Board) LongestChainFirst(queue []*Task) {
	if len(queue) < 2 {
		return
	}
	c := chains{board: b, waiting: map[*Task][]*Task{}, length: map[*Task]int{}}
	for _, t := range b.Tasks {
		if t.State.Ended() || b.Group(t) {
			continue
		}
		for _, id := range b.After(t) {
			if u := b.Task(id); u != nil {
				c.waiting[u] = append(c.waiting[u], t)
			}
		}
	}
	if len(c.waiting) == 0 {
		return
	}
	slices.SortStableFunc(queue, func(t, u *Task) int {
		return cmp.Or(cmp.Compare(b.class(t), b.class(u)), cmp.Compare(c.behind(u), c.behind(t)))
	})
}

type chains struct {
	board   *Board
	waiting map[*Task][]*Task // the open tasks that name each in their after
	length  map[*Task]int
}

// behind returns the length of the longest chain that waits for t, or for a group that it lies in.
func (c chains) behind(t *Task) int {
	if n, known := c.length[t]; known {
		return n
	}
	c.length[t] = 0 // which ends a cycle
	n := 0
	if group := c.board.parent(t); group != nil {
		n = c.behind(group)
	}
	for _, u := range c.waiting[t] {
		n = max(n, 1+c.behind(u))
	}
	c.length[t] = n
	return n
}
