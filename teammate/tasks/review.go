package tasks

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/prose"
)

// DiffPage returns one page, from 1, of a task's change, and notes that the member has seen it.
func (d *Desk) DiffPage(ctx context.Context, id string, n int) (string, error) {
	t, err := d.Task(ctx, id)
	if err != nil {
		return "", err
	}
	return d.page(ctx, t, n)
}

func (d *Desk) pages(ctx context.Context, t *schema.Task) ([]string, error) {
	diff, err := change.Shown(ctx, d.site, t)
	read, _, _ := strings.Cut(diff, change.Divider)
	return prose.Paginate(read, prose.PageSize), err
}

func (d *Desk) page(ctx context.Context, t *schema.Task, n int) (string, error) {
	pages, err := d.pages(ctx, t)
	if err != nil {
		return "", err
	}
	if n < 1 || n > len(pages) {
		return "", schema.Refuse(schema.BadInput, fmt.Sprintf("ask for one from 1 to %d", len(pages)), "there is no page %d", n)
	}
	d.trail.saw(schema.Digest(t.Artifacts), n)
	if len(pages) == 1 {
		return pages[0], nil
	}
	return fmt.Sprintf("%s\n[page %d of %d of the change; ask for the others by number]", pages[n-1], n, len(pages)), nil
}

// Approve approves a task's submission, with one piece of evidence for each
// criterion. If that was the last approval needed, the task lands.
func (d *Desk) Approve(ctx context.Context, id string, evidence []string) (*schema.Task, error) {
	t, err := d.site.Task(id)
	if err != nil { // it may be new in the file; then the write says what is wrong
		t = &schema.Task{}
	}
	e := d.clerk.Request(schema.Approve, id, "")
	e.Items = evidence
	e.Artifacts = submission(t)
	hollow := d.weigh(ctx, t, &e)
	d.markNoTerminal(&e)
	err = d.write(ctx, func(tx *ledger.Tx) error {
		if _, err := schema.Decide(tx.Board, e); err != nil {
			return tx.Refuse(e, err)
		}
		if hollow != nil {
			return tx.Refuse(e, hollow)
		}
		if err := d.steered(tx.Board.Task(id)); err != nil {
			return tx.Refuse(e, err)
		}
		_, err := tx.Do(e)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.finish(ctx, id)
}

// weigh notes on an approval how much of the change was seen, and refuses one that rests on nothing.
func (d *Desk) weigh(ctx context.Context, t *schema.Task, e *schema.Event) error {
	if t.State != schema.Review {
		return nil
	}
	if d.live {
		pages, _ := d.pages(ctx, t)
		seen := d.trail.pagesSeen(schema.Digest(t.Artifacts))
		e.Meta = map[string]string{schema.MetaPages: fmt.Sprintf("%d of %d", len(seen), len(pages))}
		if err := d.unseen(t, seen, len(pages)); err != nil {
			return err
		}
	}
	if path := change.Altered(d.site, t.Artifacts); path != "" {
		return schema.Refuse(schema.CodeStale, "put it back, or reject "+t.ID, "`%s` is no longer what was submitted", path)
	}
	return change.Grounded(ctx, d.site, t, e.Items)
}

// unseen refuses a model that has not been shown every page.
func (d *Desk) unseen(t *schema.Task, seen []int, pages int) error {
	if len(seen) == 0 {
		return schema.Refuse(schema.CodeUnseen, "claim its review, and read the change", "%s has been shown none of the change for %s", d.Name(), t.ID)
	}
	var unread []string
	for n := 1; n <= pages; n++ {
		if !slices.Contains(seen, n) {
			unread = append(unread, strconv.Itoa(n))
		}
	}
	if len(unread) == 0 {
		return nil
	}
	return schema.Refuse(schema.CodeUnseen, "read each with read_diff, and then give your verdict",
		"an approval needs all %d pages of the change, and these are unread: page %s", pages, schema.Line(strings.Join(unread, ", "), 200))
}

// Show returns all of a task's change. The person's approval is of what they were last shown, so that is noted.
func (d *Desk) Show(ctx context.Context, t *schema.Task) (string, error) {
	diff, err := d.shown(ctx, t)
	content := schema.Content(t.Artifacts)
	if err != nil || d.Name() != schema.Human || t.State != schema.Review || t.Viewed == content {
		return diff, err
	}
	e := d.clerk.Request(schema.Viewed, t.ID, "")
	e.Artifacts = []schema.Artifact{{Kind: schema.Submission, Hash: content}}
	_, err = d.site.Ledger.Record(ctx, e)
	d.site.Warn(err)
	return diff, nil
}

// Reject sends a task back with a list of issues.
func (d *Desk) Reject(ctx context.Context, id string, issues []string) (*schema.Task, error) {
	e := d.clerk.Request(schema.Reject, id, "")
	e.Items = issues
	return d.do(ctx, e)
}
