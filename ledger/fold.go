package ledger

// This file merges a person's save, and makes the board follow its text.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"baton/ledger/disk"
	"baton/ledger/internal/taskfile"
	"baton/schema"
)

// The stamps under which saves with no usable comment are remembered.
const (
	unstamped = 0
	byGit     = -1
)

// A save is a version of the file that baton did not write.
type save struct {
	*Tx
	raw                []byte
	base, theirs, ours *taskfile.Doc // what it began as, what it is, and the present text
	stamp              int           // above 0 if it can be trusted to show what its writer saw
	seen               *schema.Board // the board then; use viewed
	causes             []string
}

// present returns the file as baton would write it now.
func (tx *Tx) present() (*taskfile.Doc, error) {
	doc, err := tx.text()
	if err != nil {
		return nil, err
	}
	return tx.parse(doc.Render(tx.Board), tx.Board)
}

// fold takes in a save. inPlace says that it is the file, not a displaced one.
func (tx *Tx) fold(raw []byte, inPlace bool) error {
	l, b := tx.l, tx.Board
	theirs, problem := taskfile.Parse(raw)
	if problem != nil && l.Strict && inPlace {
		return l.at(problem)
	} else if problem != nil {
		return tx.hold(l.at(problem))
	} else if theirs.Broken != nil {
		return tx.hold(l.at(theirs.Broken))
	}
	ours, err := tx.present()
	if err != nil {
		return err
	}
	if len(ours.Items) > 0 && len(theirs.Items) == 0 && theirs.Stamp.Seq == 0 && strings.TrimSpace(theirs.String()) == "" {
		return tx.hold(l.missing())
	} else if len(ours.Items) > 0 && theirs.Cut(ours) {
		line := strings.Count(theirs.String(), "\n") + 1
		return tx.hold(l.at(&taskfile.Problem{Line: line, What: "the file stops here, as if half written", Fix: "save it again, or run baton init to write it again from the journal"}))
	}
	s := &save{Tx: tx, raw: raw, theirs: theirs, ours: ours}
	if tx.knows(theirs.Stamp) {
		s.stamp = theirs.Stamp.Seq
	}
	if err := s.findBase(inPlace && b.Seq > 0 && l.fromGit(s.stamp == b.Shown)); err != nil {
		return err
	}
	if s.stamp == byGit && !tx.force && age(l.file()) < gitGrace {
		tx.leave = true
	}
	sum := schema.Sum(raw)
	if n := len(b.Saves); n > 0 && b.Saves[n-1].Text == sum || s.stamp == byGit && !s.afterGit() && disk.Exists(l.objectPath(sum)) {
		return nil // nothing new
	}
	return s.merge()
}

// knows reports whether a file's comment names an event of this journal.
func (tx *Tx) knows(stamp taskfile.Stamp) bool {
	if stamp.Seq == tx.Board.Shown {
		return stamp.Seq > 0 && strings.HasPrefix(tx.Board.ShownHash, stamp.Hash)
	}
	if stamp.Seq > 0 {
		for e := range tx.l.events(stamp.Seq-1, tx.l.end, nil) {
			return strings.HasPrefix(e.Hash, stamp.Hash)
		}
	}
	return false
}

// viewed returns the board that the person was looking at.
func (s *save) viewed() (b *schema.Board, err error) {
	if s.seen == nil && s.stamp == s.l.board.Shown {
		s.seen = s.l.board
	} else if s.seen == nil {
		s.seen, err = s.l.BoardAt(s.stamp)
	}
	return s.seen, err
}

// afterGit reports whether the last change to the text was git's too.
func (s *save) afterGit() bool {
	n := len(s.Board.Saves)
	return n > 0 && s.Board.Saves[n-1].Stamp == byGit
}

// findBase finds what the save began as: the last save with its comment, else
// the version that the comment names, else the present text.
func (s *save) findBase(fromGit bool) error {
	s.base = s.ours
	i := slices.IndexFunc(s.Board.Saves, func(last schema.LastSave) bool { return last.Stamp == s.stamp })
	// With no comment, states show that it is not the buffer from before baton's first write.
	shown := slices.ContainsFunc(s.theirs.Items, func(it *taskfile.Item) bool { return it.State != "" })
	back := fromGit && s.afterGit() // as on a return from another branch
	if back {
		i = len(s.Board.Saves) - 1
	}
	switch {
	case back || i >= 0 && (s.stamp > 0 && !fromGit || s.stamp == unstamped && !shown):
		text, err := s.object(s.Board.Saves[i].Text)
		if err != nil {
			return err
		}
		ids, err := s.object(s.Board.Saves[i].IDs)
		if err != nil {
			return err
		}
		if s.base, err = s.parse(text, &schema.Board{}); err != nil {
			return err
		}
		s.base.Label(ids)
	case s.stamp > 0 && s.stamp != s.Board.Shown:
		seen, err := s.viewed()
		if err != nil {
			return err
		}
		text, err := s.textOf(seen)
		if err != nil {
			return err
		}
		if s.base, err = s.parse(text.Render(seen), seen); err != nil {
			return err
		}
	}
	if fromGit {
		s.stamp = byGit
	}
	return nil
}

func (s *save) merge() error {
	creating := s.Board.Seq == 0
	if creating && s.theirs.Stamp.Seq > 0 {
		s.importArchived()
	}
	s.theirs.Identify(s.base, s.ours, s.Board, s.stamp > 0)
	saved, was := s.theirs.ByID(), s.base.ByID()
	for _, it := range s.base.Items {
		if saved[it.ID] == nil && s.stamp > 0 {
			if problem := s.theirs.Hidden(it); problem != nil {
				return s.hold(s.l.at(problem))
			}
		}
	}
	// A line that was appended below the comment came from outside the buffer,
	// so its absence from the buffer is no deletion.
	merged, problem := taskfile.Merge(s.base, s.theirs, s.ours, func(id string) bool {
		return s.stamp <= 0 || s.base.Appended(was[id]) || s.Board.Task(id) != nil && s.l.pulledAway(s.Board.Task(id))
	})
	if problem != nil {
		return s.hold(s.l.at(problem))
	}
	merged = merged.Adopt(s.Board, s.theirs.Stamp.Seq > 0)
	merged.Arrange()
	s.doc, s.Tx.theirs = merged, s.theirs
	original, err := s.Put(schema.Saved, s.raw)
	if err != nil || !creating && s.theirs.Same(s.base) {
		return err
	}
	labels, err := s.Put(schema.Labels, s.theirs.Labels())
	if err != nil {
		return err
	}
	text, err := s.Put(schema.Merged, merged.Text(s.Board))
	if err != nil {
		return err
	}
	e := schema.Event{Kind: schema.Save, Actor: schema.Human, Artifacts: []schema.Artifact{original, labels, text}, Meta: map[string]string{"stamp": strconv.Itoa(s.stamp)}}
	if creating {
		if err := s.importAll(); err != nil {
			return err
		}
		_, err = s.Try(e)
		return err
	}
	if e.Text = s.difference(); s.stamp == byGit {
		e.Meta["by"] = "git"
	}
	if e, err = s.Try(e); err != nil {
		return err
	}
	s.causes = []string{schema.Ref(e.Seq)}
	s.follow(was)
	return s.obey(was)
}

// difference returns what the person changed, as a short patch.
func (s *save) difference() string {
	const most = 2000
	patch, _ := udiff.ToUnified("", "", s.base.String(), udiff.Lines(s.base.String(), s.theirs.String()), 0)
	var out strings.Builder
	for i, line := range slices.Collect(strings.Lines(patch)) {
		if i >= 2 && (line[0] == '+' || line[0] == '-') && out.Len() < most {
			out.WriteString(line[:1] + " " + schema.Line(line[1:], 200) + "\n")
		}
	}
	return strings.TrimSpace(out.String())
}

func foreignMark(it *taskfile.Item) string {
	return fmt.Sprintf("its box holds [%c], which means something else in each tool: clear the box to have it done, or cancel it", it.Mark)
}

// importArchived brings in the tasks that have landed and are no longer in a
// cloned file, so that they still satisfy "after" and their ids are not used again.
func (s *save) importArchived() {
	written := s.theirs.ByID()
	for _, c := range s.l.landedIn("HEAD") {
		if written[c.Task] != nil || s.l.Repo.Pin(c.Commit) != nil {
			continue
		}
		spec := &schema.Spec{Title: strings.TrimPrefix(c.Subject, c.Task+": ")}
		e := schema.Event{Kind: schema.Imported, Actor: schema.Human, Task: c.Task, To: schema.Completed, Spec: spec, Artifacts: []schema.Artifact{{Kind: schema.Commit, Hash: c.Commit}}}
		if _, err := s.Try(e); err == nil { // a task that was reopened has landed twice
			_, _ = s.Try(schema.Event{Kind: schema.Archive, Actor: schema.Human, Task: c.Task})
		}
	}
}

// importAll starts the journal from the file.
func (s *save) importAll() error {
	landed := s.l.landed()
	for _, it := range s.doc.Items {
		e := schema.Event{Kind: schema.Imported, Actor: schema.Human, Task: it.ID, Spec: &it.Spec}
		switch e.Artifacts = landed(it, s.theirs.Stamp.Seq > 0); {
		case it.Done() || e.Artifacts != nil:
			e.To = schema.Completed
		case it.State == schema.Cancelled || it.State == schema.Blocked:
			e.To, e.Text = it.State, cmp.Or(it.Reason, "so marked in "+s.l.Name)
		case it.Foreign():
			e.To, e.Text = schema.Blocked, foreignMark(it)
		default:
			e.Kind = schema.Add
		}
		if _, err := s.Try(e); err != nil {
			return fmt.Errorf("%s:%d: %w", s.l.Name, it.Line, err)
		}
	}
	return nil
}

// hand makes a request in the person's name. If it is refused, the task says so.
func (s *save) hand(e schema.Event) {
	e.Actor, e.Hand, e.Causes = schema.Human, e.Kind != schema.Move, s.causes
	if _, err := s.Do(e); err != nil {
		s.notice(e.Task, err.Error())
	}
}

func (s *save) notice(id, text string) {
	_, _ = s.Try(schema.Event{Kind: schema.Notice, Actor: schema.Baton, Task: id, Text: text, Causes: s.causes})
}

const deleted = "deleted from the file"

// follow makes the board's tasks those of the merged text.
func (s *save) follow(was map[string]*taskfile.Item) {
	b, below := s.Board, ""
	for _, it := range s.doc.Items {
		t := b.Task(it.ID)
		if t == nil {
			s.hand(schema.Event{Kind: schema.Add, Task: it.ID, Spec: &it.Spec, Below: below})
			below = it.ID
			continue
		}
		below = it.ID
		if t.Archived {
			s.hand(schema.Event{Kind: schema.Restore, Task: t.ID})
			was[t.ID] = s.theirs.ByID()[t.ID] // its fields are old ones, not new wishes
			if t.State == schema.Cancelled && t.Reason == deleted && s.stamp > 0 {
				s.hand(schema.Event{Kind: schema.Reopen, Task: t.ID, Text: "put back in the file"})
			}
		}
		if spec, changes := it.Revise(t.Spec); len(changes) > 0 {
			s.hand(schema.Event{Kind: schema.Edit, Task: t.ID, Spec: &spec, Text: strings.Join(changes, "\n")})
			s.releaseIfWaiting(b.Task(t.ID), t)
		} else if spec.Place != t.Place {
			s.hand(schema.Event{Kind: schema.Move, Task: t.ID, Spec: &spec})
		}
	}
	kept := s.doc.ByID()
	for _, it := range slices.Backward(s.base.Items) { // children before their parents
		if t := b.Task(it.ID); t != nil && was[it.ID] != nil && kept[it.ID] == nil && !t.Archived {
			if !b.State(t).Ended() {
				s.hand(schema.Event{Kind: schema.Cancel, Task: t.ID, Text: deleted})
			}
			s.hand(schema.Event{Kind: schema.Archive, Task: t.ID})
		}
	}
	s.reorder(kept)
}

// releaseIfWaiting releases t, or the tasks under it, if it has gained an unmet dependency.
func (s *save) releaseIfWaiting(t, old *schema.Task) {
	for _, id := range taskfile.Without(t.After, old.After, strings.EqualFold) {
		if u := s.Board.Task(id); u != nil && s.Board.State(u) == schema.Completed {
			continue
		}
		for queue := []*schema.Task{t}; len(queue) > 0; queue = append(queue[1:], s.Board.Children(queue[0])...) {
			if s.Board.Task(queue[0].ID).State == schema.InProgress {
				s.hand(schema.Event{Kind: schema.Release, Task: queue[0].ID, Text: "it now comes after " + id})
			}
		}
	}
}

func (s *save) reorder(kept map[string]*taskfile.Item) {
	var have, want []string
	for _, t := range s.Board.Tasks {
		if kept[t.ID] != nil {
			have = append(have, t.ID)
		}
	}
	for _, it := range s.doc.Items {
		want = append(want, it.ID)
	}
	for len(have) > 0 && len(have) == len(want) && have[0] == want[0] {
		have, want = have[1:], want[1:]
	}
	for n := len(have) - 1; n >= 0 && len(have) == len(want) && have[n] == want[n]; n-- {
		have, want = have[:n], want[:n]
	}
	if len(want) > 0 {
		s.hand(schema.Event{Kind: schema.Reorder, Items: want})
	}
}
