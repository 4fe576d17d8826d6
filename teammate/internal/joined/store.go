package joined

// This file feeds the machine's repository from the hub's.

import (
	"errors"
	"sync"

	"baton/teammate/internal/remote"
	"baton/teammate/internal/seat"
	"baton/teammate/internal/worktree"
)

// hubBranch is at the latest commit that came whole.
const hubBranch = "hub"

// A store is the repository, during one session.
type store struct {
	folder  *folder
	session *remote.Session

	mu    sync.Mutex
	whole map[string]bool // the commits and trees that have come
}

// fetch gets what the order of a member or an errand needs.
func (s *store) fetch(holder string, order seat.Order) error {
	if !remote.IsID(order.Commit) || !remote.IsID(order.Tree) {
		return errors.New("the hub's order names no commit")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.whole[order.Commit] && s.whole[order.Tree] {
		return nil
	}
	repo, life := s.folder.repo, s.session.Life
	known := order.Commit
	if !s.whole[known] {
		known = repo.Tip(hubBranch)
	}
	pack, err := s.session.Post().Fetch(life, holder, known)
	if err != nil {
		return err
	}
	if err := s.session.Shelf.Unpack(life, repo, pack); err != nil {
		return worktree.MachineFault("the hub's commits could not be stored", err)
	}
	if known != order.Commit {
		_, _ = repo.Run("update-ref", "refs/heads/"+hubBranch, order.Commit) // without it, the next fetch is only larger
	}
	if s.whole == nil {
		s.whole = map[string]bool{}
	}
	s.whole[order.Commit] = true
	s.whole[order.Tree] = true
	return nil
}

// deposit sends a member's files, but for what the hub has in some commits and trees.
func (s *store) deposit(member string, job worktree.Job, files worktree.Files, known []string) error {
	life := s.session.Life
	pack, err := s.session.Shelf.Pack(life, s.folder.repo, []string{files.Tree}, known)
	if err != nil {
		return worktree.MachineFault("the work could not be sent", err)
	}
	files.Changed = nil // the hub works that out
	return s.session.Post().Deposit(life, member, remote.Parcel{Job: job, Files: files, Pack: pack})
}
