package ledger

// This file takes in a person's save: it finds what the save began as, and merges it with the present text.

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"baton/ledger/taskfile"
	"baton/schema"
)

// The stamps under which saves with no usable comment are remembered.
const (
	unstamped = 0  // the person's, with no comment that this journal knows
	byGit     = -1 // a copy that git put in place
)

// A save is a version of the file that baton did not write.
type save struct {
	tx    *Tx
	raw   []byte
	stamp int // the event that its writer saw, or unstamped, or byGit

	base   *taskfile.Doc // what it began as
	theirs *taskfile.Doc // what it is
	ours   *taskfile.Doc // the present text
	merged *taskfile.Doc // theirs, with what ours has gained since base

	was    map[string]*taskfile.Item // the items of base, by id
	seen   *schema.Board             // the board at stamp; use viewed
	pulled func() pull               // what git has just done to the file
	causes []string                  // of every event that follows from it

	commits commits
	brought []string // the tasks that git has added or changed beside a running team
}

// trusted reports whether the save shows what its writer saw.
func (s *save) trusted() bool { return s.stamp > 0 }

// fold takes in a save. inPlace says that it is the file, not a displaced one.
func (tx *Tx) fold(raw []byte, inPlace bool) error {
	l := tx.l
	theirs, err := tx.parseSave(raw)
	if err != nil {
		if l.Strict && inPlace {
			return err
		}
		return tx.hold(err)
	}
	if theirs.Broken != nil {
		return tx.hold(l.at(theirs.Broken))
	}
	ours, err := tx.present()
	if err != nil {
		return err
	}
	s := &save{tx: tx, raw: raw, theirs: theirs, ours: ours, pulled: sync.OnceValue(func() pull { return l.lastPull(tx.ctx) })}
	s.commits = s.readCommits()
	if err := s.trace(inPlace); err != nil {
		return err
	}
	if why := l.incomplete(theirs, ours); why != nil && !s.knownWhole() {
		return tx.hold(why)
	}
	gitMayGoOn := s.stamp == byGit && len(ours.Items) > 0 && age(l.file()) < gitGrace
	if gitMayGoOn && !tx.force {
		tx.leave = true
	}
	if s.nothingNew() {
		return nil
	}
	return s.takeIn()
}

// parseSave reads a file that baton did not write.
func (tx *Tx) parseSave(raw []byte) (*taskfile.Doc, error) {
	parse := tx.reading().Parse
	if !tx.keepsReading() {
		parse = func(raw []byte) (*taskfile.Doc, *taskfile.Problem) { return taskfile.Guess(raw, tx.l.Unit) }
	}
	doc, problem := parse(raw)
	if problem != nil {
		return nil, tx.l.at(problem)
	}
	return doc, tx.l.wrongContent(doc)
}

// knownWhole reports whether the save is an older version, though it may look like the start of the present one.
func (s *save) knownWhole() bool {
	sum := schema.Sum(s.raw)
	savedBefore := slices.ContainsFunc(s.tx.Board.Saves, func(last schema.LastSave) bool { return last.Text == sum })
	return s.stamp == byGit || savedBefore && len(s.theirs.Items) > 0
}

// incomplete returns a refusal if theirs is empty or half written, where ours has tasks.
func (l *Ledger) incomplete(theirs, ours *taskfile.Doc) error {
	if len(ours.Items) == 0 {
		return nil
	}
	if len(theirs.Items) == 0 && theirs.Stamp.Seq == 0 && strings.TrimSpace(theirs.String()) == "" {
		return l.missing()
	}
	if theirs.Cut(ours) {
		return l.at(&taskfile.Problem{
			Line: strings.Count(theirs.String(), "\n") + 1,
			What: "the file stops here, as if half written",
			Fix:  "save it again, or run baton init to write it again from the journal",
		})
	}
	return nil
}

// trace works out where the save comes from: its stamp and its base.
func (s *save) trace(inPlace bool) error {
	b := s.tx.Board
	if s.tx.knows(s.theirs.Stamp) {
		s.stamp = s.theirs.Stamp.Seq
	}
	newest := s.stamp == b.Shown
	fromGit := inPlace && b.Seq > 0 && s.tx.l.fromGit(s.tx.ctx, newest)
	base, err := s.findBase(fromGit)
	if err != nil {
		return err
	}
	s.base = base
	if fromGit {
		s.stamp = byGit
	}
	return nil
}

// knows reports whether a file's comment names an event of this journal.
func (tx *Tx) knows(stamp taskfile.Stamp) bool {
	if stamp.Seq <= 0 {
		return false
	}
	if stamp.Seq == tx.Board.Shown {
		return strings.HasPrefix(tx.Board.ShownHash, stamp.Hash)
	}
	for e := range tx.l.events(stamp.Seq-1, tx.l.end, nil) {
		return strings.HasPrefix(e.Hash, stamp.Hash)
	}
	return false
}

// findBase finds what the save began as: the last save with its comment, else
// the version that the comment names, else the present text.
func (s *save) findBase(fromGit bool) (*taskfile.Doc, error) {
	if last := s.predecessor(fromGit); last != nil {
		if doc, err := s.tx.savedText(last); !isDamage(err) { // without it, the next best will do
			return doc, err
		}
	}
	stale := s.trusted() && s.stamp != s.tx.Board.Shown
	if !stale {
		return s.ours, nil
	}
	seen, err := s.viewed()
	if err != nil {
		return nil, err
	}
	text, err := s.tx.textOf(seen)
	if err != nil {
		return nil, err
	}
	return s.tx.parse(text.Render(seen), seen)
}

// predecessor returns the earlier save that this one carries on from, or nil.
func (s *save) predecessor(fromGit bool) *schema.LastSave {
	if fromGit && s.afterGit() { // as on a return from another branch
		return s.latest()
	}
	saves := s.tx.Board.Saves
	i := slices.IndexFunc(saves, func(last schema.LastSave) bool { return last.Stamp == s.stamp })
	if i < 0 {
		return nil
	}
	// With no comment, states show that it is not the buffer from before baton's first write.
	showsStates := slices.ContainsFunc(s.theirs.Items, func(it *taskfile.Item) bool { return it.State != "" })
	firstBuffer := s.stamp == unstamped && !showsStates
	sameBuffer := s.trusted() && !fromGit
	if firstBuffer || sameBuffer {
		return &saves[i]
	}
	return nil
}

// savedText returns an earlier save, with the ids that its tasks were given.
func (tx *Tx) savedText(last *schema.LastSave) (*taskfile.Doc, error) {
	text, err := tx.object(last.Text)
	if err != nil {
		return nil, err
	}
	ids, err := tx.object(last.IDs)
	if err != nil {
		return nil, err
	}
	doc, err := tx.parse(text, &schema.Board{})
	if err != nil {
		return nil, err
	}
	doc.Label(ids)
	return doc, nil
}

// viewed returns the board that the person was looking at.
func (s *save) viewed() (*schema.Board, error) {
	if s.seen != nil {
		return s.seen, nil
	}
	l := s.tx.l
	if s.stamp == l.board.Shown {
		s.seen = l.board
		return s.seen, nil
	}
	seen, err := l.BoardAt(s.stamp)
	if err != nil {
		return nil, err
	}
	s.seen = seen
	return seen, nil
}

// latest returns the last save that the board has taken in, or nil.
func (s *save) latest() *schema.LastSave {
	saves := s.tx.Board.Saves
	if len(saves) == 0 {
		return nil
	}
	return &saves[len(saves)-1]
}

// afterGit reports whether the last change to the text was git's too.
func (s *save) afterGit() bool {
	last := s.latest()
	return last != nil && last.Stamp == byGit
}

// nothingNew reports whether the save is the last one again, or an older one that git has put back.
func (s *save) nothingNew() bool {
	if len(s.theirs.Items) > 0 && !s.tx.keepsReading() { // it had no tasks as it was read before
		return false
	}
	sum := schema.Sum(s.raw)
	if last := s.latest(); last != nil && last.Text == sum {
		return true
	}
	return s.stamp == byGit && !s.afterGit() && s.tx.l.hasObject(sum)
}

// takeIn merges the save, records it, and makes the board follow it.
func (s *save) takeIn() error {
	tx := s.tx
	creating := tx.Board.Seq == 0
	if creating && s.theirs.Stamp.Seq > 0 {
		s.importArchived()
	}
	if problem := s.merge(); problem != nil {
		return tx.hold(tx.l.at(problem))
	}
	tx.doc = s.merged
	tx.theirs = s.theirs
	original, err := tx.putVersion(schema.Saved, s.raw, tx.Board.Text)
	if err != nil {
		return err
	}
	if !creating && !tx.textLost && s.theirs.Same(s.base) {
		return nil
	}
	request, err := s.event(original)
	if err != nil {
		return err
	}
	if creating {
		return s.startJournal(request)
	}
	return s.act(request)
}

// merge tells which task each item is, and works out the merged text.
func (s *save) merge() *taskfile.Problem {
	b := s.tx.Board
	s.theirs.Identify(s.base, s.ours, b, s.trusted())
	s.was = s.base.ByID()
	if problem := s.hiddenTask(); problem != nil {
		return problem
	}
	merged, problem := taskfile.Merge(s.base, s.theirs, s.ours, s.keeps)
	if problem != nil {
		return problem
	}
	s.merged = merged.Adopt(b, s.theirs.Stamp.Seq > 0)
	s.merged.Arrange()
	return nil
}

// hiddenTask returns the place of a task that would pass for deleted, but is only hidden by accident.
func (s *save) hiddenTask() *taskfile.Problem {
	if !s.trusted() {
		return nil
	}
	saved := s.theirs.ByID()
	isSaved := func(it *taskfile.Item) bool { return saved[it.ID] != nil }
	return s.theirs.Hidden(slices.DeleteFunc(slices.Clone(s.base.Items), isSaved))
}

// keeps reports whether a task stays although the save lacks it.
func (s *save) keeps(id string) bool {
	if !s.trusted() {
		return true
	}
	// A line that was appended below the comment came from outside the buffer,
	// so its absence from the buffer is no deletion.
	if s.base.Appended(s.was[id]) {
		return true
	}
	t := s.tx.Board.Task(id)
	return t != nil && s.pulledAway(t)
}

// event stores what a later save may need of this one, and returns the request that records it.
func (s *save) event(original schema.Artifact) (schema.Event, error) {
	lastLabels := ""
	if last := s.latest(); last != nil {
		lastLabels = last.IDs
	}
	labels, err := s.tx.putVersion(schema.Labels, s.theirs.Labels(), lastLabels)
	if err != nil {
		return schema.Event{}, err
	}
	merged, err := s.tx.putVersion(schema.Merged, s.merged.Text(s.tx.Board), original.Hash)
	if err != nil {
		return schema.Event{}, err
	}
	meta := map[string]string{schema.MetaStamp: strconv.Itoa(s.stamp)}
	if reading := s.theirs.Reading(); reading != s.tx.reading() {
		meta[schema.MetaUnit] = reading.String()
	}
	return schema.Event{
		Kind:      schema.Save,
		Actor:     schema.Human,
		Artifacts: []schema.Artifact{original, labels, merged},
		Meta:      meta,
	}, nil
}

// act records the save, and then all that follows from it.
func (s *save) act(request schema.Event) error {
	request.Text = s.difference()
	if s.stamp == byGit {
		request.Meta[schema.MetaBy] = schema.ByGit
	}
	e, err := s.tx.Try(request)
	if err != nil {
		return err
	}
	s.causes = []string{schema.Ref(e.Seq)}
	s.follow()
	defer s.holdBrought() // last, since one that has landed elsewhere is completed
	if !s.trusted() {
		s.distrust()
		return nil
	}
	return s.obey()
}

// difference returns what the person changed, as a short patch.
func (s *save) difference() string {
	const (
		headerLines = 2
		maxLine     = 200  // characters
		enough      = 2000 // bytes
	)
	before, after := s.base.String(), s.theirs.String()
	patch, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), 0)
	var out strings.Builder
	for i, line := range slices.Collect(strings.Lines(patch)) {
		sign, text := line[:1], line[1:]
		changed := i >= headerLines && (sign == "+" || sign == "-")
		if changed && out.Len() < enough {
			out.WriteString(sign + " " + schema.Line(text, maxLine) + "\n")
		}
	}
	return strings.TrimSpace(out.String())
}

// hand makes a request in the person's name. If it is refused, the task says so.
func (s *save) hand(e schema.Event) {
	e.Actor = schema.Human
	e.Hand = e.Kind != schema.Move
	e.Causes = s.causes
	if _, err := s.tx.Do(e); err != nil {
		s.notice(e.Task, err.Error())
	}
}

// notice has the file tell the person something under a task. An empty text clears that.
func (s *save) notice(id, text string) {
	_, _ = s.tx.Try(schema.Event{Kind: schema.Notice, Actor: schema.Baton, Task: id, Text: text, Causes: s.causes})
}
