package tasks

import (
	"context"
	"errors"
	"os"
	"slices"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/seat"
	"baton/teammate/site"
)

var errUnsaved = errors.New("the last author's work has to be saved first")

// A claiming is one call of Claim, which may take several writes.
type claiming struct {
	want  seat.Want
	meta  map[string]string // what the claim is made with
	saved map[string]bool   // the tasks whose last author's work it has saved

	got seat.Assignment
	seq int // the last event that its latest write saw
}

// Claim takes a task, to do or to review.
func (d *Desk) Claim(ctx context.Context, want seat.Want) (seat.Assignment, error) {
	inOwnShell := os.Getenv(site.AsVariable) != ""
	if !d.live && !inOwnShell && d.site.Roll.Alive(d.Name()) {
		return seat.Assignment{}, d.nameTaken()
	}
	if want.Worktree && d.site.Ledger.Repo == nil {
		return seat.Assignment{}, schema.Refuse(schema.BadInput, "run git init, or work in place and submit with --artifact",
			"there are no worktrees outside a git repository")
	}
	a, err := d.claim(ctx, want, nil)
	if err != nil {
		return a, err
	}
	if want.Worktree {
		bench, err := d.keeper.furnish(ctx, hand{name: d.Name(), linked: true}, a.Task)
		if err != nil {
			return a, err
		}
		a.Worktree = bench.Dir
		a.Brief += bench.Note
	}
	if a.State == schema.Review && !d.managed {
		a.Brief += d.reviewBrief(ctx, a.Task, false)
	}
	return a, nil
}

func (d *Desk) claim(ctx context.Context, want seat.Want, meta map[string]string) (seat.Assignment, error) {
	c := &claiming{want: want, meta: meta, saved: map[string]bool{}}
	err := d.claimSaving(ctx, c)
	if schema.Code(err) != "" && !d.managed && d.movedSince(c.seq) {
		err = d.claimSaving(ctx, c) // what the write went on to release or land may be what was missing
	}
	if err != nil {
		return seat.Assignment{}, err
	}
	d.trail.claimed(c.got.ID)
	return c.got, nil
}

func (d *Desk) movedSince(seq int) bool {
	b, err := d.site.Ledger.Board()
	return err == nil && b.Seq != seq
}

// claimSaving claims a task, after saving any work on it that is still in a worktree.
func (d *Desk) claimSaving(ctx context.Context, c *claiming) error {
	for {
		err := d.write(ctx, func(tx *ledger.Tx) error {
			err := d.claimIn(ctx, tx, c)
			c.seq = tx.Board.Seq
			return err
		})
		if !errors.Is(err, errUnsaved) {
			return err
		}
		c.saved[c.got.ID] = true
		if err := d.keeper.salvage(ctx, c.got.Author()); err != nil {
			return err
		}
	}
}

func (d *Desk) claimIn(ctx context.Context, tx *ledger.Tx, c *claiming) error {
	t, err := d.choose(ctx, tx.Board, c.want)
	if err != nil {
		return err
	}
	c.got = seat.Assignment{Task: t, Brief: brief(d.site, tx.Board, t, tx.Preamble(t.ID))}
	if d.holds(t) && (c.want.Worktree || d.live) {
		return nil // as after a handoff
	}
	e := d.clerk.Request(schema.Claim, t.ID, "")
	e.Live = d.live
	e.Meta = c.meta
	switch {
	case t.State == schema.Review && (c.want.Review || d.live):
		e.Artifacts = submission(t)
	case t.State == schema.Review:
		return tx.Refuse(e, schema.Refuse(schema.CodeWrongState, "add --review to review it", "%s is %s", t.ID, t.State))
	case c.want.Review:
		return tx.Refuse(e, schema.Refuse(schema.CodeWrongState, "leave out --review", "%s is %s", t.ID, t.State))
	default:
		if err := d.prepareWork(ctx, tx, c, &e); err != nil {
			return err
		}
	}
	_, err = tx.Do(e)
	c.got.Task = tx.Board.Task(t.ID)
	return err
}

func (d *Desk) holds(t *schema.Task) bool { return t.Held() && t.Owner == d.Name() }

// submission returns the artifact by which a reviewer names what t has submitted.
func submission(t *schema.Task) []schema.Artifact {
	return []schema.Artifact{{Kind: schema.Submission, Hash: schema.Digest(t.Artifacts)}}
}

// prepareWork adds to a claim of work its brief, and the commit that it starts from.
func (d *Desk) prepareWork(ctx context.Context, tx *ledger.Tx, c *claiming, e *schema.Event) error {
	b, t := tx.Board, c.got.Task
	if b.Ready(t) && !c.saved[t.ID] && (d.keeper.treeFor(t) != nil || d.keeper.sentFor(t) != nil) {
		return errUnsaved
	}
	if t.State == schema.Rejected {
		if first := d.line().first(ctx, b, t); first != "" {
			return tx.Refuse(*e, schema.Refuse(schema.CodeClaimed, "pick another task", "%s goes back to its author %s first", t.ID, first))
		}
	}
	told, err := tx.Put(schema.Brief, []byte(c.got.Brief))
	if err != nil {
		return err
	}
	e.Artifacts = []schema.Artifact{told}
	repo := d.site.Ledger.Repo
	if repo == nil {
		return nil
	}
	target, err := d.site.MakeTarget(ctx, b.Into)
	if err == nil {
		e.Branch = target.Branch
		e.Artifacts = append(e.Artifacts, schema.Artifact{Kind: schema.Base, Hash: target.Tip})
		return repo.Pin(ctx, target.Tip)
	}
	if c.want.Worktree {
		return err
	}
	return nil // files can be submitted without a commit to start from
}

// choose returns the task that a claim is for.
func (d *Desk) choose(ctx context.Context, b *schema.Board, want seat.Want) (*schema.Task, error) {
	if held := d.inHand(b, want); held != nil {
		meant := b.Task(want.ID) == held
		if d.live && (want.ID == "" || meant) {
			return held, nil
		}
		if want.Worktree && !meant {
			return nil, schema.Refuse(schema.CodeBusy, "submit or release that first", "%s's worktree is in use for %s", d.Name(), held.ID)
		}
	}
	if want.ID != "" {
		return b.Lookup(want.ID)
	}
	if t, _ := d.line().next(ctx, b, want.Review); t != nil {
		return t, nil
	}
	remedy := "baton list says what each task waits for"
	cycles := b.Cycles()
	if i := slices.IndexFunc(b.Tasks, func(t *schema.Task) bool { return cycles[t.ID] != "" }); i >= 0 {
		remedy = "break the cycle " + cycles[b.Tasks[i].ID]
	}
	return nil, schema.Refuse(schema.NothingReady, remedy, "nothing is ready for %s", d.Name())
}

// inHand returns the task that the member holds, if that stands in the way of another claim.
func (d *Desk) inHand(b *schema.Board, want seat.Want) *schema.Task {
	if !d.live && !want.Worktree {
		return nil
	}
	for _, t := range b.Tasks {
		if d.holds(t) && (d.live || d.keeper.treeFor(t) != nil) {
			return t
		}
	}
	return nil
}

func (d *Desk) line() line {
	lone := d.shift != nil && d.shift.lone
	return line{site: d.site, member: d.clerk.Member(), settles: d.live, warm: d.managed, lone: lone}
}
