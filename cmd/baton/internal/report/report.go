// Package report writes a ledger's whole story as one HTML file. The page has
// no script and loads nothing, and html/template keeps all text as text.
package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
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
	Usage       schema.Usage
	Busy        time.Duration
	Lanes       map[string][]*span // by member
	Ticks       []tick
	Graph       graph
	Tasks       []*task
	Roles       map[string]*cost
	Mail        []schema.Event
}

type cost struct {
	Time   time.Duration
	Tokens int
}

type task struct {
	*story.Story
	cost
	Anchor string
	Diff   []diffBlock
}

// Write writes the report on a ledger.
func Write(w io.Writer, l *ledger.Ledger) error {
	p, err := newPage(l)
	if err != nil {
		return err
	}
	funcs := template.FuncMap{"clean": clean, "took": took, "share": share}
	t, err := template.New("").Funcs(funcs).Parse(source)
	if err != nil {
		return fmt.Errorf("parsing the report's template: %w", err)
	}
	return t.Execute(w, p)
}

// clean makes text printable and masks secrets. The journal stores a task's text unmasked, and a report is meant to be shared.
func clean(text string) string { return schema.Printable(schema.Mask(text)) }

func newPage(l *ledger.Ledger) (*page, error) {
	b, err := l.Board()
	if err != nil {
		return nil, err
	}
	events, err := eventsUpTo(l, b.Seq)
	if err != nil {
		return nil, err
	}
	p := &page{Name: l.Name, Usage: b.Usage, Lanes: map[string][]*span{}}
	p.countEvents(events)
	p.countTasks(b)

	p.Tasks = describeTasks(l, b, events)
	tasks := map[string]*task{}
	for _, t := range p.Tasks {
		tasks[t.Task] = t
	}

	timeline := newTimeline(events, tasks)
	p.Ticks = timeline.ticks(p.To.Sub(p.From))
	for _, s := range timeline.spans {
		p.Lanes[s.member] = append(p.Lanes[s.member], s)
		tasks[s.Task].Time += s.Took
		p.Busy += s.Took
	}
	p.Roles = costsByRole(b, timeline.spans)
	p.Graph = draw(b, tasks)
	return p, nil
}

// eventsUpTo stops at the board's last event, since a team may be adding more.
func eventsUpTo(l *ledger.Ledger, last int) ([]schema.Event, error) {
	var events []schema.Event
	for e, err := range l.Events(0) {
		if err != nil {
			return nil, err
		}
		if e.Seq > last {
			break
		}
		events = append(events, e)
	}
	return events, nil
}

func (p *page) countEvents(events []schema.Event) {
	for _, e := range events {
		p.From = cmp.Or(p.From, e.Time)
		p.To = e.Time
		p.Tokens += e.Tokens
		switch e.Kind {
		case schema.Mail:
			p.Mail = append(p.Mail, e)
		case schema.Reject:
			p.Rejections++
		}
	}
}

func (p *page) countTasks(b *schema.Board) {
	for _, t := range b.Tasks {
		if b.Group(t) || t.State == schema.Cancelled {
			continue
		}
		p.Total++
		if t.State == schema.Completed {
			p.Done++
		}
	}
}

// describeTasks returns each task, with its story and its change.
func describeTasks(l *ledger.Ledger, b *schema.Board, events []schema.Event) []*task {
	byTask := map[string][]schema.Event{}
	byRef := map[string]schema.Event{}
	for _, e := range events {
		byTask[e.Task] = append(byTask[e.Task], e)
		byRef[schema.Ref(e.Seq)] = e
		if e.Kind == schema.Mail {
			byRef[e.Meta[schema.MetaID]] = e
		}
	}
	find := func(ref string) (schema.Event, bool) {
		e, ok := byRef[ref]
		return e, ok
	}
	src := story.Source{Ledger: l, Board: b, Event: find}
	var tasks []*task
	for i, t := range b.Tasks {
		tasks = append(tasks, &task{
			Story:  story.Tell(src, t, byTask[t.ID]),
			cost:   cost{Tokens: t.Tokens},
			Anchor: fmt.Sprint("t", i),
			Diff:   diffOf(l, t),
		})
	}
	return tasks
}

// diffOf returns a task's change, or why that cannot be read.
func diffOf(l *ledger.Ledger, t *schema.Task) []diffBlock {
	diff, err := l.Text(t.Artifacts, schema.Diff)
	if err != nil { // a clone has only the changes that have landed
		return []diffBlock{{classHunk, "The change is not available here: baton show " + t.ID + " --diff says why."}}
	}
	return highlight(t.ID, diff)
}

// costsByRole returns each role's tokens and time, by name.
func costsByRole(b *schema.Board, spans []*span) map[string]*cost {
	roles := map[string]*cost{}
	for role, tokens := range b.Costs {
		roles[role] = &cost{Tokens: tokens}
	}
	for _, s := range spans {
		role := cmp.Or(s.role, "guest")
		if roles[role] == nil {
			roles[role] = &cost{}
		}
		roles[role].Time += s.Took
	}
	return roles
}

func took(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// share returns a part of a whole, in percent.
func share(part, whole int) int { return 100 * part / max(whole, 1) }
