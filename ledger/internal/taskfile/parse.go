// Package taskfile reads and rewrites tasks.md as a person's document.
//
// goldmark finds the blocks, and everything else is done on the original
// lines: a line that baton has no reason to change comes back byte for byte.
// Nothing here does I/O.
package taskfile

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"baton/ledger/disk"
	"baton/schema"
)

// The limits on a file.
const (
	MaxSize  = 16 << 20
	maxLine  = 64 << 10
	maxDepth = 32
)

// Problem is something wrong at a line, and how to fix it.
type Problem struct {
	Line      int
	What, Fix string
}

// Stamp is the closing comment: the event that the file shows.
type Stamp struct {
	Seq  int
	Hash string // its first eight digits
}

// Doc is a parsed file.
type Doc struct {
	Items  []*Item
	Stamp  Stamp
	Broken *Problem // why it is not safe to act on, if it is not

	encoding  disk.Encoding
	lines     []string // with their endings
	units     []unit
	stampLine int // or -1
	waves     map[string]int

	// In an [Excerpt]: the text that was passed over before a line, and the tasks that it is for.
	passed map[int]string
	only   map[string]bool
}

type unitKind int

const (
	prose unitKind = iota
	heading
	literal // a closed fence or comment: whatever is in it is meant to be hidden
	head    // a task's first paragraph
	field   // one of the person's
	status  // one of baton's
)

// A unit is a block of lines that is kept, dropped or moved whole.
type unit struct {
	from, to int // lines; the blank ones after it belong to no unit
	kind     unitKind
	item     *Item // the task that it lies in
	key      string
	value    string
	child    bool // it opens a list item directly under its task
	nested   bool // and that item has more in it
}

// Parse reads a file. A problem means that it cannot be read at all.
func Parse(raw []byte) (*Doc, *Problem) {
	if len(raw) > MaxSize {
		return nil, &Problem{1, "the file is larger than the limit of 16 MiB", "delete finished tasks, or split it"}
	}
	source, encoding, problem := decode(raw)
	if problem != nil {
		return nil, problem
	}
	return parseLines(slices.Collect(strings.Lines(source)), encoding)
}

func decode(raw []byte) (string, disk.Encoding, *Problem) {
	text, encoding, finding := disk.Decode(raw)
	if finding != nil {
		return "", encoding, &Problem{Line: finding.Line, What: finding.What, Fix: finding.Fix}
	}
	return text, encoding, nil
}

func parseLines(lines []string, encoding disk.Encoding) (*Doc, *Problem) {
	d := &Doc{encoding: encoding, lines: lines, stampLine: -1}
	d.units = make([]unit, 0, len(lines))
	p := walker{Doc: d}
	if problem := p.shadow(); problem != nil {
		return nil, problem
	}
	blocks := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	p.walk(blocks.Parse(text.NewReader(p.source)), nil, 0)
	if p.tooDeep != nil {
		return nil, p.tooDeep
	}
	p.closeUnits()
	d.readItems()
	return d, nil
}

// walker cuts a file into units.
type walker struct {
	*Doc
	source  []byte // the file as goldmark should see it, line for line
	starts  []int  // of each line in source
	section string // the priority that the headings give
	phase   int    // how many headings have gone by
	legend  bool   // the list that comes next explains marks
	tooDeep *Problem
}

func deep(line int) *Problem {
	return &Problem{line + 1, "lists are nested past the limit of 32", "flatten them"}
}

// shadow builds the source: marks typed loosely are tidied, and front matter,
// Obsidian's comments and baton's own comment are blanked.
func (p *walker) shadow() *Problem {
	size, hidden, conflict := 0, 0, -1
	for i, line := range p.lines {
		if size += len(line) + 1; len(line) > maxLine {
			return &Problem{i + 1, "this line is longer than the limit of 64 KiB", "break it up, or move it to a file of its own"}
		}
		if strings.HasPrefix(line, "<!-- baton ") && stampLine().MatchString(line) {
			p.stampLine = i
		} else if strings.HasPrefix(line, "<<<<<<< ") {
			conflict = i
		} else if conflict >= 0 && p.Broken == nil && strings.HasPrefix(line, ">>>>>>> ") {
			p.Broken = &Problem{conflict + 1, "the file has conflict marks", "resolve the conflict; either side's states will do"}
		}
	}
	p.source, p.starts = make([]byte, 0, size), make([]int, len(p.lines))
	for i, line := range p.lines {
		if n, depth, item := scanPrefix(line); depth > maxDepth || item && n > 8*maxDepth {
			return deep(i)
		}
		p.starts[i] = len(p.source)
		if fence := strings.TrimSpace(line); i >= hidden && (fence == "%%" || fence == "---" && i == 0) {
			n := slices.IndexFunc(p.lines[i+1:], func(l string) bool { return strings.TrimSpace(l) == fence })
			if n >= 0 && (fence == "%%" || !slices.ContainsFunc(p.lines[:n+1], looksLikeTask)) {
				hidden = i + n + 2
				p.units = append(p.units, unit{from: i, kind: literal})
			}
		}
		if i < hidden || i == p.stampLine {
			line = "\n"
		}
		p.source = append(p.source, tidy(line)...)
	}
	return nil
}

func (p *walker) lineAt(offset int) int { return max(0, sort.SearchInts(p.starts, offset+1)-1) }

// span returns the lines that a block's text takes up.
func (p *walker) span(n ast.Node) (from, to int) {
	lines := n.Lines()
	if lines.Len() == 0 {
		from = p.lineAt(n.Pos())
		return from, from + 1
	}
	return p.lineAt(lines.At(0).Start), p.lineAt(lines.At(lines.Len()-1).Start) + 1
}

func (p *walker) walk(parent ast.Node, in *Item, depth int) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.List:
			p.list(n, in, depth+1)
		case *ast.Blockquote:
			p.walk(n, in, depth)
		default:
			p.leaf(n, in)
		}
	}
}

func (p *walker) leaf(n ast.Node, in *Item) {
	from, to := p.span(n)
	u := unit{from: from, item: in}
	switch n := n.(type) {
	case *ast.Heading:
		if in == nil {
			u.kind, u.value = heading, strconv.Itoa(n.Level)
			p.heading(p.lines[from], n.Level)
		}
	case *ast.FencedCodeBlock:
		if n.Lines().Len() > 0 {
			u.from--
		}
		u.kind = p.fence(u.from, to)
	case *ast.HTMLBlock:
		if n.HTMLBlockType == ast.HTMLBlockType2 && (n.HasClosure() || strings.Contains(p.lines[to-1], "-->")) {
			u.kind = literal
		} else if n.HTMLBlockType < ast.HTMLBlockType6 && !n.HasClosure() && (n.HTMLBlockType == ast.HTMLBlockType2 || !htmlEnd().MatchString(p.lines[to-1])) {
			p.unclosed(from, "HTML block or comment")
		}
	}
	if in == nil {
		p.legend = to == from+1 && len(p.lines[from]) < 48 && legend().MatchString(p.lines[from])
	}
	p.units = append(p.units, u)
}

func (p *walker) heading(line string, level int) {
	p.phase++
	title := strings.TrimSpace(strings.TrimLeft(line, "# "))
	if word, _, _ := strings.Cut(title, " "); len(word) >= 2 && word[0] == 'P' && word[1] >= '0' && word[1] <= '3' && strings.Trim(word[2:], ":") == "" {
		p.section = word[:2]
	} else if level <= 2 {
		p.section = ""
	}
}

// fence looks at a fenced block, whose content ends before line to.
func (p *walker) fence(from, to int) unitKind {
	if to == p.stampLine || to >= len(p.lines) || strings.Trim(p.lines[to], " \t>\r\n") == "" || strings.Trim(p.lines[to], "`~ \t>\r\n") != "" {
		p.unclosed(from, "code fence")
		return prose
	}
	if p.stampLine > from && p.stampLine < to {
		p.stampLine = -1 // an example of one
	}
	p.readWaves(p.lines[from+1 : to])
	return literal
}

func (p *walker) unclosed(from int, what string) {
	if p.Broken == nil {
		p.Broken = &Problem{from + 1, fmt.Sprintf("this %s is never closed, and hides what follows", what), "close it"}
	}
}

func (p *walker) list(list *ast.List, in *Item, depth int) {
	explains := p.legend && in == nil
	p.legend = false
	for n := list.FirstChild(); n != nil && p.tooDeep == nil; n = n.NextSibling() {
		first := n.FirstChild()
		if depth > maxDepth {
			p.tooDeep = deep(p.lineAt(n.Pos()))
			return
		}
		at := p.lineAt(n.Pos())
		if _, _, item := scanPrefix(p.lines[at]); !item && at > 0 { // after a tab, the position is too far on
			at--
		}
		if blank(p.lines[at][prefix(p.lines[at]):]) || first == nil { // its mark stands alone
			p.units = append(p.units, unit{from: at, item: in})
			p.walk(n, in, depth)
			continue
		}
		if k := first.Kind(); k != ast.KindParagraph && k != ast.KindTextBlock && k != ast.KindHeading || first.Lines().Len() == 0 {
			p.walk(n, in, depth)
			continue
		}
		from, to := p.span(first)
		direct := in != nil && list.Parent() == in.node
		n.RemoveChild(n, first)
		if it := p.task(from, to, in, explains); it != nil {
			it.node, it.ordered = n, list.IsOrdered()
			p.walk(n, it, depth)
			it.node = nil
			continue
		}
		p.bullet(from, to, in, direct, n.HasChildren())
		p.walk(n, in, depth)
	}
}

// task opens a task at a list item's first paragraph, if it is one.
func (p *walker) task(from, to int, parent *Item, explains bool) *Item {
	line := p.lines[from]
	n, _, item := scanPrefix(line)
	b := scanBox(line[n:])
	title := strings.TrimSpace(line[n+b.end:])
	if !item || b.end == 0 || title == "" {
		return nil
	}
	if id, _ := leadID(title); (explains || b.mark == 'P') && id == "" {
		p.units = append(p.units, unit{from: from, kind: literal, item: parent})
		return nil
	}
	it := &Item{Line: from + 1, Mark: b.mark, box: b, boxAt: n, parent: parent, phase: p.phase, text: title}
	it.Optional, it.Section = b.optional, p.section
	p.Items = append(p.Items, it)
	p.units = append(p.units, unit{from: from, to: to, kind: head, item: it})
	return it
}

// bullet adds a list item's first paragraph, which may be a field.
func (p *walker) bullet(from, to int, in *Item, direct, nested bool) {
	if len(p.units) > 0 && p.units[len(p.units)-1].from == from {
		return // a legend's
	}
	u := unit{from: from, item: in, child: direct, nested: nested}
	line := p.lines[from]
	key, value := "", ""
	if direct {
		key, value = splitField(line[prefix(line):])
	}
	if u.key = keys[key]; u.key == "" || (u.key == "check" || u.key == "exec") && firstCode(p.join(from, to)) == "" && !nested {
		u.key = key
		p.units = append(p.units, u)
		return
	}
	// A line that is not indented to the field's text is no part of it.
	end := from + 1
	for ; end < to && width(p.lines[end]) >= width(line); end++ {
		value += " " + p.join(end, end+1)
	}
	u.kind, u.value = field, strings.TrimSpace(value)
	if slices.Contains(statusKeys, u.key) {
		u.kind = status
	}
	u.nested = nested || end < to
	p.units = append(p.units, u)
	if end < to {
		p.units = append(p.units, unit{from: end, item: in})
	}
}

// join returns lines as one, without what opens them.
func (d *Doc) join(from, to int) string {
	parts := make([]string, 0, to-from)
	for _, line := range d.lines[from:to] {
		parts = append(parts, strings.TrimSpace(strings.TrimLeft(line, " \t>")))
	}
	return strings.Join(parts, " ")
}

// closeUnits makes each unit run up to the next, less the blank lines between.
func (p *walker) closeUnits() {
	if p.stampLine >= 0 {
		m := stampLine().FindStringSubmatch(p.lines[p.stampLine])
		p.Stamp.Seq, _ = strconv.Atoi(m[1])
		p.Stamp.Hash = m[2]
	}
	if byLine := func(a, b unit) int { return a.from - b.from }; !slices.IsSortedFunc(p.units, byLine) {
		slices.SortStableFunc(p.units, byLine)
	}
	p.units = slices.CompactFunc(p.units, func(a, b unit) bool { return a.from == b.from && a.kind != head && b.kind != head })
	end := len(p.lines)
	for i := len(p.units) - 1; i >= 0; i-- {
		u := &p.units[i]
		for u.to = end; u.to > u.from+1 && (u.to-1 == p.stampLine || strings.Trim(p.lines[u.to-1], " \t>\r\n") == ""); {
			u.to--
		}
		end = u.from
	}
}

// source returns a unit's text.
func (d *Doc) source(u unit) string {
	var s strings.Builder
	for i := u.from; i < u.to; i++ {
		if i > u.from {
			for line := range strings.Lines(d.passed[i]) {
				s.WriteString(strings.TrimRight(line, "\r\n") + "\n")
			}
		}
		if i != d.stampLine {
			s.WriteString(strings.TrimRight(d.lines[i], "\r\n") + "\n")
		}
	}
	return s.String()
}

// Context returns the prose at the head of the file and in the section of a task.
func (d *Doc) Context(id string) string {
	var top, section strings.Builder
	headings, tasks, found := 0, 0, false
	for _, u := range d.units {
		switch {
		case u.kind == heading && found:
			return strings.TrimSpace(top.String() + section.String())
		case u.kind == heading:
			section.Reset()
			headings++
			if u.value != "1" {
				headings++
			}
		case u.kind == head:
			tasks, found = tasks+1, found || u.item.ID == id
		}
		if u.item == nil && tasks == 0 && headings <= 1 {
			top.WriteString(d.source(u))
		} else if u.item == nil {
			section.WriteString(d.source(u))
		}
	}
	return strings.TrimSpace(top.String() + section.String())
}

// stateNames maps each way to write a state to the state.
var stateNames = map[string]schema.State{
	"pending": schema.Pending, "todo": schema.Pending, "open": schema.Pending, "inprogress": schema.InProgress,
	"doing": schema.InProgress, "review": schema.Review, "inreview": schema.Review, "rejected": schema.Rejected,
	"blocked": schema.Blocked, "completed": schema.Completed, "complete": schema.Completed, "done": schema.Completed,
	"cancelled": schema.Cancelled, "canceled": schema.Cancelled,
}
