package taskfile

// This file lets a write skip parsing the tasks that it does not change.

import (
	"slices"
	"strings"

	"baton/schema"
)

// taskOpening is how a task at the top level begins, in a file that baton wrote.
const taskOpening = "- ["

// Excerpt parses as little of a file that baton wrote as is needed for
// [Doc.Render] and [Doc.Context], given that only the tasks in ids have changed
// since. The result supports no other method. It returns nil if all must be parsed.
//
// It omits only whole list items, each between two others. Whether
// they are tasks or lie in a fence, the rest reads the same without them.
func (r Reading) Excerpt(raw []byte, ids map[string]bool) *Doc {
	source, encoding, problem := decode(raw)
	if problem != nil || r.HasSteps() {
		return nil
	}
	lines, omitted := skipUnchanged(source, ids)
	d, problem := r.parseLines(lines, encoding)
	if problem != nil || slices.ContainsFunc(d.units, func(u unit) bool { return u.criteria && omitted[u.from] != "" }) {
		return nil
	}
	d.omitted = omitted
	d.only = ids
	return d
}

// skipUnchanged returns the lines of source that must be parsed, and the text that is left out before each of them.
func skipUnchanged(source string, ids map[string]bool) (lines []string, omitted map[int]string) {
	omitted = map[int]string{}
	firstHTML := strings.IndexByte(source, '<') // no ">" before it can close anything
	kept := 0                                   // where the last block that was kept ends
	afterSkippable := false
	for at := 0; at < len(source); {
		length, skippable := block(source[at:], ids)
		end := at + length
		mayCloseHTML := end > firstHTML && strings.Contains(source[at:end], ">")
		skippable = skippable && !mayCloseHTML
		canOmit := skippable && afterSkippable && strings.HasPrefix(source[end:], taskOpening)
		if !canOmit {
			if kept < at {
				omitted[len(lines)] = source[kept:at]
			}
			lines = slices.AppendSeq(lines, strings.Lines(source[at:end]))
			kept = end
		}
		afterSkippable = skippable
		at = end
	}
	return lines, omitted
}

// Covers reports whether an excerpt will do for the tasks in ids.
func (d *Doc) Covers(ids map[string]bool) bool {
	for id := range ids {
		if !d.only[id] {
			return false
		}
	}
	return true
}

// block returns the end of the line that opens s and the indented ones after it.
// They are skippable if they are a task, name none of ids, hold no task that is known
// only by its title, and can close no fence.
func block(s string, ids map[string]bool) (end int, skippable bool) {
	skippable = strings.HasPrefix(s, taskOpening)
	for line := range strings.Lines(s) {
		first := end == 0
		if !first && line[0] != ' ' {
			break
		}
		skippable = skippable && skippableLine(line, first, ids)
		end += len(line)
	}
	return end, skippable && !strings.Contains(s[:end], implicitPrefix)
}

// skippableLine reports whether a line of a block is plain words, a bullet, or a task with an id that is not in ids.
func skippableLine(line string, first bool, ids map[string]bool) bool {
	if !first && !strings.HasPrefix(line, "  ") { // with less, it is no part of the task
		return false
	}
	n, _, item := scanPrefix(line)
	if !item {
		return n < len(line) && isLetter(line[n])
	}
	b := scanBox(line[n:])
	if !b.found() {
		return !first
	}
	id, _ := leadID(strings.TrimSpace(line[n+b.end:]))
	return id != "" && !ids[id]
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// Changed names the tasks that may look different in the file for b than they did for old.
func Changed(old, b *schema.Board) map[string]bool {
	ids := map[string]bool{}
	for _, t := range b.Tasks {
		if t.Marked && !t.Archived { // it may be known by its title, and then must not be taken for another
			ids[t.ID] = true
		}
	}
	if old.Seq == b.Seq {
		return ids
	}
	mark := func(b *schema.Board, t *schema.Task) { // a group's box follows from what is under it
		for ; t != nil; t = b.Task(t.Parent) {
			ids[t.ID] = true
		}
	}
	before, now := old.Notices(), b.Notices()
	for i, t := range b.Tasks {
		sameTask := i < len(old.Tasks) && old.Tasks[i] == t
		looksSame := sameTask && before[t.ID] == now[t.ID] && old.Optional == b.Optional
		if !looksSame {
			mark(b, t)
			mark(old, old.Task(t.ID))
		}
	}
	return ids
}
