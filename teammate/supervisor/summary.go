package supervisor

import (
	"baton/schema"
	"baton/teammate/status"
	"baton/teammate/tasks"
)

// Summary is how a run ended.
type Summary struct {
	Landed     []*schema.Task `json:"landed"`
	Unchanged  []*schema.Task `json:"unchanged,omitempty"` // they were to change code, and the user accepted that they did not
	Needs      []status.Need  `json:"needs"`
	Unfinished int            `json:"unfinished"`
	Tokens     int            `json:"tokens"`
	Usage      schema.Usage   `json:"usage"`
	Limits     []string       `json:"limits,omitempty"` // those that were reached, and still matter
	Result     string         `json:"result,omitempty"` // of its goal or flow
}

// A runLog follows a run's events, passes them on, and sums them up.
type runLog struct {
	service *tasks.Service
	onEvent func(schema.Event) // may be nil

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
func (l *runLog) catchUp(b *schema.Board) {
	if l.last >= b.Seq {
		return
	}
	for e, err := range l.service.Ledger.Events(l.last) {
		if err != nil {
			return // the next read of the board reports the error
		}
		l.last = e.Seq
		l.note(e)
		if l.onEvent != nil {
			l.onEvent(e)
		}
	}
}

func (l *runLog) note(e schema.Event) {
	switch e.Kind {
	case schema.Land:
		if t, err := l.service.Ledger.Task(e.Task); err == nil {
			l.landed = append(l.landed, t)
		}
	case schema.Limit:
		l.limits = append(l.limits, limitHit{task: e.Task, text: e.Text})
	case schema.Block:
		for i := range l.limits {
			if l.limits[i].task == e.Task {
				l.limits[i].stated = true
			}
		}
	}
}

// unstated returns the first limit that no task states, or "".
func (l *runLog) unstated() string {
	for _, hit := range l.limits {
		if !hit.stated {
			return hit.text
		}
	}
	return ""
}

func (l *runLog) summary(b *schema.Board) Summary {
	s := Summary{
		Landed: []*schema.Task{},
		Needs:  status.Needs(b),
		Tokens: b.Spent,
		Usage:  b.RunUsage,
	}
	for _, t := range l.landed {
		if t.HeldFor(schema.HoldNoChange) {
			s.Unchanged = append(s.Unchanged, t)
		} else {
			s.Landed = append(s.Landed, t)
		}
	}
	for _, hit := range l.limits {
		if resolved := hit.stated && b.Task(hit.task).State.Ended(); !resolved {
			s.Limits = append(s.Limits, hit.text)
		}
	}
	return s
}
