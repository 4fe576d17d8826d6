package taskfile

import (
	"slices"
	"strconv"
	"strings"
)

// A piece is a unit with the blank lines above it, under a key that says what
// it is whatever its formatting.
type piece struct {
	key   string
	id    string // of its task
	kind  unitKind
	gist  string
	lines []string
	gap   int  // how many of lines are the blank ones
	opens bool // it is a task's head
}

func (d *Doc) pieces() []piece {
	out := make([]piece, 0, len(d.units))
	seen := map[string]int{}
	from := 0
	for _, u := range d.units {
		p := piece{kind: u.kind, opens: u.kind == head, lines: d.lines[from:u.to], gap: u.from - from}
		if at := d.stampLine - from; at >= 0 && at < len(p.lines) {
			// The comment goes, and so does the blank line that set it off.
			cut := at
			if at > 0 && blank(p.lines[at-1]) {
				cut--
			}
			if p.lines = slices.Concat(p.lines[:cut], p.lines[at+1:]); at < p.gap {
				p.gap -= at + 1 - cut
			}
		}
		from = u.to
		if u.item != nil {
			p.id = u.item.ID
		}
		switch u.kind {
		case head:
			_, text := leadID(u.item.text)
			p.key, p.gist = "head", gist(text+"\n"+d.source(unit{from: u.from + 1, to: u.to}))
		case field, status:
			p.key = u.key + ":" + gist(u.value)
			switch u.key {
			case "files":
				p.key = "files:" + strings.Join(globs(u.value), " ")
			case "check", "exec":
				p.key += firstCode(u.value) // to the letter
			}
		default:
			p.key = gist(d.source(u))
		}
		p.key = p.id + "\x00" + p.key
		seen[p.key]++
		p.key += "\x00" + strconv.Itoa(seen[p.key])
		out = append(out, p)
	}
	return out
}

// Same reports whether two files differ in nothing but formatting.
func (d *Doc) Same(other *Doc) bool {
	return slices.EqualFunc(d.Items, other.Items, func(a, b *Item) bool {
		return a.Mark == b.Mark && a.Optional == b.Optional && a.ordered == b.ordered && a.depth() == b.depth()
	}) &&
		slices.EqualFunc(d.pieces(), other.pieces(), func(a, b piece) bool { return a.key == b.key && a.gist == b.gist })
}

func (it *Item) depth() (n int) {
	for ; it.parent != nil; it = it.parent {
		n++
	}
	return n
}

func byKey(pieces []piece) map[string]piece {
	index := make(map[string]piece, len(pieces))
	for _, p := range pieces {
		index[p.key] = p
	}
	return index
}

// Merge returns theirs with the changes that lead from base to ours. A task
// that theirs lacks is put back if keep says so. baton's own fields are left
// for [Doc.Render] to set right.
func Merge(base, theirs, ours *Doc, keep func(id string) bool) (*Doc, *Problem) {
	saved := theirs.ByID()
	was := slices.DeleteFunc(base.pieces(), func(p piece) bool { return p.id != "" && saved[p.id] == nil && keep(p.id) })
	frame, other := theirs.pieces(), ours.pieces()
	personal := func(pieces []piece) []piece {
		return slices.DeleteFunc(pieces, func(p piece) bool { return p.kind == status })
	}
	theirsWins := true
	if !reordered(was, frame) && reordered(was, other) {
		frame, other, theirsWins = other, frame, false
	}
	other = personal(other)
	inBase, inOther := byKey(was), byKey(other)

	// A task that one side deleted stays if the other changed it.
	changed := map[string]bool{}
	for _, p := range frame {
		if old, ok := inBase[p.key]; p.kind != status && (!ok || old.gist != p.gist) {
			changed[p.id] = true
		}
	}
	present := map[string]bool{}
	for _, p := range other {
		present[p.id] = true
	}
	var merged []piece
	for _, p := range frame {
		old, known := inBase[p.key]
		now, stays := inOther[p.key]
		switch {
		case p.id != "" && !present[p.id]:
			if !changed[p.id] || !theirsWins && saved[p.id] == nil && inBase[p.id+"\x00head\x001"].opens {
				continue
			}
		case known && !stays && p.kind != status:
			continue
		case known && p.opens && now.gist != old.gist && (p.gist == old.gist || !theirsWins):
			p.lines = slices.Concat(p.lines[:p.gap], now.lines[now.gap:])
		}
		merged = append(merged, p)
	}
	return assemble(insert(merged, other, inBase), theirs)
}

// reordered reports whether the tasks that two files share stand in another order.
func reordered(from, to []piece) bool {
	shared := func(pieces, others []piece) (ids []string) {
		index := byKey(others)
		for _, p := range pieces {
			if p.opens && index[p.key].opens {
				ids = append(ids, p.id)
			}
		}
		return ids
	}
	return !slices.Equal(shared(from, to), shared(to, from))
}

// insert adds to merged the pieces of other that are new, each after what it follows there.
func insert(merged, other []piece, inBase map[string]piece) []piece {
	position, end := map[string]int{}, map[string]int{}
	for i, p := range merged {
		position[p.key], end[p.id] = i+1, i+1
	}
	added, fresh := map[int][]piece{}, map[string]bool{}
	at, within := 0, ""
	for _, p := range other {
		_, known := inBase[p.key]
		switch {
		case position[p.key] > 0:
			at, within = position[p.key], p.id
		case known: // deleted from merged
		case p.id == "" || p.opens || fresh[p.id]:
			if within != "" {
				at, within = end[within], "" // not into the middle of that task
			}
			fresh[p.id] = true
			added[at] = append(added[at], p)
		case end[p.id] > 0:
			if within != p.id {
				at, within = end[p.id], p.id
			}
			added[at] = append(added[at], p)
		}
	}
	out := added[0]
	for i, p := range merged {
		out = append(append(out, p), added[i+1]...)
	}
	return out
}

// assemble parses pieces as a file like model, and carries their ids over.
func assemble(pieces []piece, model *Doc) (*Doc, *Problem) {
	var lines []string
	ids := map[int]string{}
	eol := model.eol()
	for _, p := range pieces {
		if p.opens {
			ids[len(lines)+p.gap+1] = p.id
		}
		for _, line := range p.lines {
			if !strings.HasSuffix(line, "\n") {
				line += eol
			}
			lines = append(lines, line)
		}
	}
	if n := len(model.units); n > 0 && model.stampLine < model.units[n-1].to {
		lines = append(lines, model.lines[model.units[n-1].to:]...)
	} else if n > 0 {
		lines = append(lines, model.lines[model.units[n-1].to:max(model.units[n-1].to, model.stampLine-1)]...)
	}
	d, problem := parseLines(lines, model.encoding)
	if problem == nil {
		problem = d.Broken
	}
	if problem != nil {
		return nil, problem
	}
	// A line that has become a task by its new neighbours has no id yet.
	for _, it := range d.Items {
		if it.ID = ids[it.Line]; it.ID == "" {
			return nil, &Problem{it.Line, "this save cannot be merged with what was written meanwhile", "reload the file, and edit it again"}
		}
	}
	return d, nil
}
