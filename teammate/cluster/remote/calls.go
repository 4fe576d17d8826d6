package remote

import (
	"context"
	"os"
	"slices"

	"baton/schema"
	"baton/teammate"
)

// This file lists the calls that a member of another machine may make. A method that is not
// listed here cannot be reached, so a new one stays closed until its guards have been thought through.

var coordinatorCalls = []string{"Next", "Config", "Take", "Pause"}

var attemptCalls = []string{
	"Task", "Add", "Submit", "DiffPage", "Approve", "Reject", "Handoff", "Release", "Block", "Cancel",
	"Send", "Inbox", "Ack",
	"MayWrite", "MayRun", "Refuse", "Stop",
	"Prepare", "AwaitLoss", "Requeue", "Finish",
	"ReviewBrief", "Guides", "Skill", "Remember", "LoadConversation", "SaveConversation",
	"StartTurn", "RecordTurn", "Announce", "Log",
}

// Dispatch makes a member's call on its coordinator or on one of its attempts, and encodes the result.
func Dispatch(ctx context.Context, c teammate.Coordinator, attempt int, req Request) ([]byte, error) {
	if !slices.Contains(coordinatorCalls, req.Method) && !slices.Contains(attemptCalls, req.Method) {
		return nil, schema.Refuse(schema.BadInput, "take the task that the hub offers, and do it in its worktree",
			"a member of another machine cannot call %s", schema.Line(req.Method, 40))
	}
	return route(ctx, c, attempt, req)
}

func route(ctx context.Context, c teammate.Coordinator, attempt int, req Request) ([]byte, error) {
	if slices.Contains(coordinatorCalls, req.Method) {
		return Invoke(ctx, c, req)
	}
	return Invoke(ctx, c.Attempt(attempt), req)
}

// Local returns c, for a worker on this machine. If a test sets BATON_WIRE=json, each call is encoded and decoded on the way.
func Local(c teammate.Coordinator) teammate.Coordinator {
	if os.Getenv("BATON_WIRE") != "json" {
		return c
	}
	return coordinator(func(attempt int) client {
		return func(ctx context.Context, req Request) ([]byte, error) { return route(ctx, c, attempt, req) }
	})
}
