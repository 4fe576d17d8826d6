// Package seat is the line between the side that works and the side that decides.
//
// A member knows only a [Desk]. Every argument and result is a plain value that
// survives JSON, and a [*schema.Refusal] is an ordinary answer, so the two sides
// need not share a process. The desk trusts nothing that it is told.
package seat

import (
	"context"
	"time"

	"baton/schema"
)

// Desk is all that one member can do on one ledger.
type Desk interface {
	Tasks
	Mail
	Guard
	Shift
	Memory
}

// Tasks moves tasks. The command line, a model's tools and MCP all call these.
type Tasks interface {
	// Task returns a task as it now stands.
	Task(ctx context.Context, id string) (*schema.Task, error)
	// Add adds a task at the end of the file.
	Add(ctx context.Context, spec schema.Spec) (*schema.Task, error)
	// Claim takes a task, to do or to review.
	Claim(ctx context.Context, want Want) (Assignment, error)
	// Submit sends a task to review, if it breaks no rule and its checks pass.
	Submit(ctx context.Context, id string, sub Submission) (*schema.Task, error)
	// DiffPage returns a page of a task's change, from 1, and notes that the member has seen it.
	DiffPage(ctx context.Context, id string, page int) (string, error)
	// Approve approves a submission, with one piece of evidence for each criterion.
	Approve(ctx context.Context, id string, evidence []string) (*schema.Task, error)
	// Reject sends a task back with a list of issues.
	Reject(ctx context.Context, id string, issues []string) (*schema.Task, error)
	// Handoff passes a task, with the work so far, to another member.
	Handoff(ctx context.Context, id, to, note string) (*schema.Task, error)
	// Release gives a task up, and keeps the work so far.
	Release(ctx context.Context, id, reason string) (*schema.Task, error)
	// Block stops a task until the person answers, and keeps the work so far.
	Block(ctx context.Context, id, reason string) (*schema.Task, error)
	// Answer unblocks a task. The answer becomes one of its notes.
	Answer(ctx context.Context, id, text string) (*schema.Task, error)
	// Cancel ends a task undone, and keeps the work so far.
	Cancel(ctx context.Context, id, reason string) (*schema.Task, error)
	// Reopen makes a task that has ended pending again.
	Reopen(ctx context.Context, id, reason string) (*schema.Task, error)
}

// Mail carries a member's messages.
type Mail interface {
	// Send delivers a letter, and returns one message for each recipient.
	Send(ctx context.Context, letter Letter) ([]schema.Message, error)
	// Inbox returns the unread mail, and the person's edits to the member's tasks.
	Inbox(ctx context.Context) ([]schema.Message, error)
	// Ack marks messages that Inbox returned as read.
	Ack(ctx context.Context, messages []schema.Message) error
}

// Guard judges a tool call before it acts. Each refusal is an event.
type Guard interface {
	// MayWrite refuses an edit that the role or a rule forbids.
	MayWrite(ctx context.Context, edit Edit) error
	// MayRun refuses a command that a rule denies.
	MayRun(ctx context.Context, command string) error
	// Refuse records a refusal that the member's side has made, and returns it.
	Refuse(ctx context.Context, refusal schema.Refusal) error
	// Stop records that the job in hand has reached a limit, and returns the refusal.
	Stop(ctx context.Context, reached Reached) error
}

// Shift is what a teammate's own loop needs: to find a job, be set up for it, and account for it.
type Shift interface {
	// Next waits until there is something to do. Mail counts only from mailAfter on.
	Next(ctx context.Context, mailAfter time.Time) (Duty, error)
	// Charter returns the member's role and settings, as they now stand.
	Charter(ctx context.Context) (Charter, error)
	// Take claims a task for a duty, in the name of a model.
	Take(ctx context.Context, duty Duty, model string) (Assignment, error)
	// AwaitLoss returns nil once the claim on the task in hand has ended.
	AwaitLoss(ctx context.Context) error
	// Begin starts an attempt at the task in hand, and prepares the worktree for it.
	Begin(ctx context.Context) (Bench, error)
	// Browse prepares the worktree for a job with no task, at the branch's tip.
	Browse(ctx context.Context) (Bench, error)
	// Files lists the files in the worktree that can be part of a change.
	Files(ctx context.Context) ([]string, error)
	// ReviewBrief returns what a reviewer is told besides the task. A bare one leaves out the change.
	ReviewBrief(ctx context.Context, bare bool) (Review, error)
	// Skill returns a skill's text, or a file that comes with it.
	Skill(ctx context.Context, name, file string) (string, error)
	// Remember adds a line to the member's own notes.
	Remember(ctx context.Context, note string) error
	// StartTurn refuses a turn, counted from 1, that the limits do not allow.
	StartTurn(ctx context.Context, turn int) error
	// RecordTurn journals a turn. What the member then does has that event as its cause.
	RecordTurn(ctx context.Context, turn Turn) error
	// Announce says what the member is doing.
	Announce(ctx context.Context, state Activity) error
	// Log records something that happened, and changes nothing.
	Log(ctx context.Context, text string) error
	// Retire releases the task in hand at no cost to its attempts.
	Retire(ctx context.Context, reason string) error
	// Pause retires from the task in hand, and holds the team up for a fault of the machine or of a provider.
	Pause(ctx context.Context, why string) error
	// Finish tidies up after the task in hand: it keeps stray work, and lands what is approved.
	Finish(ctx context.Context) error
}
