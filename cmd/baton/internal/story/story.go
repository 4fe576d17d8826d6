// Package story tells how a task, a line or a commit came to be. It follows
// the causes in the journal, and changes nothing.
package story

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/ledger"
	"baton/schema"
)

// Story is the account of one task.
type Story struct {
	Subject string       `json:"subject,omitempty"` // the line or commit that was asked about
	Ledger  string       `json:"ledger,omitempty"`
	Task    string       `json:"task,omitempty"` // none, if baton did not land it
	Title   string       `json:"title,omitempty"`
	State   schema.State `json:"state,omitempty"`
	Steps   []Step       `json:"steps"`
	Weak    []string     `json:"weak"`
	Impact  []string     `json:"impact,omitempty"`

	l *ledger.Ledger
	b *schema.Board
}

// Step is one event of a story.
type Step struct {
	Seq     int         `json:"seq"`
	Time    time.Time   `json:"time"`
	Kind    schema.Kind `json:"kind"`
	Actor   string      `json:"actor"`
	What    string      `json:"what"`
	Details []string    `json:"details,omitempty"`
	Causes  []int       `json:"causes,omitempty"` // the steps that led to it
}

// Source is where a story's events come from.
type Source struct {
	Ledger *ledger.Ledger
	Board  *schema.Board
	Event  func(ref string) (schema.Event, bool) // by "e12", or by a message's id
}

// teller builds one story.
type teller struct {
	Source
	*Story
	t      *schema.Task
	own    map[string]schema.Event // the task's events, by ref
	told   map[int]bool
	issues bool // a rejection is waiting for its answer
	digest string
}

// about tells a task's story from the journal, with the call that wrote a line if one is given.
func about(l *ledger.Ledger, id string, line *origin) (*Story, error) {
	b, err := l.Board()
	if err != nil {
		return nil, err
	}
	t, err := b.Lookup(id)
	if err != nil {
		return nil, err
	}
	var events []schema.Event
	for e, err := range l.Events(0, Needle(t.ID)) {
		if err != nil {
			return nil, err
		} else if e.Task == t.ID {
			events = append(events, e)
		}
	}
	// A task may have been reopened since it landed the line.
	if line != nil {
		if i := slices.IndexFunc(events, func(e schema.Event) bool { return e.Hash == line.approval }); i >= 0 {
			if n := slices.IndexFunc(events[i:], func(e schema.Event) bool { return e.Kind == schema.Land }); n >= 0 {
				events = events[:i+n+1]
			}
		}
	}
	return tell(Source{l, b, lookup(l, events)}, t, events, line), nil
}

// lookup finds events by reference. All the mail that the events name takes one pass.
func lookup(l *ledger.Ledger, events []schema.Event) func(string) (schema.Event, bool) {
	mail := map[string]schema.Event{}
	var ids []string
	for _, e := range events {
		for _, ref := range e.Causes {
			if !strings.HasPrefix(ref, "e") && !slices.Contains(ids, ref) {
				ids = append(ids, ref)
			}
		}
	}
	if len(ids) > 4 {
		ids = []string{`"kind":"mail"`}
	}
	if len(ids) > 0 {
		for e := range l.Events(0, ids...) {
			if e.Kind == schema.Mail {
				mail[e.Meta["id"]] = e
			}
		}
	}
	return func(ref string) (schema.Event, bool) {
		if seq, err := strconv.Atoi(strings.TrimPrefix(ref, "e")); err == nil {
			e, err := l.Event(seq)
			return e, err == nil
		}
		e, ok := mail[ref]
		return e, ok
	}
}

// Tell makes a story of a task's events.
func Tell(src Source, t *schema.Task, events []schema.Event) *Story { return tell(src, t, events, nil) }

func tell(src Source, t *schema.Task, events []schema.Event, line *origin) *Story {
	s := &teller{Source: src, t: t, own: map[string]schema.Event{}, told: map[int]bool{}}
	s.Story = &Story{Ledger: src.Ledger.Name, Task: t.ID, Title: t.Title, State: src.Board.State(t), Steps: []Step{}, Weak: weaknesses(t, events), l: src.Ledger, b: src.Board}
	for _, e := range events {
		s.own[schema.Ref(e.Seq)] = e
	}
	wrote, call := writer(src.Ledger, events, line)
	for _, e := range events {
		switch {
		case e.Seq == wrote:
			s.step(e, e.Actor+" wrote this line, with "+e.Meta["model"], call)
		case e.Kind == schema.Read:
			s.causes(e, 0)
		case e.Kind == schema.Claim && e.To == schema.Review, e.Kind == schema.Refused && e.Meta["code"] == "claimed":
		case Notable(e) || e.Kind == schema.Check:
			s.step(e, headline(e), s.particulars(e)...)
		}
	}
	slices.SortStableFunc(s.Steps, func(a, b Step) int { return a.Seq - b.Seq })
	return s.Story
}

func (s *teller) step(e schema.Event, what string, details ...string) {
	if !s.told[e.Seq] {
		causes := s.causes(e, 0)
		s.told[e.Seq] = true
		s.Steps = append(s.Steps, Step{e.Seq, e.Time, e.Kind, e.Actor, what, details, causes})
	}
}

// causes returns the steps that led to e. It passes through the events that
// are not told, and brings in those of other tasks that are worth telling.
func (s *teller) causes(e schema.Event, depth int) (steps []int) {
	const deepest = 200
	for _, ref := range e.Causes {
		cause, own := s.own[ref]
		if !own {
			var ok bool
			if cause, ok = s.Event(ref); !ok || cause.Seq >= e.Seq {
				continue
			}
		}
		switch upstream := s.Board.Task(cause.Task); {
		case s.told[cause.Seq]:
		case own || cause.Kind == schema.Turn && upstream == nil:
			if depth < deepest {
				steps = append(steps, s.causes(cause, depth+1)...)
			}
			continue
		case cause.Kind == schema.Save || cause.Kind == schema.Turn:
			continue
		case cause.Kind != schema.Mail && upstream != nil:
			cause.Causes = nil // that task has a story of its own
			s.step(cause, "upstream, "+headline(cause), strings.TrimSuffix(upstream.Title+": "+strings.Join(schema.Find(upstream.Artifacts, schema.Commit).Paths, ", "), ": "))
		default:
			cause.Causes = nil
			s.step(cause, headline(cause), details(cause)...)
		}
		steps = append(steps, cause.Seq)
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// particulars says more of an event than a line of the log does.
func (s *teller) particulars(e schema.Event) []string {
	all := slices.Clone(details(e))
	switch e.Kind {
	case schema.Add:
		all = append(all, e.Spec.Body)
		for _, c := range e.Spec.Accept {
			all = append(all, "accept: "+c)
		}
	case schema.Claim:
		var parts []string
		for _, part := range [][2]string{{"role", e.Role}, {"model", cmp.Or(s.modelAfter(e), e.Meta["model"])}, {"rules", e.Meta["rules"]}} {
			if part[1] != "" {
				parts = append(parts, part[0]+" "+part[1])
			}
		}
		all = append(all, strings.Join(append(parts, fmt.Sprintf("brief: baton show %.10s", schema.Find(e.Artifacts, schema.Brief).Hash)), "; "))
	case schema.Submit:
		if s.issues && e.Text != "" {
			all[0] = "in answer: " + all[0]
		}
		s.issues, s.digest = false, cmp.Or(schema.Find(e.Artifacts, schema.Commit).Hash, schema.Digest(e.Artifacts))
	case schema.Reject:
		s.issues = true
	case schema.Approve:
		for i := range all {
			all[i] = fmt.Sprintf("%.7s: %s", s.digest, all[i])
		}
	}
	return slices.DeleteFunc(all, func(text string) bool { return text == "" })
}

// modelAfter returns the model of the first turn that a claim led to.
func (s *teller) modelAfter(claim schema.Event) string {
	for _, e := range s.own {
		if e.Kind == schema.Turn && e.Actor == claim.Actor && slices.Contains(e.Causes, schema.Ref(claim.Seq)) {
			return e.Meta["model"]
		}
	}
	return ""
}

// weaknesses lists the reasons to trust a task less.
func weaknesses(t *schema.Task, events []schema.Event) []string {
	weak := []string{}
	note := func(text string) {
		if !slices.Contains(weak, text) {
			weak = append(weak, text)
		}
	}
	var spec *schema.Spec
	claimed, submitted, checked, flags := false, false, false, []string(nil)
	for _, e := range events {
		switch seen, of, _ := strings.Cut(e.Meta["pages"], " of "); {
		case e.Kind == schema.Imported && e.To == schema.Completed:
			note("it was imported as done, and never reviewed here")
		case e.Kind == schema.Edit && claimed && (!slices.Equal(spec.Criteria(), e.Spec.Criteria()) || !slices.Equal(spec.Checks, e.Spec.Checks)):
			note("its criteria or checks changed midway, at " + schema.Ref(e.Seq))
		case e.Kind == schema.Edit && !slices.Equal(spec.Review, e.Spec.Review):
			note("the person changed who reviews it, at " + schema.Ref(e.Seq))
		case e.Kind == schema.Submit:
			submitted, flags = true, e.Items
		case e.Kind == schema.Approve && e.Hand:
			note("it was approved by a tick, with no evidence")
		case e.Kind == schema.Approve && seen != of:
			note(e.Actor + " approved it having seen only " + e.Meta["pages"] + " pages of the change")
		}
		if e.Meta["sandbox"] == "off" {
			note("its commands ran unconfined")
		}
		spec, claimed = cmp.Or(e.Spec, spec), claimed || e.Kind == schema.Claim
		checked = checked || e.Kind == schema.Check || schema.Find(e.Artifacts, schema.Output).Hash != ""
	}
	if submitted && !checked && len(t.Slow) == 0 {
		note("no checks ran on it")
	}
	return append(weak, flags...)
}

// writer finds the turn that wrote a line, and says how. With no transcript at
// hand it is the last turn that wrote to the file.
func writer(l *ledger.Ledger, events []schema.Event, line *origin) (seq int, how string) {
	if line == nil || line.text == "" {
		return 0, ""
	}
	for _, e := range events {
		if e.Kind != schema.Turn {
			continue
		}
		transcript, err := l.Object(schema.Find(e.Artifacts, schema.Transcript).Hash)
		if err != nil && strings.Contains(e.Text, "_file "+line.path) && !strings.HasPrefix(e.Text, "read_file") {
			seq, how = e.Seq, e.Text+" (its last write to that file; the transcript is not here)"
		}
		for entry := range strings.Lines(string(transcript)) {
			var m struct {
				Calls []struct {
					Name      string
					Arguments map[string]any
				}
			}
			_ = json.Unmarshal([]byte(entry), &m)
			for _, call := range m.Calls {
				has := func(keys ...string) bool {
					return slices.ContainsFunc(keys, func(key string) bool {
						text, _ := call.Arguments[key].(string)
						return strings.Contains(text, line.text)
					})
				}
				here := strings.Contains(fmt.Sprint(call.Arguments), line.path)
				replaced, _ := call.Arguments["new"].(string)
				writes := has("content", "new", "newString", "new_string", "command") || strings.TrimSpace(replaced) != "" && strings.Contains(line.text, strings.TrimSpace(replaced))
				switch {
				case here && writes && (seq == 0 || replaced != "" && !has("old")):
					seq, how = e.Seq, fmt.Sprintf("%s %s; transcript: baton show %.10s", call.Name, line.path, schema.Find(e.Artifacts, schema.Transcript).Hash)
				case here && !writes && (call.Name == "write_file" || has("old")):
					seq = 0 // it was taken out again
				}
			}
		}
	}
	return seq, how
}

// AddImpact lists the later tasks that built on this one, and their files.
func (s *Story) AddImpact() {
	s.Impact = []string{}
	if s.b == nil {
		return
	}
	paths := func(t *schema.Task) (all []string) {
		for _, a := range t.Artifacts {
			all = append(all, a.Paths...)
		}
		return all
	}
	root := s.b.Task(s.Task)
	reached, files := map[*schema.Task]bool{root: true}, paths(root)
	later := slices.SortedStableFunc(slices.Values(s.b.Tasks), func(a, b *schema.Task) int { return a.Claimed - b.Claimed })
	for grew := true; grew; {
		grew = false
		for _, t := range later {
			why, after := "", s.b.After(t)
			if i := slices.IndexFunc(after, func(id string) bool { return reached[s.b.Task(id)] }); i >= 0 {
				why = "comes after " + after[i]
			} else if i := slices.IndexFunc(paths(t), func(p string) bool { return slices.Contains(files, p) }); i >= 0 && t.State == schema.Completed && t.Last > root.Last {
				why = "changed " + paths(t)[i] + " later"
			}
			if why != "" && !reached[t] {
				reached[t], grew = true, true
				s.Impact = append(s.Impact, strings.TrimSuffix(fmt.Sprintf("%s %s (%s) %s; files: %s", t.ID, t.Title, t.State, why, strings.Join(paths(t), ", ")), "; files: "))
			}
		}
	}
}
