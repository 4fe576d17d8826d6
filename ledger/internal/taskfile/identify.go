package taskfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"baton/schema"
)

// A task that was ticked before baton came, and has no id, is not given one in
// the file. It is known by its title, under an id with this prefix.
const unwritten = "done-"

// Bind gives the items of a file that baton wrote their ids on b.
func (d *Doc) Bind(b *schema.Board) *Doc {
	var byTitle map[string][]string
	for _, it := range d.Items {
		if t := b.Task(it.ID); t != nil {
			it.ID = t.ID
		}
		if it.ID != "" {
			continue
		}
		if byTitle == nil {
			byTitle = d.unwrittenIDs(b)
		}
		if title := gist(it.Title); len(byTitle[title]) > 0 {
			it.ID, byTitle[title] = byTitle[title][0], byTitle[title][1:]
		}
	}
	return d
}

func (d *Doc) unwrittenIDs(b *schema.Board) map[string][]string {
	written, byTitle := d.ByID(), map[string][]string{}
	for _, t := range b.Tasks {
		if strings.HasPrefix(t.ID, unwritten) && !t.Archived && written[t.ID] == nil {
			byTitle[gist(t.Title)] = append(byTitle[gist(t.Title)], t.ID)
		}
	}
	return byTitle
}

// ByID indexes the items that have an id.
func (d *Doc) ByID() map[string]*Item {
	index := make(map[string]*Item, len(d.Items))
	for _, it := range d.Items {
		if it.ID != "" {
			index[it.ID] = it
		}
	}
	return index
}

// Labels lists the items' ids, one a line.
func (d *Doc) Labels() []byte {
	var ids []byte
	for _, it := range d.Items {
		ids = append(append(ids, it.ID...), '\n')
	}
	return ids
}

// Label gives the items the ids that [Doc.Labels] listed.
func (d *Doc) Label(labels []byte) *Doc {
	for i, id := range strings.Split(string(labels), "\n") {
		if i < len(d.Items) {
			d.Items[i].ID = id
		}
	}
	return d
}

// Identify decides which task each item of a person's save is. Its buffer began
// as base, so it may lack the ids that ours, the present text, has gained.
// Unless base is sure, an id alone does not make an item a task that has been
// worked on: the file may be a new plan that uses the same ids.
func (d *Doc) Identify(base, ours *Doc, b *schema.Board, sure bool) {
	m := matcher{used: map[string]bool{}, written: map[*Item]string{}, next: b.MaxID}
	for _, it := range d.Items {
		m.written[it], m.next = it.ID, max(m.next, schema.Number(it.ID))
		it.ID = ""
	}
	id := func(it *Item) string { return strings.ToUpper(it.named + " " + it.lead) }
	title := func(it *Item) string { return gist(it.Title) }
	both := func(it *Item) string { return id(it) + " " + title(it) }
	hasID := func(it *Item) bool { return m.written[it] != "" }
	noID := func(it *Item) bool { return !hasID(it) }

	m.pair(d, base, func(*Item) bool { return true }, func(it *Item) string { return id(it) + " " + it.Title })
	m.pair(d, base, hasID, both)
	renamable := func(it *Item) bool {
		t := b.Task(m.written[it])
		return sure || t == nil || len(t.Authors) == 0 && !t.State.Ended() || alike(t.Title, it.Title, 5)
	}
	m.pair(d, base, func(it *Item) bool { return hasID(it) && renamable(it) }, id)
	inBase := base.ByID()
	for _, it := range d.Items {
		// An id that was given out since base, to something else, is not this task's.
		if t := b.Task(m.written[it]); it.ID == "" && t != nil && (inBase[t.ID] != nil && renamable(it) || alike(t.Title, it.Title, 5)) {
			m.take(it, t.ID)
		}
	}
	m.pair(d, base, noID, title)
	m.pair(d, ours, noID, title)
	m.pair(d, ours, hasID, func(it *Item) string { return it.lead + " " + title(it) })
	m.reworded(d, base, noID)
	m.archived(d, b, noID)

	for _, it := range d.Items {
		if id := m.written[it]; it.ID == "" && id != "" && b.Task(id) == nil {
			m.take(it, id)
		}
	}
	for i, it := range d.Items {
		if it.ID == "" && b.SavedAt == 0 && noID(it) && it.Mark == 'x' {
			m.take(it, unwritten+strconv.Itoa(i+1))
		}
		for it.ID == "" {
			m.next++
			m.take(it, "T"+strconv.Itoa(m.next))
		}
	}
}

type matcher struct {
	used    map[string]bool
	written map[*Item]string
	next    int
}

func (m *matcher) free(id string) bool { return id != "" && !m.used[strings.ToUpper(id)] }

func (m *matcher) take(it *Item, id string) {
	if m.free(id) {
		it.ID, m.used[strings.ToUpper(id)] = id, true
	}
}

// pair matches items of d with those of other that have the same key, in order.
func (m *matcher) pair(d, other *Doc, eligible func(*Item) bool, key func(*Item) string) {
	var ids map[string][]string
	for _, it := range d.Items {
		if it.ID != "" || !eligible(it) {
			continue
		}
		if ids == nil {
			ids = map[string][]string{}
			for _, o := range other.Items {
				if m.free(o.ID) {
					ids[key(o)] = append(ids[key(o)], o.ID)
				}
			}
		}
		if k := key(it); len(ids[k]) > 0 {
			m.take(it, ids[k][0])
			ids[k] = ids[k][1:]
		}
	}
}

// reworded matches an item with one of base that stood in its place and reads alike.
func (m *matcher) reworded(d, base *Doc, eligible func(*Item) bool) {
	position := map[string]int{}
	for i, o := range base.Items {
		position[o.ID] = i + 1
	}
	at := 0
	for _, it := range d.Items {
		for i := at; it.ID == "" && eligible(it) && i < min(at+8, len(base.Items)) && m.free(base.Items[i].ID); i++ {
			if alike(base.Items[i].Title, it.Title, 2) {
				m.take(it, base.Items[i].ID)
			}
		}
		if p := position[it.ID]; p > 0 {
			at = p
		}
	}
}

// archived matches an item with a deleted task of the same title, as after an
// undo in a buffer that never saw the task's id.
func (m *matcher) archived(d *Doc, b *schema.Board, eligible func(*Item) bool) {
	gone := &Doc{}
	for _, t := range slices.Backward(b.Tasks) {
		if t.Archived && (t.State != schema.Completed || strings.HasPrefix(t.ID, unwritten)) {
			gone.Items = append(gone.Items, &Item{ID: t.ID, Spec: t.Spec})
		}
	}
	m.pair(d, gone, eligible, func(it *Item) string { return gist(it.Title) })
}

// alike reports whether one title extends the other, or differs from it in at most one letter in n.
func alike(a, b string, n int) bool {
	a, b = strings.ToLower(gist(a)), strings.ToLower(gist(b))
	a, b = a[:min(len(a), 200)], b[:min(len(b), 200)]
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) || n*levenshtein.ComputeDistance(a, b) <= max(len(a), len(b))
}

// Adopt returns the file with a new task's own "owner:", "issue:" and the like
// turned into notes. They are the person's words, and baton is about to write
// those fields itself.
func (d *Doc) Adopt(b *schema.Board, stamped bool) *Doc {
	var lines []string
	for _, u := range d.units {
		if u.kind != status || u.key == "baton" || b.Task(u.item.ID) != nil {
			continue
		}
		state := u.item.State
		parked := u.key == "reason" && (state == schema.Blocked || state == schema.Cancelled)
		if isState(state) && (stamped || parked || u.key == "state") {
			continue
		}
		if lines == nil {
			lines = slices.Clone(d.lines)
		}
		n := prefix(lines[u.from])
		lines[u.from] = lines[u.from][:n] + "note: " + lines[u.from][n:]
	}
	if lines == nil {
		return d
	}
	if adopted, problem := parseLines(lines, d.encoding); problem == nil {
		return adopted.Label(d.Labels())
	}
	return d
}
