package taskfile

import (
	"cmp"
	"strings"

	"github.com/yuin/goldmark/ast"

	"baton/schema"
)

// Item is a task as the file has it.
type Item struct {
	ID string // as written, until it is identified; "" if it has none
	schema.Spec
	Status
	Line int
	Mark rune // ' ', 'x', or another tool's

	lead, named string // the id that opens its text, and the one in a field
	text        string // its first line, after the box
	box         box
	boxAt       int      // the offset of the box in its line
	parent      *Item    // the task that it is nested in
	phase       int      // how many headings stand above it
	ordered     bool     // its list is numbered
	parallel    bool     // it is marked [P]
	node        ast.Node // while it is being parsed
}

// Done reports whether the item is shown as completed.
func (it *Item) Done() bool { return it.Mark == markDone || it.State == schema.Completed }

// Foreign reports whether its box holds a mark that only another tool understands.
func (it *Item) Foreign() bool { return !plainMark(it.Mark) && it.Mark != markParallel }

// depth returns how many tasks it is nested in.
func (it *Item) depth() int {
	n := 0
	for above := it.parent; above != nil; above = above.parent {
		n++
	}
	return n
}

// readItems fills each item from its units.
func (d *Doc) readItems() {
	listing := "" // the field whose values are the bullets under it
	for i := range d.units {
		u := &d.units[i]
		it := u.item
		if it == nil || u.child || u.kind == head {
			listing = ""
		}
		switch {
		case it == nil:
		case u.kind == head:
			it.readHead(d.inside(it, u.from+1, u.to))
		case u.opensListing():
			listing = u.key
		case u.kind == field:
			it.setField(u.key, u.value)
		case u.kind == status:
			it.setStatus(u.key, u.value)
		case listing != "":
			firstLine := strings.TrimSpace(afterPrefix(d.lines[u.from]))
			it.setField(listing, firstLine+" "+d.join(u.from+1, u.to))
		default:
			it.Body += plain(d.inside(it, u.from, u.to))
		}
	}
	for _, it := range d.Items {
		it.ID = cmp.Or(it.named, it.lead)
		it.Body = strings.TrimSpace(it.Body)
	}
}

// opensListing reports whether u is a field whose values stand under it.
func (u *unit) opensListing() bool { return u.kind == field && u.value == "" && u.nested }

// inside returns some of an item's lines, without its indentation.
func (d *Doc) inside(it *Item, from, to int) string {
	if from >= to {
		return ""
	}
	indent := indentOf(d.lines[it.Line-1])
	var text strings.Builder
	for line := range strings.Lines(d.source(from, to)) {
		text.WriteString(strings.TrimPrefix(line, indent))
	}
	return text.String()
}
