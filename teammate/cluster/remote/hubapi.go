package remote

// This file holds what a machine asks of the hub, besides its members' own calls.

import (
	"context"
	"time"

	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/workspace"
)

// Hello asks for a session.
type Hello struct {
	Secret string // a secret of the machine's directory, by which it takes its name back after a kill
	Roles  []string
}

// Welcome starts a session.
type Welcome struct {
	Session   string
	Ledger    string        // the ledger's name
	Heartbeat time.Duration // how often the hub must hear from the machine
	Format    string        // of git's ids
	GitFiles  map[string]string
	Git       GitSettings
	Model     config.Model // the team's, with no host
	HubOnly   string       // why the work on the hub's branch stays on the hub, or ""
}

// GitFiles are those of the hub's git directory that a machine's repository needs too.
var GitFiles = []string{"shallow", "info/exclude", "info/attributes"}

// MemberSpec is a teammate that a machine brings. Its name follows from its role, its number and its machine.
type MemberSpec struct {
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
	// AddMember adds a teammate to the team.
	AddMember(ctx context.Context, spec MemberSpec) error
	// RemoveMember removes a teammate, and releases its task.
	RemoveMember(ctx context.Context, member string) error
	// Disconnect ends the session.
	Disconnect(ctx context.Context) error
	// Fetch returns the objects for the latest order of a member or a job, except those of a commit that the machine has.
	// refs are the names of those of the order's refs that the machine lacks.
	Fetch(ctx context.Context, holder, known string, refs []string) (Blob, error)
	// SaveSnapshot stores a member's work so far on the hub.
	SaveSnapshot(ctx context.Context, member string, snapshot Snapshot) error
	// NextCheck waits for a check to run. A machine gets none unless checkers names it.
	NextCheck(ctx context.Context) (teammate.CheckJob, error)
	// AwaitCancel returns nil once nobody waits for a job.
	AwaitCancel(ctx context.Context, job string) error
	// Report says how a check job ended.
	Report(ctx context.Context, job string, report teammate.CheckReport) error
}

type hubClient struct{ c client }

func (p hubClient) AddMember(ctx context.Context, spec MemberSpec) error {
	return do(ctx, p.c, "AddMember", spec)
}

func (p hubClient) RemoveMember(ctx context.Context, member string) error {
	return do(ctx, p.c, "RemoveMember", member)
}

func (p hubClient) Disconnect(ctx context.Context) error { return do(ctx, p.c, "Disconnect") }

func (p hubClient) Fetch(ctx context.Context, holder, known string, refs []string) (Blob, error) {
	return call[Blob](ctx, p.c, "Fetch", holder, known, refs)
}

func (p hubClient) SaveSnapshot(ctx context.Context, member string, snapshot Snapshot) error {
	return do(ctx, p.c, "SaveSnapshot", member, snapshot)
}

func (p hubClient) NextCheck(ctx context.Context) (teammate.CheckJob, error) {
	return call[teammate.CheckJob](ctx, p.c, "NextCheck")
}

func (p hubClient) AwaitCancel(ctx context.Context, job string) error {
	return do(ctx, p.c, "AwaitCancel", job)
}

func (p hubClient) Report(ctx context.Context, job string, report teammate.CheckReport) error {
	return do(ctx, p.c, "Report", job, report)
}
