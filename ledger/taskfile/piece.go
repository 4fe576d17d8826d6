package taskfile

import (
	"slices"
	"strconv"
	"strings"
)

// A piece is a unit with the blank lines above it, under a key that says what
// it is whatever its formatting.
type piece struct {
	key     string
	id      string // of its task
	kind    unitKind
	wording string // of a task's head, whose key stays the same when its words change
	lines   []string
	heading bool // its task is one
	gap     int  // how many of lines are the blank ones
}

// opens reports whether p is a task's head.
func (p piece) opens() bool { return p.kind == head }

// headContent stands in the key of a task's head, in place of its words.
const headContent = "head"

// pieceKey returns the key of the nth piece with some content in a task, from 1.
func pieceKey(id, content string, nth int) string {
	return id + "\x00" + content + "\x00" + strconv.Itoa(nth)
}

func (d *Doc) pieces() []piece {
	type place struct{ id, content string }
	seen := map[place]int{}
	out := make([]piece, 0, len(d.units))
	from := 0
	for _, u := range d.units {
		p := piece{kind: u.kind}
		p.lines, p.gap = d.linesOf(u, from)
		from = u.to
		if u.item != nil {
			p.id = u.item.ID
			p.heading = u.item.heading
		}
		if u.kind == head {
			_, text := leadID(u.item.text)
			p.wording = normalize(text + "\n" + d.source(u.from+1, u.to))
		}
		here := place{id: p.id, content: d.content(u)}
		seen[here]++
		p.key = pieceKey(here.id, here.content, seen[here])
		out = append(out, p)
	}
	return out
}

// linesOf returns the lines up to the end of a unit, and how many of them stand above it.
// The closing comment goes, and so does the blank line that set it off.
func (d *Doc) linesOf(u unit, from int) (lines []string, gap int) {
	lines = d.lines[from:u.to]
	gap = u.from - from
	stamp := d.stampLine - from
	if stamp < 0 || stamp >= len(lines) {
		return lines, gap
	}
	cutFrom, cutTo := stamp, stamp+1
	if stamp > 0 && blank(lines[stamp-1]) {
		cutFrom--
	}
	if stamp < gap {
		gap -= cutTo - cutFrom
	}
	return slices.Concat(lines[:cutFrom], lines[cutTo:]), gap
}

// content returns what tells a unit from the others in its task.
func (d *Doc) content(u unit) string {
	switch {
	case u.kind == head:
		return headContent
	case u.kind == condition: // a tick in one is the user's
		return normalize(d.source(u.from, u.to))
	case u.kind != field && u.kind != status:
		return normalize(u.withoutBox(d.source(u.from, u.to)))
	case u.key == keyFiles:
		return u.key + ":" + strings.Join(globs(u.value), " ")
	case holdsCommand(u.key):
		return u.key + ":" + normalize(u.value) + firstCode(u.value) // a command counts to the letter
	}
	return u.key + ":" + normalize(u.value)
}

func byKey(pieces []piece) map[string]piece {
	index := make(map[string]piece, len(pieces))
	for _, p := range pieces {
		index[p.key] = p
	}
	return index
}

// Same reports whether two files differ in nothing but formatting.
func (d *Doc) Same(other *Doc) bool {
	sameItem := func(a, b *Item) bool {
		return a.Mark == b.Mark && a.Optional == b.Optional && a.ordered == b.ordered && a.depth() == b.depth()
	}
	samePiece := func(a, b piece) bool { return a.key == b.key && a.wording == b.wording }
	return slices.EqualFunc(d.Items, other.Items, sameItem) && slices.EqualFunc(d.pieces(), other.pieces(), samePiece)
}
