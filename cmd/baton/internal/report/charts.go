package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"baton/schema"
)

type lane struct {
	Name  string
	Spans []*span
}

// A span is a member's hold on a task. Left and Width are percentages.
type span struct {
	Task, Anchor string
	Class        string // work or review, and how it ended
	Left, Width  float64
	Took         time.Duration

	role     string
	from, to time.Duration
	began    time.Time
}

type tick struct {
	Left  float64
	Label string
}

// layOut builds the timeline, and returns its spans. A long time in which nobody
// holds a task is shortened, so that runs which are days apart share one picture.
func (p *page) layOut(events []schema.Event, tasks map[string]*task) (all []*span) {
	lanes, open := map[string]*lane{}, map[string]*span{}
	var now time.Duration
	var last time.Time
	var times []time.Duration
	for _, e := range events {
		if gap := max(0, e.Time.Sub(last)); len(open) > 0 {
			now += gap
		} else if len(all) > 0 {
			now += min(gap, now/50)
		}
		last, times = e.Time, append(times, now)
		if s := open[e.Task]; s != nil && e.To != "" && e.Kind != schema.Landing {
			s.to, s.Took, s.Class = now, e.Time.Sub(s.began), s.Class+" "+string(e.Kind)
			delete(open, e.Task)
		}
		if e.Kind == schema.Claim || e.Kind == schema.Handoff {
			name, class := cmp.Or(e.Member, e.Actor), map[bool]string{true: "judge", false: "work"}[e.To == schema.Review]
			if lanes[name] == nil {
				lanes[name] = &lane{Name: name}
				p.Lanes = append(p.Lanes, lanes[name])
			}
			open[e.Task] = &span{Task: e.Task, Anchor: tasks[e.Task].Anchor, Class: class, role: e.Role, from: now, began: e.Time}
			all, lanes[name].Spans = append(all, open[e.Task]), append(lanes[name].Spans, open[e.Task])
		}
	}
	for _, s := range open {
		s.to, s.Took = now, last.Sub(s.began)
	}
	percent := func(d time.Duration) float64 { return float64(10000*d/max(now, 1)) / 100 }
	for _, s := range all {
		s.Left, s.Width = percent(s.from), percent(s.to-s.from)
	}
	layout := time.TimeOnly
	if p.To.Sub(p.From) > 24*time.Hour {
		layout = "Jan 2 15:04"
	}
	for n := time.Duration(0); n < 5 && now > 0; n++ {
		i, _ := slices.BinarySearch(times, max(1, now*n/5))
		p.Ticks = append(p.Ticks, tick{percent(now * n / 5), events[i].Time.Add(now*n/5 - times[i]).Format(layout)})
	}
	slices.SortFunc(p.Lanes, func(a, b *lane) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

type graph struct {
	Width, Height int
	Nodes         []node
	Edges         []string
}

type node struct {
	*task
	X, Y  int
	Label string
}

// draw lays the tasks out in columns, each to the right of what it comes after.
// Those that have nothing to do with any other fill rows below.
func draw(b *schema.Board, tasks map[string]*task) (g graph) {
	const width, height, across, down, perRow = 200, 30, 240, 40, 4
	before, linked := map[*schema.Task][]*schema.Task{}, map[*schema.Task]bool{}
	step := map[string]*schema.Task{} // the latest numbered one under each parent
	for _, t := range b.Tasks {
		for _, id := range t.After {
			if u := b.Task(id); u != nil {
				before[t] = append(before[t], u)
			}
		}
		before[t] = append(before[t], b.Children(t)...)
		if u := step[t.Parent]; t.Numbered && u != nil && len(t.After) == 0 && t.Step != "" && t.Step == u.Step {
			before[t] = append(before[t], before[u]...)
		} else if t.Numbered && u != nil && len(t.After) == 0 {
			before[t] = append(before[t], u)
		}
		if t.Numbered {
			step[t.Parent] = t
		}
		for _, u := range before[t] {
			linked[t], linked[u] = true, true
		}
	}
	at, rows := map[*schema.Task]*node{}, map[int]int{}
	put := func(t *schema.Task, x, y int) {
		*at[t] = node{tasks[t.ID], x, y, schema.Line(t.ID+" "+t.Title, 24)}
		g.Nodes, g.Width, g.Height = append(g.Nodes, *at[t]), max(g.Width, x+width+2), max(g.Height, y+height+2)
	}
	var place func(t *schema.Task) *node
	place = func(t *schema.Task) *node {
		if at[t] == nil {
			at[t] = &node{} // a cycle ends here
			x := 1
			for _, u := range before[t] {
				x = max(x, place(u).X+across)
			}
			put(t, x, 1+rows[x]*down)
			rows[x]++
		}
		return at[t]
	}
	for _, t := range b.Tasks {
		if linked[t] {
			place(t)
		}
	}
	top, n := g.Height+min(g.Height, 12), 0
	for _, t := range b.Tasks {
		for _, u := range before[t] {
			from, to := at[u], at[t]
			g.Edges = append(g.Edges, fmt.Sprintf("M%d %dC%d %[2]d %[4]d %d %d %[5]d", from.X+width, from.Y+height/2, from.X+width+24, to.X-24, to.Y+height/2, to.X))
		}
		if !linked[t] {
			at[t] = &node{}
			put(t, 1+n%perRow*across, 1+top+n/perRow*down)
			n++
		}
	}
	return g
}
