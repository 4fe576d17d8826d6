package tasks

// This file takes in work and feedback from outside, each piece once.

import (
	"context"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
)

// Arrival is a task from outside. It has only fields that run nothing.
type Arrival struct {
	Key    string // tells it from every other, for good
	Title  string
	Source string // a line that says where it is from, and tells it from every other in a copy of the file
	Body   string
	Accept []string
	After  []string // the keys of other arrivals; one that is no task is left out

	Held     bool // as a new task, it waits for the user
	Selected bool // the user has picked it, which ends such a wait
}

// heldImport is the reason on a task that is held.
const heldImport = "imported, and held for you: GitHub does not confirm that its author may write to the repository. " +
	"Read it, then answer it or delete its state line to have it done"

// Arrived is the task that an arrival is.
type Arrived struct {
	*schema.Task
	New bool
}

// Waits reports whether the task is held for its author's lack of rights.
func (a Arrived) Waits() bool { return a.State == schema.Blocked && a.Reason == heldImport }

// AddArrivals adds, in one write, those that are no task yet. It returns the task of each.
func (d *Desk) AddArrivals(ctx context.Context, arrivals []Arrival) (all []Arrived, _ error) {
	if len(arrivals) == 0 {
		return nil, nil
	}
	specs := make([]schema.Spec, len(arrivals))
	for i, a := range arrivals {
		spec, err := vet(d.site, schema.Spec{Title: a.Title, Body: a.Source + "\n" + a.Body, Accept: a.Accept})
		if err != nil {
			return nil, err
		}
		specs[i] = spec
	}
	if err := createFile(d.site.Ledger); err != nil {
		return nil, err
	}
	err := d.write(ctx, func(tx *ledger.Tx) error {
		all = nil
		ids := knownArrivals(tx.Board, arrivals, specs)
		for i, a := range arrivals {
			known := ids[a.Key] != ""
			if !known {
				e, err := tx.Add(d.arrive(a, specs[i], ids))
				if err != nil {
					return err
				}
				ids[a.Key] = e.Task
			}
			if err := d.holdOrRelease(tx, tx.Board.Task(ids[a.Key]), a, specs[i], known); err != nil {
				return err
			}
			all = append(all, Arrived{Task: tx.Board.Task(ids[a.Key]), New: !known})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// holdOrRelease blocks a new task that is to wait. It releases one that the user has since picked,
// unless the text has changed: then what they picked is not what the task says.
func (d *Desk) holdOrRelease(tx *ledger.Tx, t *schema.Task, a Arrival, spec schema.Spec, known bool) (err error) {
	sameText := t.Title == spec.Title && t.Body == spec.Body
	switch {
	case !known && a.Held:
		_, err = tx.Do(schema.Event{Kind: schema.Block, Actor: schema.Baton, Task: t.ID, Text: heldImport})
	case a.Selected && Arrived{Task: t}.Waits() && sameText:
		e := d.clerk.Request(schema.Answer, t.ID, "a label selected it")
		e.Free = true
		_, err = tx.Do(e)
	}
	return err
}

// knownArrivals returns the tasks that arrivals already are, by key. A clone has the file and no journal, so it knows them by their source.
func knownArrivals(b *schema.Board, arrivals []Arrival, specs []schema.Spec) map[string]string {
	firstLine := func(body string) string {
		line, _, _ := strings.Cut(body, "\n")
		return line
	}
	bySource := map[string]string{}
	for _, t := range b.Tasks {
		bySource[firstLine(t.Body)] = t.ID
	}
	ids := map[string]string{}
	for i, a := range arrivals {
		id, known := b.Keys[a.Key]
		if !known {
			id = bySource[firstLine(specs[i].Body)]
		}
		ids[a.Key] = id
	}
	return ids
}

func (d *Desk) arrive(a Arrival, spec schema.Spec, ids map[string]string) schema.Event {
	for _, key := range a.After {
		if id := ids[key]; id != "" {
			spec.After = append(spec.After, id)
		}
	}
	e := d.clerk.Request(schema.Add, "", "")
	e.Spec = &spec
	e.Key = a.Key
	return e
}

// Remark is one piece of feedback on a pull request.
type Remark struct {
	Key    string
	Source string // a line that says what it is, and whose
	Text   string
}

// SendBack rejects a task that awaits the merge of a pull request, with those remarks that it has not had yet.
// It returns how many those were. A task that has moved on meanwhile is left alone.
func (d *Desk) SendBack(ctx context.Context, waiting *schema.Task, remarks []Remark) (sent int, _ error) {
	err := d.write(ctx, func(tx *ledger.Tx) error {
		t := tx.Board.Task(waiting.ID)
		if t.Awaiting != waiting.Awaiting || t.Landing != waiting.Landing {
			return nil
		}
		// The verdict is baton's own: the person may be an author, and those who gave it are no members.
		rejection := schema.Event{Kind: schema.Reject, Actor: schema.Baton, Task: t.ID}
		for _, r := range remarks {
			if _, had := tx.Board.Keys[r.Key]; had {
				continue
			}
			heard := d.clerk.Request(schema.Log, t.ID, "imported: "+r.Source)
			heard.Key = r.Key
			heard, err := tx.Do(heard)
			if err != nil {
				return err
			}
			rejection.Causes = append(rejection.Causes, schema.Ref(heard.Seq))
			rejection.Items = append(rejection.Items, strings.TrimSpace(r.Source+"\n"+r.Text))
		}
		sent = len(rejection.Items)
		if sent == 0 {
			return nil
		}
		if _, known := tx.Board.Keys[schema.KeyPull+t.Awaiting]; !known {
			rejection.Key = schema.KeyPull + t.Awaiting
		}
		_, err := tx.Do(rejection)
		return err
	})
	return sent, err
}

// Awaiting lists the tasks that wait for somebody to merge their branch, once those that have been merged are completed.
func (d *Desk) Awaiting(ctx context.Context) ([]*schema.Task, error) {
	if !d.site.Ledger.Started() {
		return nil, nil
	}
	if err := d.write(ctx, func(*ledger.Tx) error { return nil }); err != nil {
		return nil, err
	}
	b, err := d.site.Ledger.Board()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(b.Tasks), func(t *schema.Task) bool { return t.Awaiting == "" }), nil
}
