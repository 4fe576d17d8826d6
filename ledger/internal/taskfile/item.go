package taskfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"

	"baton/schema"
)

var statusKeys = []string{"state", "owner", "artifact", "issue", "reason", "baton"}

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
	boxAt       int
	parent      *Item
	phase       int
	ordered     bool
	parallel    bool
	node        ast.Node // while it is being parsed
}

// Status is baton's fields on a task.
type Status struct {
	State                           schema.State // as typed, if it is no state's name
	Owner, Artifact, Reason, Notice string
	Issues                          []string
}

// Done reports whether the item is shown as completed.
func (it *Item) Done() bool { return it.Mark == 'x' || it.State == schema.Completed }

// Foreign reports whether its box holds a mark that only another tool understands.
func (it *Item) Foreign() bool { return it.Mark != ' ' && it.Mark != 'x' && it.Mark != 'P' }

func isState(s schema.State) bool { return slices.Contains(slices.Collect(maps.Values(stateNames)), s) }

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
		case u.kind == field && u.value == "" && u.nested:
			listing = u.key
		case u.kind == field || u.kind == status:
			it.set(u.key, u.value)
		case listing != "":
			line := d.lines[u.from]
			it.set(listing, strings.TrimSpace(line[prefix(line):])+" "+d.join(u.from+1, u.to))
		default:
			it.Body += plain(d.inside(it, u.from, u.to))
		}
	}
	for _, it := range d.Items {
		it.ID, it.Body = cmp.Or(it.named, it.lead), strings.TrimSpace(it.Body)
	}
}

// inside returns some of an item's lines, without its indentation.
func (d *Doc) inside(it *Item, from, to int) (text string) {
	if from >= to {
		return ""
	}
	indent := indentOf(d.lines[it.Line-1])
	for line := range strings.Lines(d.source(unit{from: from, to: to})) {
		text += strings.TrimPrefix(line, indent)
	}
	return text
}

func (it *Item) set(key, raw string) {
	value := plain(strings.TrimSpace(raw))
	word := func() string { return strings.Join(words(value), " ") }
	if value == "" {
		return
	}
	switch key {
	case "id":
		it.named = strings.Join(words(value), "-")
	case "after":
		if !slices.Contains([]string{"none", "nothing", "n/a", "-", "—"}, strings.ToLower(word())) {
			it.After = append(it.After, words(value)...)
		}
	case "role":
		it.Role = strings.ToLower(word())
	case "for":
		it.For = strings.ToLower(word())
	case "priority":
		it.Priority = word()
	case "files":
		it.Files = append(it.Files, globs(raw)...)
	case "accept":
		it.Accept = append(it.Accept, value)
	case "check":
		if command := firstCode(raw); command != "" {
			it.Checks = append(it.Checks, command)
			if strings.HasSuffix(strings.ToLower(strings.TrimRight(raw, " .*_)")), "at landing") {
				it.Slow = append(it.Slow, command)
			}
		} else {
			it.Body += "- " + value + "\n"
		}
	case "exec":
		it.Exec = firstCode(raw)
	case "review":
		it.Review = append(it.Review, words(strings.ToLower(value))...)
	case "note":
		it.Notes = append(it.Notes, value)
	case "state":
		name := strings.Join(strings.FieldsFunc(strings.ToLower(narrow(value)), func(r rune) bool { return !unicode.IsLetter(r) }), "")
		it.State = cmp.Or(stateNames[name], schema.State(value))
	case "owner":
		it.Owner = word()
	case "artifact":
		it.Artifact = value
	case "issue":
		it.Issues = append(it.Issues, value)
	case "reason":
		it.Reason = value
	case "baton":
		it.Notice = value
	}
}

// Revise returns what old becomes if the item is taken as its new form, and
// the difference in words. Formatting is no difference, and nor is its Place.
func (it *Item) Revise(old schema.Spec) (schema.Spec, []string) {
	next := old
	next.Place = it.Place
	var changes []string
	one := func(key string, field *string, now string, same bool) {
		if !same {
			changes = append(changes, key+": "+cmp.Or(*field, "(none)")+" → "+cmp.Or(now, "(none)"))
			*field = now
		}
	}
	many := func(key string, field *[]string, now []string, same func(a, b string) bool) {
		if slices.EqualFunc(*field, now, same) {
			return
		}
		n := len(changes)
		for _, gone := range Without(*field, now, same) {
			changes = append(changes, "- "+key+": "+gone)
		}
		for _, added := range Without(now, *field, same) {
			changes = append(changes, "+ "+key+": "+added)
		}
		if n == len(changes) {
			changes = append(changes, key+": reordered")
		}
		*field = now
	}
	// A formatter may wrap a title into the body, or join the body to the title.
	// And a body that came from a flag or a model was written as one paragraph.
	now := it.Title + "\n" + it.Body
	if (old.Title != it.Title || old.Body != it.Body) && !sameText(old.Title+"\n"+old.Body, now) && !sameText(old.Title+"\n"+strings.Join(paragraph(old.Body), "\n"), now) {
		one("title", &next.Title, it.Title, sameText(old.Title, it.Title))
		one("text", &next.Body, it.Body, sameText(old.Body, it.Body))
	}
	exact := func(a, b string) bool { return a == b }
	many("after", &next.After, it.After, strings.EqualFold)
	one("role", &next.Role, it.Role, old.Role == it.Role)
	one("for", &next.For, it.For, old.For == it.For)
	one("priority", &next.Priority, it.Priority, strings.EqualFold(old.Priority, it.Priority))
	many("files", &next.Files, it.Files, exact)
	many("accept", &next.Accept, it.Accept, sameText)
	many("check", &next.Checks, it.Checks, exact)
	many("at landing", &next.Slow, it.Slow, exact)
	one("exec", &next.Exec, it.Exec, old.Exec == it.Exec)
	many("review", &next.Review, it.Review, exact)
	many("note", &next.Notes, it.Notes, sameText)
	return next, changes
}

// Without returns xs less one match for each of ys. With no way to match given,
// texts match whatever their formatting.
func Without(xs, ys []string, same func(a, b string) bool) []string {
	if same == nil {
		same = sameText
	}
	xs = slices.Clone(xs)
	for _, y := range ys {
		if i := slices.IndexFunc(xs, func(x string) bool { return same(x, y) }); i >= 0 {
			xs = slices.Delete(xs, i, i+1)
		}
	}
	return xs
}
