package remote

// This file holds what a machine asks of the hub, besides what its members ask at their desks.

import (
	"context"
	"time"

	"baton/teammate/config"
	"baton/teammate/seat"
	"baton/teammate/workspace"
)

// Hello asks for a session.
type Hello struct {
	Folder string // a secret of the machine's folder, by which it takes its name back after a kill
	Roles  []string
}

// Welcome starts one.
type Welcome struct {
	Session  string
	Ledger   string        // its name
	Beat     time.Duration // how often the hub must hear from the machine
	Format   string        // of git's ids
	GitFiles map[string]string
	Git      GitSettings
	Model    config.Model // the team's, with no host
	HubOnly  string       // why the work on the hub's branch stays on the hub, or ""
}

// GitFiles are those of the hub's git folder that a machine's repository needs too.
var GitFiles = []string{"shallow", "info/exclude", "info/attributes"}

// Recruit is a teammate that a machine brings. Its name follows from its role, its number and its machine.
type Recruit struct {
	Role    string
	Number  int
	Agent   string
	Sandbox string // what confines its commands, or off
}

// Parcel is a member's work so far.
type Parcel struct {
	Job   workspace.Job
	Files workspace.Files
	Pack  Blob
}

// Post is all that a machine can ask of the hub.
type Post interface {
	// Enlist gives a teammate a desk.
	Enlist(ctx context.Context, recruit Recruit) error
	// Leave gives a desk up, and whatever its member holds.
	Leave(ctx context.Context, member string) error
	// Part ends the session.
	Part(ctx context.Context) error
	// Fetch returns the objects for the latest order of a member or an errand, but for those of a commit that the machine has.
	// refs are the names of those of the order's refs that the machine lacks.
	Fetch(ctx context.Context, holder, known string, refs []string) (Blob, error)
	// Deposit leaves a member's work so far with the hub.
	Deposit(ctx context.Context, member string, parcel Parcel) error
	// Errand waits for a check to run. None comes unless checkers names the machine.
	Errand(ctx context.Context) (seat.Errand, error)
	// AwaitRecall returns nil once nobody waits for an errand.
	AwaitRecall(ctx context.Context, errand string) error
	// Report says how an errand ended.
	Report(ctx context.Context, errand string, report seat.Report) error
}

type postClient struct{ c client }

func (p postClient) Enlist(ctx context.Context, recruit Recruit) error {
	return do(ctx, p.c, "Enlist", recruit)
}

func (p postClient) Leave(ctx context.Context, member string) error {
	return do(ctx, p.c, "Leave", member)
}

func (p postClient) Part(ctx context.Context) error { return do(ctx, p.c, "Part") }

func (p postClient) Fetch(ctx context.Context, holder, known string, refs []string) (Blob, error) {
	return call[Blob](ctx, p.c, "Fetch", holder, known, refs)
}

func (p postClient) Deposit(ctx context.Context, member string, parcel Parcel) error {
	return do(ctx, p.c, "Deposit", member, parcel)
}

func (p postClient) Errand(ctx context.Context) (seat.Errand, error) {
	return call[seat.Errand](ctx, p.c, "Errand")
}

func (p postClient) AwaitRecall(ctx context.Context, errand string) error {
	return do(ctx, p.c, "AwaitRecall", errand)
}

func (p postClient) Report(ctx context.Context, errand string, report seat.Report) error {
	return do(ctx, p.c, "Report", errand, report)
}
