// Package report writes a ledger's whole story as one HTML file. The page has
// no script and loads nothing, and html/template keeps all text as text.
package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"baton/cmd/baton/internal/story"
	"baton/ledger"
	"baton/schema"
)

//go:embed page.html
var source string

type page struct {
	Name        string
	From, To    time.Time
	Done, Total int
	Rejections  int
	Tokens      int
	Busy        time.Duration
	Lanes       []*lane
	Ticks       []tick
	Graph       graph
	Tasks       []*task
	Roles       []*cost
	Mail        []schema.Event
}

type cost struct {
	Name   string
	Time   time.Duration
	Tokens int
}

type task struct {
	*story.Story
	cost
	Anchor string
	Diff   []diffLine
}

type diffLine struct{ Class, Text string }

// Write writes the report on a ledger.
func Write(w io.Writer, l *ledger.Ledger) error {
	b, err := l.Board()
	if err != nil {
		return err
	}
	p := &page{Name: l.Name}
	byTask, byRef := map[string][]schema.Event{}, map[string]schema.Event{}
	var events []schema.Event
	for e, err := range l.Events(0) {
		if err != nil {
			return err
		} else if e.Seq > b.Seq {
			break
		}
		events, byTask[e.Task], byRef[schema.Ref(e.Seq)] = append(events, e), append(byTask[e.Task], e), e
		p.From, p.To, p.Tokens = cmp.Or(p.From, e.Time), e.Time, p.Tokens+e.Tokens
		switch e.Kind {
		case schema.Mail:
			p.Mail, byRef[e.Meta["id"]] = append(p.Mail, e), e
		case schema.Reject:
			p.Rejections++
		}
	}
	src := story.Source{Ledger: l, Board: b, Event: func(ref string) (schema.Event, bool) { e, ok := byRef[ref]; return e, ok }}
	tasks := map[string]*task{}
	for i, t := range b.Tasks {
		diff, _ := l.Object(schema.Find(t.Artifacts, schema.Diff).Hash) // not every task has one
		tasks[t.ID] = &task{story.Tell(src, t, byTask[t.ID]), cost{Tokens: t.Tokens}, fmt.Sprint("t", i), highlight(t.ID, string(diff))}
		p.Tasks = append(p.Tasks, tasks[t.ID])
		if !b.Group(t) && t.State != schema.Cancelled {
			p.Total++
			if t.State == schema.Completed {
				p.Done++
			}
		}
	}
	roles := map[string]*cost{}
	for role, tokens := range b.Costs {
		roles[role] = &cost{Name: role, Tokens: tokens}
	}
	for _, s := range p.layOut(events, tasks) {
		role := cmp.Or(s.role, "guest")
		roles[role] = cmp.Or(roles[role], &cost{Name: role})
		roles[role].Time += s.Took
		tasks[s.Task].Time += s.Took
		p.Busy += s.Took
	}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		p.Roles = append(p.Roles, roles[role])
	}
	p.Graph = draw(b, tasks)
	t, err := template.New("").Funcs(template.FuncMap{"clean": schema.Printable, "took": took, "share": func(part, whole int) int { return 100 * part / max(whole, 1) }}).Parse(source)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func took(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// highlight sorts a diff's lines, and joins neighbours of one kind to keep the page light.
func highlight(id, diff string) (blocks []diffLine) {
	const most = 400
	all := slices.Collect(strings.Lines(schema.Printable(diff)))
	for _, line := range all[:min(len(all), most)] {
		class := map[byte]string{'+': "add", '-': "del", '@': "hunk"}[line[0]]
		if strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "new file mode 100644") || strings.HasPrefix(line, "--- a/") || strings.HasPrefix(line, "+++ b/") || strings.HasSuffix(line, " /dev/null\n") && class != "" {
			continue
		} else if _, path, ok := strings.Cut(line, " b/"); ok && strings.HasPrefix(line, "diff --git ") {
			class, line = "file", path
		} else if len(line) > 2000 {
			line = strings.ToValidUTF8(line[:2000], "") + "…\n"
		}
		if n := len(blocks); n > 0 && blocks[n-1].Class == class {
			blocks[n-1].Text += line
		} else {
			blocks = append(blocks, diffLine{class, line})
		}
	}
	if len(all) > most {
		blocks = append(blocks, diffLine{"hunk", fmt.Sprintf("%d more lines: baton show %s --diff", len(all)-most, id)})
	}
	return blocks
}
