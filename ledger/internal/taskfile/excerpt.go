package taskfile

// This file spares a write the parse of the tasks that it does not change.

import (
	"strings"

	"baton/schema"
)

// Excerpt parses as little of a file that baton wrote as is needed for
// [Doc.Render] and [Doc.Context], given that only the tasks in ids have changed
// since. It is good for nothing else.
//
// What it passes over are whole list items, each between two others. Whether
// they are tasks or lie in a fence, the rest reads the same without them.
func Excerpt(raw []byte, ids map[string]bool) (*Doc, *Problem) {
	source, encoding, problem := decode(raw)
	if problem != nil {
		return nil, problem
	}
	var lines []string
	passed := map[int]string{}
	html := strings.IndexByte(source, '<') // no ">" before it can close anything
	for at, from, afterDull := 0, 0, false; at < len(source); {
		end, dull := block(source[at:], ids)
		end += at
		dull = dull && (end <= html || !strings.Contains(source[at:end], ">"))
		if !dull || !afterDull || !strings.HasPrefix(source[end:], "- [") {
			if from < at {
				passed[len(lines)] = source[from:at]
			}
			for line := range strings.Lines(source[at:end]) {
				lines = append(lines, line)
			}
			from = end
		}
		at, afterDull = end, dull
	}
	d, problem := parseLines(lines, encoding)
	if problem == nil {
		d.passed, d.only = passed, ids
	}
	return d, problem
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
// They are dull if they are a task, name none of ids, hold no task that is known
// only by its title, and can close no fence.
func block(s string, ids map[string]bool) (end int, dull bool) {
	dull = strings.HasPrefix(s, "- [")
	for line := range strings.Lines(s) {
		if end > 0 && line[0] != ' ' {
			break
		}
		dull = dull && (end == 0 || strings.HasPrefix(line, "  ")) // with less, it is no part of the task
		if n, _, item := scanPrefix(line); item && (end == 0 || scanBox(line[n:]).end > 0) {
			b := scanBox(line[n:])
			id, _ := leadID(strings.TrimSpace(line[n+b.end:]))
			dull = dull && b.end > 0 && id != "" && !ids[id]
		} else if !item {
			dull = dull && n < len(line) && line[n]|0x20 >= 'a' && line[n]|0x20 <= 'z'
		}
		end += len(line)
	}
	return end, dull && !strings.Contains(s[:end], unwritten)
}

// Changed names the tasks that may look different in the file for b than they did for old.
func Changed(old, b *schema.Board) map[string]bool {
	ids := map[string]bool{}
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
		if i >= len(old.Tasks) || old.Tasks[i] != t || before[t.ID] != now[t.ID] || old.Optional != b.Optional {
			mark(b, t)
			mark(old, old.Task(t.ID))
		}
	}
	return ids
}
