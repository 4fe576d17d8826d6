package taskfile

import (
	"slices"
	"strings"
)

// Merge returns theirs with the changes that lead from base to ours. A task
// that theirs lacks is put back if keep says so. baton's own fields are left
// for [Doc.Render] to correct. Theirs is the user's save, ours is the text that baton has,
// and base is what the save began as.
func Merge(base, theirs, ours *Doc, keep func(id string) bool) (*Doc, *Problem) {
	saved := theirs.ByID()
	// A task that is to be put back is left out of base, so that it counts as one that ours has added.
	was := slices.DeleteFunc(base.pieces(), func(p piece) bool { return p.id != "" && saved[p.id] == nil && keep(p.id) })

	// One side is the frame, which gives the order. That is theirs, unless only ours has moved tasks.
	frame, other := theirs.pieces(), ours.pieces()
	oursIsFrame := !reordered(was, frame) && reordered(was, other)
	if oursIsFrame {
		frame, other = other, frame
	}
	other = slices.DeleteFunc(other, func(p piece) bool { return p.kind == status })

	m := merger{
		oursIsFrame: oursIsFrame,
		saved:       saved,
		inBase:      byKey(was),
		inOther:     byKey(other),
	}
	merged := m.revise(frame)
	merged = m.insert(merged, other)
	d, problem := assemble(merged, theirs)
	if problem != nil || d.reading.ignoresHeadings() {
		return d, problem
	}
	if apart := separateLostTasks(merged, d.ByID()); len(apart) > len(merged) {
		return assemble(apart, theirs)
	}
	return d, nil
}

// separateLostTasks puts a heading before each run of tasks that their new place has turned into steps or conditions.
func separateLostTasks(pieces []piece, found map[string]*Item) (apart []piece) {
	inRun := false
	for _, p := range pieces {
		lost := p.id != "" && found[p.id] == nil
		if lost && p.opens() && (!inRun || p.heading) {
			apart = append(apart, piece{lines: []string{"", "## " + moreTasks, ""}})
		}
		inRun = lost && !p.heading
		apart = append(apart, p)
	}
	return apart
}

// reordered reports whether the tasks that two files share stand in another order.
func reordered(from, to []piece) bool {
	shared := func(pieces, others []piece) (ids []string) {
		index := byKey(others)
		for _, p := range pieces {
			if p.opens() && index[p.key].opens() {
				ids = append(ids, p.id)
			}
		}
		return ids
	}
	return !slices.Equal(shared(from, to), shared(to, from))
}

// hasTask reports whether some pieces, by key, hold a task.
func hasTask(pieces map[string]piece, id string) bool {
	return pieces[pieceKey(id, headContent, 1)].opens()
}

// merger carries one side's changes into the other side, which is the frame.
type merger struct {
	oursIsFrame     bool
	saved           map[string]*Item // the tasks in theirs
	inBase, inOther map[string]piece // by key
}

// revise returns the frame without what the other side deleted, and with the heads that it reworded.
func (m *merger) revise(frame []piece) []piece {
	changed := m.changedTasks(frame)
	var merged []piece
	for _, p := range frame {
		old, known := m.inBase[p.key]
		now, stays := m.inOther[p.key]
		switch {
		case p.id != "" && !hasTask(m.inOther, p.id):
			// A task that one side deleted stays if the other changed it, unless the user deleted it.
			deletedByUser := hasTask(m.inBase, p.id) && m.saved[p.id] == nil
			if !changed[p.id] || deletedByUser {
				continue
			}
		case !known: // the frame added it
		case !stays && p.kind != status:
			continue
		case p.opens() && m.otherHeadWins(old, p, now):
			p.lines = slices.Concat(p.lines[:p.gap], now.lines[now.gap:])
		}
		merged = append(merged, p)
	}
	return merged
}

// changedTasks names the tasks in which the frame has added or reworded something, apart from baton's fields.
func (m *merger) changedTasks(frame []piece) map[string]bool {
	changed := map[string]bool{}
	for _, p := range frame {
		old, known := m.inBase[p.key]
		if p.kind != status && (!known || old.wording != p.wording) {
			changed[p.id] = true
		}
	}
	return changed
}

// otherHeadWins reports whether to take the other side's words for a task's head. If both changed them, theirs win.
func (m *merger) otherHeadWins(base, frame, other piece) bool {
	if other.wording == base.wording {
		return false
	}
	return frame.wording == base.wording || m.oursIsFrame
}

// insert adds to merged the pieces of other that are new, each after what it follows there.
func (m *merger) insert(merged, other []piece) []piece {
	// A position is the number of merged pieces that stand before it.
	afterPiece := map[string]int{} // by key
	afterTask := map[string]int{}  // by id
	for i, p := range merged {
		afterPiece[p.key] = i + 1
		afterTask[p.id] = i + 1
	}
	added := map[int][]piece{} // by position
	newTasks := map[string]bool{}
	at := 0
	within := "" // the task that at lies in
	for _, p := range other {
		_, known := m.inBase[p.key]
		switch {
		case afterPiece[p.key] > 0: // both sides have it
			at = afterPiece[p.key]
			within = p.id
		case known: // deleted from merged
		case p.id == "" || p.opens() || newTasks[p.id]: // prose, or a new task
			if within != "" {
				at = afterTask[within] // not into the middle of that task
				within = ""
			}
			newTasks[p.id] = true
			added[at] = append(added[at], p)
		case afterTask[p.id] > 0: // a new part of a task that both sides have
			if within != p.id {
				at = afterTask[p.id]
				within = p.id
			}
			added[at] = append(added[at], p)
		}
	}
	out := added[0]
	for i, p := range merged {
		out = append(out, p)
		out = append(out, added[i+1]...)
	}
	return out
}

// assemble parses pieces as a file like model, and carries their ids over.
func assemble(pieces []piece, model *Doc) (*Doc, *Problem) {
	var lines []string
	ids := map[int]string{} // by the line of each head
	eol := model.eol()
	for _, p := range pieces {
		if p.opens() {
			ids[len(lines)+p.gap+1] = p.id
		}
		for _, line := range p.lines {
			if !strings.HasSuffix(line, "\n") {
				line += eol
			}
			lines = append(lines, line)
		}
	}
	lines = append(lines, model.trailingLines()...)
	d, problem := model.reading.parseLines(lines, model.encoding)
	if problem != nil {
		return nil, problem
	}
	if d.Broken != nil {
		return nil, d.Broken
	}
	for _, it := range d.Items {
		it.ID = ids[it.Line]
		if it.ID == "" { // the line has become a task by its new neighbours
			const what = "this save cannot be merged with what was written meanwhile"
			return nil, &Problem{Line: it.Line, What: what, Fix: "reload the file, and edit it again"}
		}
	}
	return d, nil
}

// trailingLines returns the blank lines after the last unit, short of the closing comment and the one that sets it off.
func (d *Doc) trailingLines() []string {
	if len(d.units) == 0 {
		return nil
	}
	end, _ := d.end()
	if d.stampLine < end {
		return d.lines[end:]
	}
	return d.lines[end:max(end, d.stampLine-1)]
}
