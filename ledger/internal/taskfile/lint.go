package taskfile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"baton/schema"
)

var (
	headingTask = pattern(`^#+ +\**(?:\[.?\]|T\d+\b|(?:Task|TASK|任务|タスク) ?\d)`)
	tableTask   = pattern(`^\s*\|.*(?:\[[ xX]\]|\| *T\d+ *\|)`)
)

// Hidden returns the first line that looks like the task it, but is hidden from
// Markdown by accident, or nil.
func (d *Doc) Hidden(it *Item) *Problem {
	for _, p := range d.hidden() {
		if strings.Contains(gist(d.lines[p.Line-1]), gist(it.text)) {
			return &p
		}
	}
	return nil
}

func (d *Doc) hidden() (problems []Problem) {
	for _, u := range d.units {
		for i := u.from; i < u.to && u.kind != literal; i++ {
			line := d.lines[i]
			n := prefix(line)
			b := scanBox(line[n:])
			switch {
			case b.end == 0 || i == u.from && u.kind == head:
			case blank(line[n+b.end:]):
				problems = append(problems, Problem{i + 1, "this box has no title, so it is no task", "give it one"})
			case looksLikeTask(line):
				problems = append(problems, Problem{i + 1, "this looks like a task, but Markdown reads it as part of the block above", "put a blank line before it, and indent it no further than the text of the task above"})
			case b.mark == ' ' || b.mark == 'x':
				problems = append(problems, Problem{i + 1, "this box is not in a list, so it is no task", `put "- " before it`})
			}
		}
	}
	return problems
}

// Unlisted says so if the file keeps its tasks in a form that baton does not read.
func (d *Doc) Unlisted() *Problem {
	const fix = `write each task as a list item with a box: "- [ ] …"`
	first, count, what := 0, 0, ""
	for _, u := range d.units {
		for i := u.from; i < u.to && u.kind != literal && u.item == nil; i++ {
			form := ""
			if u.kind == heading && headingTask().MatchString(d.lines[i]) {
				form = "headings"
			} else if strings.Contains(d.lines[i], "|") && tableTask().MatchString(d.lines[i]) {
				form = "table rows"
			}
			if form != "" && count == 0 {
				first, what = i+1, form
			}
			if form != "" {
				count++
			}
		}
	}
	if count > len(d.Items) {
		return &Problem{first, "the tasks in this file are " + what + ", which baton does not read", fix}
	}
	if len(d.Items) > 0 {
		return nil
	}
	if hidden := d.hidden(); len(hidden) > 0 {
		return &hidden[0]
	}
	for _, u := range d.units {
		if _, _, item := scanPrefix(d.lines[u.from]); item && u.kind != literal {
			return &Problem{u.from + 1, "the bullets in this file have no boxes, so none is a task", fix}
		}
	}
	return nil
}

// Lint lists what is wrong with the file's text.
func (d *Doc) Lint() []Problem {
	problems := d.hidden()
	if p := d.Unlisted(); p != nil && !slices.Contains(problems, *p) {
		problems = append(problems, *p)
	}
	if i := slices.IndexFunc(d.lines, func(line string) bool { return strings.Contains(line, "\x1b") }); i >= 0 {
		problems = append(problems, Problem{i + 1, "this line holds a terminal's colour codes, which hide ids and keys", "remove them"})
	}
	seen := map[string]int{}
	for _, u := range d.units {
		report := func(fix, format string, args ...any) {
			problems = append(problems, Problem{u.from + 1, fmt.Sprintf(format, args...), fix})
		}
		switch {
		case u.kind == head && u.item.named == "" && u.item.lead != "":
			if line := seen[u.item.lead]; line > 0 {
				report("baton will give this one an id field of its own", "the id %s is used at line %d too", u.item.lead, line)
			}
			seen[u.item.lead] = u.from + 1
		case u.kind == prose && u.child:
			lintBullet(u, report)
		case u.kind == field || u.kind == status:
			lintField(u, report)
		}
	}
	return problems
}

type reporter func(fix, format string, args ...any)

func lintBullet(u unit, report reporter) {
	if u.key == "check" || u.key == "exec" {
		report("put the command between backticks", "this %s has no code span, so it is prose and will not run", u.key)
	} else if near := schema.Nearest(u.key, slices.Sorted(maps.Keys(keys))); len(u.key) > 3 && near != "" && (near[0] == u.key[0] || len(u.key) > 5) {
		report("did you mean "+near+"?", "%q is not a field, so it is read as text", u.key)
	}
}

func lintField(u unit, report reporter) {
	switch it := u.item; u.key {
	case "files":
		bare := false
		spans(u.value, func(text string, code bool) { bare = bare || !code && strings.ContainsAny(text, "*_") })
		if bare {
			report("put it between backticks", "a formatter may rewrite this bare glob")
		}
		for _, g := range globs(u.value) {
			if !doublestar.ValidatePattern(g) {
				report("close its brackets", "%q is not a valid glob", g)
			}
		}
	case "priority":
		if _, ok := schema.Rank(it.Priority); !ok {
			report("use high, normal, low, or P0 to P3", "%q is not a priority, so it counts as normal", it.Priority)
		}
	case "state":
		if !isState(it.State) {
			report("delete the line, or write blocked or cancelled", "%q is not a state", it.State)
		}
	case "review":
		for _, w := range words(u.value) {
			if n, err := strconv.Atoi(w); err == nil && (n < 1 || n > schema.MaxReviewers) {
				report(fmt.Sprintf("give a count from 1 to %d", schema.MaxReviewers), "a task cannot have %d reviewers", n)
			}
		}
	}
}

// LineOf returns the line of a task's field, or else of the task.
func (d *Doc) LineOf(it *Item, key string) int {
	i, _ := slices.BinarySearchFunc(d.units, it.Line, func(u unit, line int) int { return u.from - line })
	for ; i < len(d.units) && d.units[i].item == it; i++ {
		if u := d.units[i]; u.kind == field && u.key == key {
			return u.from + 1
		}
	}
	return it.Line
}

// Appended reports whether an item was written below the closing comment.
func (d *Doc) Appended(it *Item) bool { return d.stampLine >= 0 && it.Line > d.stampLine }

// Cut reports whether the file looks like the start of whole, and no more.
func (d *Doc) Cut(whole *Doc) bool {
	if d.stampLine >= 0 || len(d.lines) == 0 || len(whole.Items) == 0 {
		return len(d.lines) == 0
	}
	text, all := d.String(), whole.String()
	if rest, ok := strings.CutPrefix(all, text); ok {
		rest = strings.TrimSpace(rest)
		return rest != "" && !stampLine().MatchString(rest)
	}
	// An older version of it, cut in the middle of a line.
	return !strings.HasSuffix(text, "\n") && len(d.Items) < len(whole.Items) && slices.ContainsFunc(d.Items, func(it *Item) bool { return it.State != "" })
}

// String returns the file's text.
func (d *Doc) String() string { return strings.Join(d.lines, "") }
