package taskfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"baton/schema"
)

func (d *Doc) eol() string {
	if len(d.lines) > 0 && strings.HasSuffix(d.lines[0], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// edits are changes to a file, by line.
type edits struct {
	replace map[int]string
	before  map[int][]string
}

// Render returns the file as it should be for b: with ids, boxes, baton's
// fields, the tasks and notes that it lacks, and the closing comment.
func (d *Doc) Render(b *schema.Board) []byte {
	e := edits{map[int]string{}, map[int][]string{}}
	notices := b.Notices()
	shown := make(map[*schema.Task]bool, len(d.Items))
	d.eachItem(func(it *Item, units []unit) {
		t := b.Task(it.ID)
		if t == nil || shown[t] {
			return
		}
		shown[t] = true
		fields := d.label(e, it, markOf(b, t, it.Mark), t.Imported && sameText(t.Title, it.Title))
		for _, note := range Without(t.Notes, it.Notes, nil) {
			fields = append(fields, "note: "+inline(note))
		}
		d.splice(e, units, fields, statusOf(b, t, notices[t.ID]))
	})
	var tail []string
	for _, t := range b.Tasks {
		if (d.only == nil || d.only[t.ID]) && !shown[t] && !t.Archived {
			tail = append(tail, newTask(b, t, notices[t.ID])...)
		}
	}
	return d.write(e, tail, fmt.Sprintf("<!-- baton %d %.8s -->", b.Shown, b.ShownHash))
}

// Text returns the file with its ids written in, and no closing comment.
func (d *Doc) Text(b *schema.Board) []byte {
	e := edits{map[int]string{}, map[int][]string{}}
	d.eachItem(func(it *Item, units []unit) {
		t := b.Task(it.ID)
		fields := d.label(e, it, it.Mark, t == nil || t.Imported && sameText(t.Title, it.Title))
		d.splice(e, units, fields, it.Status)
	})
	return d.write(e, nil, "")
}

// eachItem calls f with each item and its units, the head first.
func (d *Doc) eachItem(f func(*Item, []unit)) {
	start := 0
	var later map[*Item][]unit // those that follow a task's children
	runs := make([][]unit, 0, len(d.Items))
	for i := range d.units {
		if i+1 < len(d.units) && d.units[i+1].item == d.units[i].item {
			continue
		}
		if run := d.units[start : i+1 : i+1]; run[0].kind == head {
			runs = append(runs, run)
		} else if run[0].item != nil {
			if later == nil {
				later = map[*Item][]unit{}
			}
			later[run[0].item] = append(later[run[0].item], run...)
		}
		start = i + 1
	}
	for _, run := range runs {
		f(run[0].item, append(run, later[run[0].item]...))
	}
}

// label sets an item's mark and id, and returns the field for an id that cannot open its text.
func (d *Doc) label(e edits, it *Item, mark rune, mayHide bool) (fields []string) {
	line, at := d.lines[it.Line-1], it.boxAt
	switch {
	case strings.EqualFold(it.ID, it.named), it.named == "" && strings.EqualFold(it.ID, it.lead):
	case mayHide && it.named+it.lead == "" && strings.HasPrefix(it.ID, unwritten):
	case it.named+it.lead == "" && schema.Number(it.ID) > 0:
		rest := line[at+it.box.end:]
		space := rest[:len(rest)-len(strings.TrimLeft(rest, " \t\u00a0\u3000"))]
		if space == "" {
			space, rest = " ", " "+rest
		}
		line = line[:at+it.box.end] + space + it.ID + " " + rest[len(space):]
	default:
		fields = []string{"id: " + it.ID}
	}
	if mark != it.Mark {
		line = line[:at+it.box.from] + string(mark) + line[at+it.box.to:]
	}
	if line != d.lines[it.Line-1] {
		e.replace[it.Line-1] = line
	}
	return fields
}

// markOf returns what t's box should hold, given what it does.
func markOf(b *schema.Board, t *schema.Task, mark rune) rune {
	state := b.State(t)
	switch {
	case b.Group(t) && (mark != 'x' && !stirred(b, t, worked) || mark == 'x' && t.Imported && !stirred(b, t, reopened)):
		return mark // as the person left it, even if it disagrees with the children
	case state == schema.Completed:
		return 'x'
	case mark == 'P', mark == '-' && state == schema.Cancelled, mark != 'x' && state == schema.Blocked && t.Imported:
		return mark
	}
	return ' '
}

// stirred reports whether something has happened to any task under a group.
func stirred(b *schema.Board, group *schema.Task, how func(*schema.Task) bool) bool {
	return slices.ContainsFunc(b.Children(group), func(c *schema.Task) bool { return how(c) || stirred(b, c, how) })
}

func worked(t *schema.Task) bool { return len(t.Authors) > 0 || !t.Imported && t.Reason != "" }

func reopened(t *schema.Task) bool { return t.State == schema.Pending && t.Reason != "" }

func statusOf(b *schema.Board, t *schema.Task, notice string) Status {
	const most = 500
	s := Status{Notice: schema.Line(notice, most)}
	if t.State == schema.Pending && t.Reason == "" && len(t.Issues) == 0 || t.State == schema.Completed && t.Imported || b.Group(t) {
		return s
	}
	s.State, s.Owner = t.State, t.Owner
	if t.State != schema.InProgress {
		s.Reason = schema.Line(t.Reason, most)
	}
	if t.State == schema.Review || t.State == schema.Completed {
		s.Artifact = describe(t)
	} else if t.State != schema.Cancelled {
		for _, issue := range t.Issues {
			s.Issues = append(s.Issues, schema.Line(issue, most))
		}
	}
	return s
}

// describe names a submission: a short hash and its first few paths.
func describe(t *schema.Task) string {
	hash := schema.Digest(t.Artifacts)
	if commit := schema.Find(t.Artifacts, schema.Commit).Hash; t.State == schema.Completed && t.Landing != "" {
		hash = t.Landing
	} else if commit != "" {
		hash = commit
	}
	var paths []string
	for _, a := range t.Artifacts {
		paths = append(paths, a.Paths...)
	}
	text := fmt.Sprintf("%.7s", hash)
	for i, path := range paths {
		if i == 3 {
			return fmt.Sprintf("%s and %d more", text, len(paths)-i)
		}
		text += " " + code(schema.Line(path, 200))
	}
	if len(paths) == 0 {
		text += " (a report)"
	}
	return text
}

func (s Status) fields() (out []string) {
	add := func(key, value string) {
		if value != "" {
			out = append(out, key+": "+value)
		}
	}
	add("state", string(s.State))
	add("owner", s.Owner)
	add("artifact", s.Artifact)
	for _, issue := range s.Issues {
		add("issue", inline(issue))
	}
	add("reason", inline(s.Reason))
	add("baton", inline(s.Notice))
	return out
}

// Equal reports whether two sets of fields differ in nothing but formatting.
func (s Status) Equal(other Status) bool {
	return s.State == other.State && s.Owner == other.Owner && sameText(s.Artifact, other.Artifact) && sameText(s.Reason, other.Reason) &&
		sameText(s.Notice, other.Notice) && slices.EqualFunc(s.Issues, other.Issues, sameText)
}

// splice adds fields under a task, and makes baton's fields there say want.
func (d *Doc) splice(e edits, units []unit, fields []string, want Status) {
	it := units[0].item
	rewrite := !it.Equal(want)
	if !rewrite && len(fields) == 0 {
		return
	}
	at, bullet := units[0].to, ""
	for i, u := range units[1:] {
		line := tidy(d.lines[u.from])
		if marks := strings.TrimRight(line[:prefix(line)], " \t"); u.child && bullet == "" && marks != "" {
			if bullet = marks + " "; !strings.ContainsAny(marks[len(marks)-1:], "-*+") {
				bullet = strings.TrimRight(marks, "0123456789.)") + "- "
			}
		}
		// A block that is indented further than it need be would fall under a field above it.
		deep := !u.child && units[i].to == at && width(line) > width(d.lines[it.Line-1]) && !strings.Contains(line, "<")
		if u.kind == field && !u.nested || deep && blank(strings.Join(d.lines[at:u.from], "")) {
			at = u.to
		}
		for k := u.from; u.kind == status && rewrite && k < u.to; k++ {
			e.replace[k] = ""
		}
	}
	if bullet == "" {
		bullet = d.childIndent(it) + "- "
	}
	if rewrite {
		fields = append(fields, want.fields()...)
	}
	for _, f := range fields {
		e.before[at] = append(e.before[at], bullet+f)
	}
	// Text that follows directly would run on from the last field.
	if at < len(d.lines) && len(fields) > 0 {
		next := d.lines[at]
		if n, _, item := scanPrefix(next); !item && !blank(next[n:]) && at != d.stampLine && !strings.HasPrefix(next, "## ") && !strings.HasPrefix(next, "### ") {
			e.before[at] = append(e.before[at], strings.TrimRight(bullet, "-*+ \t"))
		}
	}
}

// childIndent returns the indentation for a first field under it: that of its
// sub-tasks if it has any, lest they fall under the field.
func (d *Doc) childIndent(it *Item) string {
	i, _ := slices.BinarySearchFunc(d.Items, it.Line+1, func(o *Item, line int) int { return o.Line - line })
	if i < len(d.Items) && d.Items[i].parent == it {
		line := tidy(d.lines[d.Items[i].Line-1])
		return line[:len(line)-len(strings.TrimLeft(line, " \t>"))]
	}
	return indentOf(d.lines[it.Line-1])
}

// newTask writes a task that the file does not have yet.
func newTask(b *schema.Board, t *schema.Task, notice string) []string {
	opening := t.ID + " "
	var fields []string
	if id, _ := leadID(opening); id != t.ID {
		opening, fields = "", []string{"id: " + t.ID}
	}
	lines := []string{fmt.Sprintf("- [%c] %s%s", markOf(b, t, ' '), opening, inline(t.Title))}
	for _, line := range paragraph(t.Body) {
		lines = append(lines, "  "+line)
	}
	add := func(key string, write func(string) string, values ...string) {
		for _, v := range values {
			if v != "" {
				fields = append(fields, key+": "+write(v))
			}
		}
	}
	var files []string
	for _, f := range t.Files {
		files = append(files, code(f))
	}
	add("after", inline, strings.Join(t.After, ", "))
	add("role", inline, t.Role)
	add("for", inline, t.For)
	add("priority", inline, t.Priority)
	add("files", strings.TrimSpace, strings.Join(files, ", "))
	add("accept", inline, t.Accept...)
	add("check", func(command string) string {
		if slices.Contains(t.Slow, command) {
			return code(command) + " at landing"
		}
		return code(command)
	}, t.Checks...)
	add("exec", code, t.Exec)
	add("review", inline, strings.Join(t.Review, ", "))
	add("note", inline, t.Notes...)
	for _, f := range append(fields, statusOf(b, t, notice).fields()...) {
		lines = append(lines, "  - "+f)
	}
	return lines
}

// Fits reports whether a task can be written within the limit on a line.
func Fits(t *schema.Task) bool {
	return !slices.ContainsFunc(newTask(&schema.Board{}, t, ""), func(line string) bool { return len(line) > maxLine-2 })
}

// write applies edits, and ends the file with more lines and a comment.
func (d *Doc) write(e edits, tail []string, comment string) []byte {
	var out bytes.Buffer
	size := 80 * len(d.lines)
	for _, text := range d.passed {
		size += len(text)
	}
	out.Grow(size)
	eol := d.eol()
	add := func(lines ...string) {
		for _, line := range lines {
			if n := out.Len(); n > 0 && out.Bytes()[n-1] != '\n' {
				out.WriteString(eol)
			}
			out.WriteString(line + eol)
		}
	}
	end := 0
	if n := len(d.units); n > 0 {
		end = d.units[n-1].to
	}
	for i := 0; i <= len(d.lines); i++ {
		add(e.before[i]...)
		out.WriteString(d.passed[i])
		if i == end && len(tail) > 0 {
			if end > 0 && d.units[len(d.units)-1].item == nil {
				add("")
			}
			add(tail...)
		}
		if i == len(d.lines) || i == d.stampLine || i+1 == d.stampLine && blank(d.lines[i]) {
			continue
		}
		if line, ok := e.replace[i]; ok {
			out.WriteString(line)
		} else {
			out.WriteString(d.lines[i])
		}
	}
	if comment != "" {
		add("", comment)
	}
	return d.encoding.Encode(out.Bytes())
}
