package tasks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/workspace"
)

// This file finds the ledger and the member that a command means.

// Open returns the service for the ledger in file, and the member name as the actor of a command.
// With no file it finds one, and with no name the actor is the user. Inside a teammate's command or
// worktree, the actor can only be that teammate.
func Open(ctx context.Context, file, name string) (_ *Service, actor teammate.Actor, _ error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, actor, fmt.Errorf("finding the current directory: %w", err)
	}
	file, err = findLedger(ctx, dir, file)
	if err != nil {
		return nil, actor, err
	}
	name, err = findMember(dir, name)
	if err != nil {
		return nil, actor, err
	}
	l, err := ledger.Open(ctx, file)
	if err != nil {
		return nil, actor, err
	}
	s := New(l)
	if name != schema.Human && (l.Started() || disk.Exists(l.Path)) {
		s.Members.Renew(name)
	}
	return s, s.Actor(name, teammate.Command), nil
}

// findLedger returns the ledger that is meant. A worktree's copy stands for the real one.
func findLedger(ctx context.Context, dir, file string) (string, error) {
	if file != "" {
		abs, _ := filepath.Abs(file)
		original, _ := workspace.Containing(abs)
		return cmp.Or(original, ledger.AsListed(file)), nil
	}
	if original, _ := workspace.Containing(dir); original != "" {
		return original, nil
	}
	return ledger.Find(ctx, dir)
}

func findMember(dir, name string) (string, error) {
	_, owner := workspace.Containing(dir)
	if config.CheckName(owner) != nil {
		owner = os.Getenv(workspace.AsVariable)
	}
	owner = strings.ToLower(owner)
	name = strings.ToLower(name)
	if name != "" && owner != "" && name != owner {
		return "", schema.Refuse(schema.CodeWrongName, "leave out --as", "this shell or worktree belongs to %s, and cannot act as %s", owner, name)
	}
	name = cmp.Or(name, owner, schema.Human)
	return name, config.CheckName(name)
}
