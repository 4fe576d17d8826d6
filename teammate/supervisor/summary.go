package supervisor

import (
	"slices"

	"baton/schema"
	"baton/teammate/status"
	"baton/teammate/tasks"
)

// Summary is how a run ended.
type Summary struct {
	Landed     []*schema.Task `json:"landed"`
	Unchanged  []*schema.Task `json:"unchanged,omitempty"` // they were to change code, and the person accepted that they did not
	Needs      []status.Need  `json:"needs"`
	Unfinished int            `json:"unfinished"`
	Tokens     int            `json:"tokens"`
	Usage      schema.Usage   `json:"usage"`
	Limits     []string       `json:"limits,omitempty"` // those that were reached, and not gone round
	Result     string         `json:"result,omitempty"` // of its goal or flow
}

// A runLog follows a run's events, passes them on, and sums them up.
type runLog struct {
	service *tasks.Service
	tell    func(schema.Event) // may be nil

	last   int // the latest event that it has read
	landed []*schema.Task
	limits []limitHit
}

// A limitHit is a limit that was reached in the run.
type limitHit struct {
	task, text string
	stated     bool // its task was blocked for it, and so says it in the file
}

// catchUp reads the events up to b's.
func (c *runLog) catchUp(b *schema.Board) {
	if c.last >= b.Seq {
		return
	}
	for e, err := range c.service.Ledger.Events(c.last) {
		if err != nil {
			return // the next read of the board tells of it
		}
		c.last = e.Seq
		c.note(e)
		if c.tell != nil {
			c.tell(e)
		}
	}
}

func (c *runLog) note(e schema.Event) {
	switch e.Kind {
	case schema.Land:
		if t, err := c.service.Ledger.Task(e.Task); err == nil {
			c.landed = append(c.landed, t)
		}
	case schema.Limit:
		c.limits = append(c.limits, limitHit{task: e.Task, text: e.Text})
	case schema.Block:
		for i := range c.limits {
			if c.limits[i].task == e.Task {
				c.limits[i].stated = true
			}
		}
	}
}

// standing lists the limits that still matter. One that blocked a task which has since ended was gone round.
func (c *runLog) standing(b *schema.Board) []limitHit {
	return slices.DeleteFunc(slices.Clone(c.limits), func(hit limitHit) bool {
		return hit.stated && b.Task(hit.task).State.Ended()
	})
}

// unstated returns the first limit that no task states, or "".
func (c *runLog) unstated() string {
	for _, hit := range c.limits {
		if !hit.stated {
			return hit.text
		}
	}
	return ""
}

func (c *runLog) summary(b *schema.Board) Summary {
	s := Summary{
		Landed: []*schema.Task{},
		Needs:  status.Needs(b),
		Tokens: b.Spent,
		Usage:  b.RunUsage,
	}
	for _, t := range c.landed {
		if t.HeldFor(schema.HoldNoChange) {
			s.Unchanged = append(s.Unchanged, t)
		} else {
			s.Landed = append(s.Landed, t)
		}
	}
	for _, hit := range c.standing(b) {
		s.Limits = append(s.Limits, hit.text)
	}
	return s
}
