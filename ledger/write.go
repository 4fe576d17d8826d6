package ledger

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/ledger/taskfile"
	"baton/schema"
)

// Tx is one write in progress. No model call or check may run inside one.
type Tx struct {
	// Board is the present board, with this write's events so far.
	Board *schema.Board

	ctx       context.Context // for the write's own calls to git, which a cancellation must not cut short
	cancelled func() error    // the caller's context.Err
	l         *Ledger
	began     *schema.Board     // before any of them
	preview   bool              // nothing is to be stored
	objects   map[string][]byte // what a preview would have stored
	pending   []byte            // lines not yet in the journal
	count     int               // how many

	raw      []byte        // the file, as it was read
	sum      string        // its hash
	shows    int           // the event that raw shows, if baton wrote it; else 0
	doc      *taskfile.Doc // the present text, once it has been needed
	part     *taskfile.Doc // or as much of it as has
	theirs   *taskfile.Doc // the file, if it is a save that has been folded in
	leave    bool          // the file must not be replaced now
	problem  error         // why, if the person should hear of it
	textLost bool          // an earlier save is damaged, and the file stands in for it
	force    bool          // replace it even if git has only just written it
}

// Update runs fn as one write, after any hand edit. The events that fn has
// had accepted are stored even if it then returns an error.
func (l *Ledger) Update(ctx context.Context, fn func(*Tx) error) error {
	return l.update(ctx, false, fn)
}

// Sync folds in any hand edit, and brings the file up to date.
func (l *Ledger) Sync(ctx context.Context) error {
	return l.update(ctx, false, func(*Tx) error { return nil })
}

// Record is an Update of one event.
func (l *Ledger) Record(ctx context.Context, request schema.Event) (e schema.Event, err error) {
	endsRun := request.Kind == schema.Stop // no later write may come to bring the file up to date
	err = l.update(ctx, endsRun, func(tx *Tx) (err error) {
		e, err = tx.Do(request)
		return err
	})
	return e, err
}

func (l *Ledger) update(ctx context.Context, force bool, fn func(*Tx) error) error {
	if err := l.restore(ctx); err != nil {
		return err
	}
	if !l.Started() && !disk.Exists(l.Path) {
		return l.missing()
	}
	l.tell(l.leaveOriginal(ctx))
	unlock, err := l.lock(false)
	if err != nil {
		return err
	}
	defer unlock()
	tx := &Tx{ctx: context.WithoutCancel(ctx), cancelled: ctx.Err, l: l, began: l.board, Board: l.board.Clone(), force: force}
	tx.recoverLandings()
	if err := tx.recoverSwaps(); err != nil {
		return err
	}
	if err := tx.load(); err != nil {
		return err
	}
	tx.followBranches()
	result := fn(tx)
	if err := tx.Commit(); err != nil {
		return err
	}
	_ = disk.Step("journal.done", l.journalPath())
	if err := tx.publish(); err != nil {
		const complaint = "the change is in the journal, but %s could not be rewritten, and the next command will try again: %w"
		tx.problem = fmt.Errorf(complaint, l.Name, err)
	}
	l.warn(tx.problem)
	l.saveCheckpoint()
	return result
}

// recoverLandings completes the tasks whose lander died after moving the branch.
func (tx *Tx) recoverLandings() {
	repo := tx.l.Repo
	if repo == nil {
		return
	}
	for _, t := range tx.Board.Tasks {
		wasLanding := t.State == schema.Review && t.Landing != "" && t.Awaiting == ""
		if !wasLanding || !repo.Contains(tx.ctx, repo.Tip(tx.ctx, t.Branch), t.Landing) {
			continue
		}
		landed := schema.Artifact{Kind: schema.Commit, Hash: t.Landing, Paths: schema.Find(t.Artifacts, schema.Commit).Paths}
		_, _ = tx.Try(schema.Event{Kind: schema.Land, Actor: schema.Baton, Task: t.ID, Branch: t.Branch, Artifacts: []schema.Artifact{landed}})
	}
}

// Do decides on a request, and adds its event to the write. A refusal by a
// rule becomes an event too.
func (tx *Tx) Do(request schema.Event) (schema.Event, error) {
	e, err := tx.Try(request)
	if err != nil {
		return e, tx.Refuse(request, err)
	}
	return e, nil
}

// Refuse records that a rule has refused a request, and returns the refusal.
func (tx *Tx) Refuse(request schema.Event, refusal error) error {
	code := schema.Code(refusal)
	switch code {
	case "", schema.BadInput, schema.NothingReady, schema.CodeDuplicate: // nobody tried to break a rule
		return refusal
	}
	e := schema.Event{
		Kind:  schema.Refused,
		Actor: request.Actor,
		Text:  refusal.Error(),
		Meta:  map[string]string{schema.MetaVerb: string(request.Kind), schema.MetaCode: code},
	}
	if t := tx.Board.Task(request.Task); t != nil {
		e.Task = t.ID
	}
	_, _ = tx.Try(e)
	return refusal
}

// Try is [Tx.Do] without a record of a refusal.
func (tx *Tx) Try(request schema.Event) (schema.Event, error) {
	e, err := schema.Decide(tx.Board, request)
	if err != nil {
		return e, err
	}
	e.Seq = tx.Board.Seq + 1
	e.Time = time.Now().UTC().Truncate(time.Millisecond)
	e.Prev = tx.Board.Hash
	e.Version = format
	if !tx.preview {
		if err := tx.queue(&e); err != nil {
			return e, err
		}
	}
	tx.Board.Apply(e)
	return e, nil
}

// queue makes e fit to be stored, gives it its hash, and adds its line to those pending.
func (tx *Tx) queue(e *schema.Event) error {
	if e.Actor == schema.Human && e.User == "" {
		e.User = tx.l.user()
	}
	e.Text = clean(e.Text)
	e.Items = slices.Clone(e.Items)
	for i := range e.Items {
		e.Items[i] = clean(e.Items[i])
	}
	line, err := encodeLine(e)
	if err != nil {
		return err
	}
	if tx.count > 0 { // the line before is no longer the last of its write
		tx.pending = append(tx.pending[:len(tx.pending)-len(lastEnd)], moreEnd...)
	}
	tx.pending = append(tx.pending, line...)
	tx.count++
	return nil
}

func clean(s string) string { return schema.Mask(strings.ToValidUTF8(s, "\ufffd")) }

// Add adds a task with the next free id.
func (tx *Tx) Add(request schema.Event) (schema.Event, error) {
	request.Kind = schema.Add
	request.Task = "T" + strconv.Itoa(tx.Board.MaxID+1)
	if request.Spec != nil && !taskfile.Fits(&schema.Task{ID: request.Task, Spec: *request.Spec, State: schema.Pending}) {
		const remedy = "shorten it, or put it in a file and name that"
		return request, schema.Refuse(schema.BadInput, remedy, "this task has a line longer than the limit of 64 KiB")
	}
	return tx.Do(request)
}

// Commit makes the write's events so far durable.
func (tx *Tx) Commit() error {
	if tx.count == 0 {
		return nil
	}
	l := tx.l
	defer tx.clearPending()
	if err := tx.cancelled(); err != nil { // the events may rest on a call to git that was cut short
		tx.Board = l.board.Clone()
		tx.leave = true
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if err := disk.Append("journal", l.journalPath(), l.end, tx.pending); err != nil {
		tx.Board = l.board.Clone()
		tx.leave = true
		return fmt.Errorf("nothing was changed, since the journal could not be written: %w", err)
	}
	l.board = tx.Board.Clone()
	l.end += int64(len(tx.pending))
	l.behind += tx.count
	disk.Note(l.headPath(), fmt.Sprint(l.board.Seq, " ", l.board.Hash))
	return nil
}

func (tx *Tx) clearPending() {
	tx.pending = nil
	tx.count = 0
}

// headPath holds the last event that was written, so that a cut tail shows.
func (l *Ledger) headPath() string { return filepath.Join(l.Dir, "cache", "head") }

// Put is [Ledger.Put].
func (tx *Tx) Put(kind string, data []byte) (schema.Artifact, error) {
	if !tx.preview {
		return tx.l.Put(kind, data)
	}
	a := schema.Artifact{Kind: kind, Hash: schema.Sum(data)}
	tx.objects[a.Hash] = data
	return a, nil
}

func (tx *Tx) object(hash string) ([]byte, error) {
	if data, ok := tx.objects[hash]; ok {
		return data, nil
	}
	return tx.l.Object(hash)
}

// Preamble returns the prose at the head of the file and in a task's section.
func (tx *Tx) Preamble(id string) string {
	doc, err := tx.excerpt(id)
	if err != nil {
		return ""
	}
	return doc.Context(id)
}
