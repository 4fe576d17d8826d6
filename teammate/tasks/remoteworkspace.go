package tasks

// This file keeps the work of members on other machines. The hub has no worktree for them: it has the tree that each last sent.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"baton/ledger/disk"
	"baton/ledger/git"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/change"
	"baton/teammate/config"
	"baton/teammate/workspace"
)

// sent is what a member last sent, as the hub has worked it out.
type sent struct {
	Job   workspace.Job   `json:"job"`
	Files workspace.Files `json:"files"`
}

// isRemote reports whether a member is on a joined machine.
func isRemote(member string) bool { return config.MachineOf(member) != "" }

func (m WorkspaceManager) sentPath(member string) string {
	return filepath.Join(m.Ledger.Dir, "sent", member+".json")
}

// A remoteWorkspace is a member's worktree on a joined machine, as far as the hub knows it.
type remoteWorkspace struct {
	WorkspaceManager
	member string
}

// lastSent returns the zero value if the member has sent nothing.
func (w remoteWorkspace) lastSent() (last sent) {
	data, err := os.ReadFile(w.sentPath(w.member))
	if err == nil {
		err = json.Unmarshal(data, &last)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		w.Ledger.WarnIf(err)
	}
	return last
}

func (w remoteWorkspace) lastJob() (job workspace.Job, linked bool) { return w.lastSent().Job, false }

func (w remoteWorkspace) holds(t *schema.Task) bool { return w.lastSent().isFor(t) }

func (s sent) isFor(t *schema.Task) bool { return s.Job.Task == t.ID && s.Job.Claim == t.Claimed }

func (w remoteWorkspace) snapshot(ctx context.Context, t *schema.Task) (change.Work, error) {
	last := w.lastSent()
	if !last.isFor(t) {
		return change.Work{}, nil
	}
	repo := w.Ledger.Repo
	work, err := change.Commit(ctx, repo, t, last.Job.Base, last.Files, last.Job.Time)
	if err == nil || hasObject(ctx, repo, last.Files.Tree) {
		return work, err
	}
	return change.Work{}, nil // git has pruned it, and the task must not wait for it for ever
}

func hasObject(ctx context.Context, repo *git.Repo, id string) bool {
	return repo.Has(ctx, id)
}

// Receive keeps what a member has sent for an order, whose objects have come. If the work needs
// what only the hub has, the task goes back to the hub's own team with the rest of that work.
func (m WorkspaceManager) Receive(ctx context.Context, member string, order workspace.RemoteOrder, files workspace.Files) error {
	tree, err := m.Ledger.Repo.TreeOf(ctx, files.Tree)
	if err != nil {
		return err
	}
	files.Tree = tree
	files, err = m.Worktrees.Received(ctx, order.Job.Base, files, order.Bounds)
	if err != nil {
		return err
	}
	data, err := json.Marshal(sent{Job: order.Job, Files: files})
	if err != nil {
		return err
	}
	if err := disk.WriteFile("job", m.sentPath(member), data); err != nil {
		return err
	}
	why, paths := files.HubOnly()
	if why == "" {
		return nil
	}
	t, err := m.Ledger.Task(order.Job.Task)
	if err != nil || t.Owner != member || t.Claimed != order.Job.Claim || t.State != schema.InProgress {
		return err
	}
	reason := "it stays on the hub, since " + why + "; make again what the work so far lacks: " + someOf(paths)
	return m.release(ctx, t, schema.NewHubOnlyRelease(t.ID, reason, why))
}

// fill returns an order, which the member's machine carries out.
func (w remoteWorkspace) fill(ctx context.Context, member occupant, order workspace.Order) (teammate.Workspace, error) {
	away, err := w.Worktrees.OrderFor(ctx, w.Team, member.branch, order.Commit, cmp.Or(order.Files, order.Commit))
	away.Job = order.Job
	return teammate.Workspace{Order: &away}, err
}

// addFiles puts submitted files into an order.
func (m WorkspaceManager) addFiles(ctx context.Context, order *workspace.RemoteOrder, artifacts []schema.Artifact) (err error) {
	repo := m.Ledger.Repo
	entries := map[string]git.Entry{}
	for _, a := range artifacts {
		if a.Kind != schema.File {
			continue
		}
		data, err := m.Ledger.Object(a.Hash)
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
