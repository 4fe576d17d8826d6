package tasks

import (
	"slices"
	"sync"

	"baton/schema"
)

// A trail is what the model at a desk has been doing and reading.
type trail struct {
	mu    sync.Mutex
	task  string
	depth int              // of the deepest message that it has read
	shown map[string][]int // the pages of each submission that it has seen
}

// forget starts a new job.
func (t *trail) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.task = ""
	t.depth = 0
	t.shown = nil
}

func (t *trail) claimed(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.task = id
}

// current returns the task that it is working on, or "".
func (t *trail) current() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.task
}

// read notes a message. The person's word starts a new chain of replies.
func (t *trail) read(m schema.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.depth = max(t.depth, m.Depth)
	if m.From == schema.Human {
		t.depth = 0
	}
}

// replyDepth returns the depth of a message that it sends now.
func (t *trail) replyDepth() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.depth + 1
}

func (t *trail) saw(submission string, page int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shown == nil {
		t.shown = map[string][]int{}
	}
	if !slices.Contains(t.shown[submission], page) {
		t.shown[submission] = append(t.shown[submission], page)
	}
}

func (t *trail) pagesSeen(submission string) []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.shown[submission])
}
