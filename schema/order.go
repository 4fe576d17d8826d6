package schema

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// After lists the ids that t names as its dependencies, and those it inherits.
func (b *Board) After(t *Task) []string {
	ids := t.After
	for a := b.parent(t); a != nil; a = b.parent(a) {
		ids = append(slices.Clip(ids), a.After...)
	}
	return ids
}

// passed reports whether implied order goes on without t.
func (b *Board) passed(t *Task) bool {
	if b.Group(t) {
		return !slices.ContainsFunc(b.Children(t), func(c *Task) bool { return !b.passed(c) })
	}
	return t.State.Ended() || b.LeftOut(t) || t.State == Blocked && t.Imported
}

// earlier returns the first step that implied order makes t wait for, or nil.
func (b *Board) earlier(t *Task) *Task {
	if b.Order == "any" {
		return nil
	}
	if t.Wave > 0 && len(t.After) == 0 && b.Order != "file" {
		for _, u := range b.Tasks[b.open:] {
			if u.Wave > 0 && u.Wave < t.Wave && !b.passed(u) {
				return u
			}
		}
		return nil
	}
	for a := t; a != nil && len(a.After) == 0; a = b.parent(a) {
		if !a.Numbered && b.Order != "file" {
			continue
		}
		for _, u := range b.Tasks[b.open:max(b.open, b.position(a.ID))] {
			step := u.Parent == a.Parent && (u.Numbered || b.Order == "file")
			if step && (u.Step == "" || u.Step != a.Step) && !b.passed(u) {
				return u
			}
		}
	}
	return nil
}

// blockers yields the tasks that must end before t can start.
func (b *Board) blockers(t *Task) iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, id := range b.After(t) {
			if u := b.Task(id); u != nil && b.State(u) != Completed && !yield(u) {
				return
			}
		}
		for _, c := range b.Children(t) {
			if !b.passed(c) && !yield(c) {
				return
			}
		}
		if u := b.earlier(t); u != nil && !b.Group(t) {
			yield(u)
		}
	}
}

// Waits says why an unclaimed task cannot start yet, or "" if it can.
func (b *Board) Waits(t *Task) string {
	if why := b.stuck(t); why != "" {
		return why
	}
	for u := range b.blockers(t) {
		return "waits for " + u.ID
	}
	if len(t.Files) > 0 {
		for _, id := range slices.Sorted(maps.Keys(b.active)) {
			if id != t.ID && overlap(t.Files, b.Task(id).Files) {
				return "waits for " + id + ", which changes the same files"
			}
		}
	}
	return ""
}

// stuck says why t can never start as it is written, cycles aside.
func (b *Board) stuck(t *Task) string {
	for _, id := range b.After(t) {
		switch u := b.Task(id); {
		case u == nil:
			return fmt.Sprintf("waits for %s, which is no task: correct its after", id)
		case b.State(u) == Cancelled:
			return fmt.Sprintf("waits for %s, which is cancelled: reopen that, or take it out of after", u.ID)
		}
	}
	return ""
}

// Ready reports whether t could be claimed now, by a fitting member.
func (b *Board) Ready(t *Task) bool {
	return (t.State == Pending || t.State == Rejected) && t.Taken == "" && !t.Archived && !b.Group(t) && !b.LeftOut(t) && b.Waits(t) == ""
}

// Queue lists the tasks that m could claim, for work or for review, in the
// order that they should be taken.
func (b *Board) Queue(m Member, review bool) []*Task {
	if review {
		return b.ranked(func(t *Task) bool { return t.State == Review && t.Owner == "" && b.wanted(t, m) })
	}
	return b.ranked(func(t *Task) bool { return b.Ready(t) && b.Fits(t, m) })
}

// Startable lists the ready tasks, in the order that they should be taken.
func (b *Board) Startable() []*Task { return b.ranked(b.Ready) }

// ranked lists open tasks by priority, those begun before those not, then as in the file.
func (b *Board) ranked(keep func(*Task) bool) []*Task {
	var classes [2 * ranks][]*Task
	for _, t := range b.Tasks[b.open:] {
		if keep(t) {
			class := 2*b.rank(t) + 1 - min(1, len(t.Authors))
			classes[class] = append(classes[class], t)
		}
	}
	return slices.Concat(classes[:]...)
}

// Fits reports whether m is somebody who may work on t.
func (b *Board) Fits(t *Task, m Member) bool {
	if name := cmp.Or(t.For, t.Taken); name != "" {
		return strings.EqualFold(name, m.Name)
	}
	return m.plays(b.RoleOf(t))
}

// Cycles maps each task that waits for itself to the path by which it does.
func (b *Board) Cycles() map[string]string {
	if !b.tangled {
		return nil
	}
	cycles := map[string]string{}
	depth := map[*Task]int{} // position on the path from 1, or -1 once left
	var path []string
	var visit func(t *Task)
	visit = func(t *Task) {
		if d := depth[t]; d > 0 {
			loop := Line(strings.Join(path[d-1:], " → ")+" → "+t.ID, 300)
			for _, id := range path[d-1:] {
				cycles[id] = loop
			}
		} else if d == 0 && !b.State(t).Ended() {
			path = append(path, t.ID)
			depth[t] = len(path)
			for u := range b.blockers(t) {
				visit(u)
			}
			path, depth[t] = path[:len(path)-1], -1
		}
	}
	for _, t := range b.Tasks[b.open:] {
		if len(t.After) > 0 { // implied order alone cannot loop
			visit(t)
		}
	}
	return cycles
}

// Notices maps each task that needs the person's attention to what to say.
func (b *Board) Notices() map[string]string {
	notices := map[string]string{}
	cycles := b.Cycles()
	for _, t := range b.Tasks {
		var text string
		switch {
		case t.Archived:
		case t.Notice != "":
			text = t.Notice
		case t.Awaiting != "":
			text = "approved, and awaiting merge of the branch " + t.Awaiting
		case cycles[t.ID] != "":
			text = "waits for itself: " + cycles[t.ID] + ". Take one of these out of after"
		case t.State == Pending || t.State == Rejected:
			text = b.stuck(t)
		case t.State == Review && slices.Contains(b.Missing(t), Human):
			text = "waits for your approval: tick its box, or add an issue to reject it"
		}
		if b.Stopped && !t.Archived && t.State == Blocked && !t.Imported && text == "" {
			text = "waits for you: add a note to answer it"
		}
		if b.Stopped && text != "" && !t.State.Ended() {
			text += ". The team has stopped; baton run starts it again"
		}
		if text != "" {
			notices[t.ID] = text
		}
	}
	return notices
}

// Match reports whether a path is, or lies under, one of the globs.
func Match(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(g string) bool {
		g = strings.Trim(strings.TrimPrefix(g, "./"), "/")
		return g == path || doublestar.MatchUnvalidated(g, path) || doublestar.MatchUnvalidated(g+"/**", path)
	})
}

// overlap reports whether two sets of globs may match the same file. Between
// two patterns it errs towards yes.
func overlap(xs, ys []string) bool {
	const meta = "*?[]{}"
	for _, x := range xs {
		for _, y := range ys {
			x, y := strings.TrimPrefix(x, "./"), strings.TrimPrefix(y, "./")
			if Match([]string{x}, y) || Match([]string{y}, x) {
				return true
			}
			i, j := strings.IndexAny(x, meta), strings.IndexAny(y, meta)
			if i < 0 || j < 0 {
				continue
			}
			xend, yend := x[strings.LastIndexAny(x, meta)+1:], y[strings.LastIndexAny(y, meta)+1:]
			if (strings.HasPrefix(x[:i], y[:j]) || strings.HasPrefix(y[:j], x[:i])) &&
				(strings.HasSuffix(xend, yend) || strings.HasSuffix(yend, xend)) {
				return true
			}
		}
	}
	return false
}
