package tasks

// This file keeps the work of members on other machines. The hub has no worktree for them: it has the tree that each last sent.

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate/change"
	"baton/teammate/config"
	"baton/teammate/seat"
	"baton/teammate/workspace"
)

// sent is what a member last sent, as the hub has worked it out.
type sent struct {
	Job   workspace.Job   `json:"job"`
	Files workspace.Files `json:"files"`
}

// isAway reports whether a member is on a joined machine.
func isAway(member string) bool { return config.MachineOf(member) != "" }

func (k Keeper) sentPath(member string) string {
	return filepath.Join(k.Site.Ledger.Dir, "sent", member+".json")
}

// lastSent returns the zero value for a member that has sent nothing.
func (k Keeper) lastSent(member string) (last sent) {
	if isAway(member) {
		data, _ := os.ReadFile(k.sentPath(member))
		_ = json.Unmarshal(data, &last)
	}
	return last
}

// sentFor returns what t's latest author has sent for its latest claim, or nil.
func (k Keeper) sentFor(t *schema.Task) *sent {
	last := k.lastSent(t.Author())
	if last.Job.Task != t.ID || last.Job.Claim != t.Claimed {
		return nil
	}
	return &last
}

// sentWork is [Keeper.snapshot] for an author on another machine.
func (k Keeper) sentWork(ctx context.Context, t *schema.Task) (change.Work, error) {
	last := k.sentFor(t)
	if last == nil {
		return change.Work{}, nil
	}
	repo := k.Site.Ledger.Repo
	work, err := change.Commit(ctx, repo, t, last.Job.Base, last.Files, last.Job.Time)
	if err == nil || hasObject(ctx, repo, last.Files.Tree) {
		return work, err
	}
	return change.Work{}, nil // git has pruned it, and the task must not wait for it for ever
}

func hasObject(ctx context.Context, repo *git.Repo, id string) bool {
	_, err := repo.Run(ctx, "cat-file", "-e", id)
	return err == nil
}

// receive keeps what a member has sent for an order, whose objects have come. If the work needs
// what only the hub has, the task goes back to the hub's own team with the rest of that work.
func (k Keeper) receive(ctx context.Context, member string, order seat.Order, files workspace.Files) error {
	tree, err := k.Site.Ledger.Repo.TreeOf(ctx, files.Tree)
	if err != nil {
		return err
	}
	files.Tree = tree
	files, err = k.Site.Home.Received(ctx, order.Job.Base, files, order.Bounds)
	if err != nil {
		return err
	}
	data, err := json.Marshal(sent{Job: order.Job, Files: files})
	if err != nil {
		return err
	}
	if err := disk.WriteFile("job", k.sentPath(member), data); err != nil {
		return err
	}
	why, paths := files.HubOnly()
	if why == "" {
		return nil
	}
	t, err := k.Site.Task(order.Job.Task)
	if err != nil || t.Owner != member || t.Claimed != order.Job.Claim || t.State != schema.InProgress {
		return err
	}
	return k.takeBack(ctx, t, schema.Event{
		Text: "it stays on the hub, since " + why + "; make again what the work so far lacks: " + someOf(paths),
		Meta: map[string]string{schema.MetaHubOnly: why},
	})
}

// order is [Keeper.checkout] for a member whose machine fills the worktree.
func (k Keeper) order(ctx context.Context, branch string, order workspace.Order) (seat.Bench, error) {
	away, err := k.Site.OrderFor(ctx, branch, order.Commit, cmp.Or(order.Files, order.Commit))
	away.Job = order.Job
	return seat.Bench{Order: &away}, err
}

// addFiles puts submitted files into an order.
func (k Keeper) addFiles(ctx context.Context, order *seat.Order, artifacts []schema.Artifact) (err error) {
	repo := k.Site.Ledger.Repo
	entries := map[string]git.Entry{}
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		data, err := k.Site.Ledger.Object(a.Hash)
		if err != nil {
			return err
		}
		entries[a.Paths[0]], err = repo.Store(ctx, "", string(data))
		if err != nil {
			return err
		}
	}
	order.Tree, err = repo.Amend(ctx, order.Tree, entries)
	return err
}
