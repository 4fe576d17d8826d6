package taskfile

// This file deals with the boxes that are steps of a task.

import (
	"slices"
	"strings"

	"baton/schema"
)

// A stepBox is the box of a step, at an offset into a line.
type stepBox struct {
	index, at int
	box       box
}

func (s stepBox) ticked() bool { return s.box.mark == markDone }

// Steps returns how many steps the item has.
func (it *Item) Steps() int { return len(it.steps) }

// stepsAreTicked reports whether an item that has no box of its own shows by its steps that it is done.
func (it *Item) stepsAreTicked() bool {
	isOpen := func(s stepBox) bool { return !s.ticked() }
	return !it.box.found() && len(it.steps) > 0 && !slices.ContainsFunc(it.steps, isOpen)
}

// canShowDone reports whether an item has boxes to tick, or says already that it is done.
func (it *Item) canShowDone() bool { return it.box.found() || len(it.steps) > 0 || it.Mark == markDone }

// readMark gives a heading that has no box the mark that its steps, its title or a line on its status stand for.
func (d *Doc) readMark(it *Item, units []unit) {
	notBegun := len(it.steps) > 0 && !slices.ContainsFunc(it.steps, stepBox.ticked)
	if it.box.found() || notBegun {
		return
	}
	if it.stepsAreTicked() || d.hasDoneStatus(units) || saysDone(it.text) {
		it.Mark = markDone
	}
}

// hasDoneStatus reports whether a section's first line such as "**Status:** …" says that it is done.
// One after a fence may be part of something quoted.
func (d *Doc) hasDoneStatus(units []unit) bool {
	for _, u := range units {
		if u.kind == literal {
			break
		}
		for _, line := range d.lines[u.from:u.to] {
			if key, value := splitField(afterPrefix(line)); key == "status" {
				verdict, _, _ := strings.Cut(value, "(")
				return readState(verdict) == schema.Completed || verdict == "✅"
			}
		}
	}
	return false
}

// withoutBox returns the text of a step without its box, so that a tick is no change to it.
func (u *unit) withoutBox(text string) string {
	if u.kind != step && u.kind != condition {
		return text
	}
	return strings.Replace(text, u.value, "", 1)
}

// markSteps makes an item's steps follow its mark, when that changes. Until then they are the user's to tick.
func (d *Doc) markSteps(e edits, it *Item, t *schema.Task, mark rune) {
	wasDone := it.Mark == markDone
	switch {
	case wasDone == (mark == markDone):
	case !wasDone:
		d.setSteps(e, it.steps, markDone)
	case reopened(t) && (it.box.found() || it.stepsAreTicked()):
		d.setSteps(e, it.steps, markOpen)
	case it.stepsAreTicked(): // only review completes a task
		d.setSteps(e, it.steps[len(it.steps)-1:], markOpen)
	}
}

func (d *Doc) setSteps(e edits, steps []stepBox, mark rune) {
	for _, s := range steps {
		if s.box.mark != mark {
			e.replace[s.index] = s.box.set(d.lines[s.index], s.at, mark)
		}
	}
}
