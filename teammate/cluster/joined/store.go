package joined

// This file fetches from the hub's repository into the machine's, and sends work back.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"baton/schema"
	"baton/teammate/cluster/remote"
	"baton/teammate/workspace"
)

const (
	branches = "refs/heads/"
	tags     = "refs/tags/"
)

// A store is the repository, during one session.
type store struct {
	dir     *directory
	session *remote.Session

	mu      sync.Mutex
	fetched map[string]bool   // commits and trees
	refs    map[string]string // the repository's branches and tags, which are those of the latest order
}

func openStore(ctx context.Context, d *directory, s *remote.Session) (*store, error) {
	if err := removeLocks(d.repo.Dir); err != nil {
		return nil, fmt.Errorf("removing stale locks in %s: %w", d.repo.Dir, err)
	}
	if err := s.Git.Apply(ctx, d.repo); err != nil {
		return nil, fmt.Errorf("applying the hub's git settings: %w", err)
	}
	refs, err := d.repo.Refs(ctx, branches, tags)
	if err != nil {
		return nil, fmt.Errorf("reading the refs in %s: %w", d.repo.Dir, err)
	}
	return &store{dir: d, session: s, fetched: map[string]bool{}, refs: refs}, nil
}

// removeLocks removes the locks that a git that was killed has left. No other process uses this repository.
func removeLocks(gitDir string) error {
	for _, name := range []string{"packed-refs.lock", "config.lock"} {
		if err := os.RemoveAll(filepath.Join(gitDir, name)); err != nil {
			return err
		}
	}
	return filepath.WalkDir(filepath.Join(gitDir, "refs"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".lock") {
			return err
		}
		return os.Remove(path)
	})
}

// fetch gets what the order of a member or a check job needs, or refuses an order that this machine cannot fill as the hub would.
func (s *store) fetch(holder string, order workspace.RemoteOrder) error {
	if err := s.validate(order); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetched[order.Commit] && s.fetched[order.Tree] && maps.Equal(s.refs, order.Refs) {
		return nil
	}
	var missing []string
	for name, id := range order.Refs {
		if s.refs[name] != id {
			missing = append(missing, name)
		}
	}
	life := s.session.Life
	pack, err := s.session.Hub().Fetch(life, holder, s.known(order), missing)
	if err != nil {
		return err
	}
	if err := s.session.Blobs.Unpack(life, s.dir.repo, pack); err != nil {
		return workspace.MachineFault("the hub's commits could not be stored", err)
	}
	s.fetched[order.Commit] = true
	s.fetched[order.Tree] = true
	return workspace.MachineFault("the hub's tags could not be stored", s.setRefs(order.Refs, missing))
}

func (s *store) validate(order workspace.RemoteOrder) error {
	if !remote.IsID(order.Commit) || !remote.IsID(order.Tree) {
		return errors.New("the hub's order names no commit")
	}
	for name, id := range order.Refs {
		isRef := strings.HasPrefix(name, branches) || strings.HasPrefix(name, tags)
		if !isRef || strings.ContainsAny(name, " \n") || !remote.IsID(id) {
			return fmt.Errorf("the hub's order has the bad ref %q", schema.Line(name, 200))
		}
	}
	for _, glob := range order.Needs {
		if len(workspace.MatchCopyGlobs(s.dir.root, []string{glob})) == 0 {
			return schema.InfrastructureFault("put this machine's own version in "+s.dir.root+", and join again",
				"the hub's worktrees get %q through copy, and this machine has no such file", schema.Line(glob, 200))
		}
	}
	return nil
}

// known returns a commit that has been fetched, and is likely to have most of what an order needs; or "".
func (s *store) known(order workspace.RemoteOrder) string {
	if s.fetched[order.Commit] {
		return order.Commit
	}
	for name, id := range s.refs {
		if strings.HasPrefix(name, branches) {
			return id
		}
	}
	return ""
}

// setRefs makes the branches and tags those of the hub. Deletions go first, since a ref's name may have become a directory's.
func (s *store) setRefs(refs map[string]string, changed []string) error {
	var deletions, updates strings.Builder
	for name := range s.refs {
		if refs[name] == "" {
			fmt.Fprintln(&deletions, "delete", name)
		}
	}
	for _, name := range changed {
		fmt.Fprintln(&updates, "update", name, refs[name])
	}
	for _, commands := range []string{deletions.String(), updates.String()} {
		if commands == "" {
			continue
		}
		if err := s.dir.repo.UpdateRefs(s.session.Life, commands); err != nil {
			return err
		}
	}
	s.refs = refs
	return nil
}

// saveSnapshot sends a member's files, except what the hub has in some commits and trees.
func (s *store) saveSnapshot(member string, job workspace.Job, files workspace.Files, known []string) error {
	life := s.session.Life
	pack, err := s.session.Blobs.Pack(life, s.dir.repo, []string{files.Tree}, known)
	if err != nil {
		return workspace.MachineFault("the work could not be sent", err)
	}
	files.Changed = nil // the hub works that out
	return s.session.Hub().SaveSnapshot(life, member, remote.Snapshot{Job: job, Files: files, Pack: pack})
}
