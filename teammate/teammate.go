// Package teammate is the members of a team, and what starts them.
//
// A [Seat] is all that a named member can do; the command line, a model's
// tools and MCP are three faces of it. [Work] fills a seat with a model or an
// agent, in a process of its own, and [Seat.Run] starts, watches and stops
// those processes. Files are the only channel between them.
//
// One owner for a task does not mean that a command runs once: after a crash,
// work may be repeated.
//
// This package only names and forwards. docs/architecture.md has a map of the
// packages that do the work.
package teammate

import (
	"context"
	"io"

	"baton/schema"
	"baton/teammate/mergequeue"
	"baton/teammate/plan"
	"baton/teammate/seat"
	"baton/teammate/setup"
	"baton/teammate/site"
	"baton/teammate/supervisor"
	"baton/teammate/tasks"
)

type (
	// Want says what to claim.
	Want = seat.Want
	// Assignment is a claimed task, and what is needed to do it.
	Assignment = seat.Assignment
	// Submission is what an author hands in.
	Submission = seat.Submission
	// Letter is a message to send.
	Letter = seat.Letter

	// Status is the ledger and its team at a glance.
	Status = tasks.Status
	// Need is a task that cannot move without the person.
	Need = tasks.Need
	// Kept is work that has not landed, and that nobody is on.
	Kept = tasks.Kept
	// Tokens is what the models have used.
	Tokens = tasks.Tokens
	// Presence is what a member is doing.
	Presence = site.Presence
	// Checking is a check that is running.
	Checking = site.Checking
	// Undone is what [Seat.Undo] did.
	Undone = mergequeue.Undone

	// Options says how to run a team. The zero value, with a Command, will do.
	Options = supervisor.Options
	// Summary is how a run ended.
	Summary = supervisor.Summary
	// Plan is what the lead made of a goal.
	Plan = plan.Plan

	// Outline is what a run would do.
	Outline = setup.Outline
	// OutlineStep is one task of an [Outline].
	OutlineStep = setup.OutlineStep
	// Diagnosis is what [Seat.Doctor] found about one thing.
	Diagnosis = setup.Diagnosis
)

// Serve offers a seat as MCP tools on a connection, until that closes.
type Serve func(ctx context.Context, s *Seat, conn io.ReadWriteCloser) error

// Work makes the seat a teammate, until ctx ends. Whatever it then holds is
// released, with its work kept.
func Work(ctx context.Context, s *Seat, serve Serve) error {
	return supervisor.Work(ctx, s.local, func(ctx context.Context, conn io.ReadWriteCloser) error { return serve(ctx, s, conn) })
}

// Needs lists the tasks that wait for the person, and why.
func Needs(b *schema.Board) []Need { return tasks.Needs(b) }
