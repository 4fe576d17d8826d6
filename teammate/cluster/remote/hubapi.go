package remote

// This file holds what a machine asks of the hub, besides what its members ask at their desks.

import (
	"context"
	"time"

	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/workspace"
)

// Hello asks for a session.
type Hello struct {
	Secret string // a secret of the machine's folder, by which it takes its name back after a kill
	Roles  []string
}

// Welcome starts one.
type Welcome struct {
	Session   string
	Ledger    string        // its name
	Heartbeat time.Duration // how often the hub must hear from the machine
	Format    string        // of git's ids
	GitFiles  map[string]string
	Git       GitSettings
	Model     config.Model // the team's, with no host
	HubOnly   string       // why the work on the hub's branch stays on the hub, or ""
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

// Snapshot is a member's work so far.
type Snapshot struct {
	Job   workspace.Job
	Files workspace.Files
	Pack  Blob
}

// HubAPI is all that a machine can ask of the hub.
type HubAPI interface {
	// Enlist gives a teammate a desk.
	Enlist(ctx context.Context, recruit Recruit) error
	// Leave gives a desk up, and whatever its member holds.
	Leave(ctx context.Context, member string) error
	// Part ends the session.
	Part(ctx context.Context) error
	// Fetch returns the objects for the latest order of a member or an job, but for those of a commit that the machine has.
	// refs are the names of those of the order's refs that the machine lacks.
	Fetch(ctx context.Context, holder, known string, refs []string) (Blob, error)
	// Deposit leaves a member's work so far with the hub.
	Deposit(ctx context.Context, member string, parcel Snapshot) error
	// NextCheck waits for a check to run. None comes unless checkers names the machine.
	NextCheck(ctx context.Context) (teammate.CheckJob, error)
	// AwaitRecall returns nil once nobody waits for an job.
	AwaitRecall(ctx context.Context, job string) error
	// Report says how an errand ended.
	Report(ctx context.Context, job string, report teammate.CheckReport) error
}

type hubClient struct{ c client }

func (p hubClient) Enlist(ctx context.Context, recruit Recruit) error {
	return do(ctx, p.c, "Enlist", recruit)
}

func (p hubClient) Leave(ctx context.Context, member string) error {
	return do(ctx, p.c, "Leave", member)
}

func (p hubClient) Part(ctx context.Context) error { return do(ctx, p.c, "Part") }

func (p hubClient) Fetch(ctx context.Context, holder, known string, refs []string) (Blob, error) {
	return call[Blob](ctx, p.c, "Fetch", holder, known, refs)
}

func (p hubClient) Deposit(ctx context.Context, member string, parcel Snapshot) error {
	return do(ctx, p.c, "Deposit", member, parcel)
}

func (p hubClient) NextCheck(ctx context.Context) (teammate.CheckJob, error) {
	return call[teammate.CheckJob](ctx, p.c, "NextCheck")
}

func (p hubClient) AwaitRecall(ctx context.Context, job string) error {
	return do(ctx, p.c, "AwaitRecall", job)
}

func (p hubClient) Report(ctx context.Context, job string, report teammate.CheckReport) error {
	return do(ctx, p.c, "Report", job, report)
}
