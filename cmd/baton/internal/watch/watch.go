// Package watch reads the journal as a conversation: what models and agents say,
// each of their calls in a line, shortened results, and the task's events.
package watch

import (
	"context"
	"slices"
	"strings"

	"baton/cmd/baton/internal/story"
	"baton/ledger"
	"baton/schema"
	"baton/teammate/check"
	"baton/teammate/scheduler"
)

// recentEvents is how far back a watch on a member, or on the team, begins.
const recentEvents = 100

// Watch follows one task, one member, or the whole team. It is not safe for concurrent use.
type Watch struct {
	task, member string // at most one is set

	ledger  *ledger.Ledger
	began   int // the last event when the watch began
	after   int // the last event that it has read
	checks  []check.Running
	runOver bool
}

// New returns a watch on the task or the member of that name, or on everything for "".
func New(ctx context.Context, l *ledger.Ledger, members scheduler.Registry, subject string) (*Watch, error) {
	view, err := l.Read(ctx)
	if err != nil {
		return nil, err
	}
	b, err := l.Board()
	if err != nil {
		return nil, err
	}
	w := &Watch{ledger: l, began: b.Seq, after: max(0, b.Started-1, b.Seq-recentEvents)}
	var names []string
	for _, m := range members.Presences(b) {
		names = append(names, m.Name)
	}
	switch t := view.Task(subject); {
	case subject == "":
	case t != nil && view.Group(t):
		return nil, schema.Refuse(schema.BadInput, "name a task under it, or none", "%s is a group", t.ID)
	case t != nil:
		w.task = t.ID
		w.after = 0
	case slices.Contains(names, strings.ToLower(subject)):
		w.member = strings.ToLower(subject)
	default:
		return nil, schema.Refuse(schema.BadInput, schema.Suggest(subject, append(names, view.IDs()...)), "there is no task or member %q", subject)
	}
	return w, nil
}

// Next returns what has happened since it was last called.
func (w *Watch) Next() (lines []Line, _ error) {
	running := check.ListRunning(w.ledger) // first, so that a check is never said to begin after it has ended
	for e, err := range w.ledger.Events(w.after, w.needles()...) {
		if err != nil {
			return lines, err
		}
		w.after = e.Seq
		stopped := e.Kind == schema.Stop && e.Seq > w.began
		w.runOver = w.runOver || stopped
		if e.Kind == schema.Check {
			running = slices.DeleteFunc(running, func(c check.Running) bool { return c.Task == e.Task && !c.Since.After(e.Time) })
		}
		if stopped || w.wants(e.Task, e.Actor, e.Member) {
			lines = append(lines, linesOf(w.ledger, e)...)
		}
	}
	for _, c := range running {
		if w.wants(c.Task, c.Member) && !slices.Contains(w.checks, c) {
			lines = append(lines, Line{Time: c.Since, Member: c.Member, Task: c.Task, Kind: Checking, Text: c.Command})
		}
	}
	w.checks = running
	return lines, nil
}

// needles lets the first read of a task's past skip the other tasks' events.
func (w *Watch) needles() []string {
	if w.task == "" {
		return nil
	}
	return []string{story.TaskFilter(w.task), `"kind":"` + string(schema.Stop) + `"`}
}

func (w *Watch) wants(task string, members ...string) bool {
	return (w.task == "" || w.task == task) && (w.member == "" || slices.Contains(members, w.member))
}

// Over reports whether there is nothing more to show: the task has ended, or a run has ended since the watch began.
func (w *Watch) Over() bool {
	if w.runOver {
		return true
	}
	b, err := w.ledger.Board()
	if err != nil {
		return false
	}
	t := b.Task(w.task)
	return t != nil && t.State.Ended() && t.Last <= w.after
}

func linesOf(l *ledger.Ledger, e schema.Event) []Line {
	line := Line{Time: e.Time, Member: e.Actor, Task: e.Task, Kind: Event, Text: story.Line(e)}
	switch {
	case e.Kind == schema.Turn:
		transcript, err := l.Object(schema.Find(e.Artifacts, schema.Transcript).Hash)
		if err != nil { // a fetched record may lack its transcripts
			return []Line{line}
		}
		return transcriptLines(line, string(transcript))
	case e.Kind == schema.Refused: // the tool's result already shows the refusal
		return nil
	case e.Kind == schema.Check || story.Notable(e):
		return []Line{line}
	}
	return nil
}
