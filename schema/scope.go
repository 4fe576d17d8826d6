package schema

// This file keeps the run of a goal or a flow to the tasks that it adds.

import "slices"

// noTask is the id of no task. It opens [Board.Only] in such a run, since an empty list stands for all tasks.
const noTask = ""

// LimitToOwnTasks makes the run one of a goal or a flow, which starts with no tasks.
func (b *Board) LimitToOwnTasks() { b.Only = []string{noTask} }

// adopt adds a task to such a run, if the goal or the flow acts on it, or it was added during one of their tasks.
func (b *Board) adopt(e *Event) {
	if len(b.Only) == 0 || b.Only[0] != noTask || e.Task == "" {
		return
	}
	origin := e.Meta[MetaOrigin]
	byRun := e.Actor == Human && slices.Contains(e.Causes, Ref(b.Started))
	byOwnTask := e.Kind == Add && origin != "" && slices.Contains(b.Only, origin)
	if (byRun || byOwnTask) && !slices.Contains(b.Only, e.Task) {
		b.Only = append(slices.Clip(b.Only), e.Task)
		b.Reindex()
	}
}
