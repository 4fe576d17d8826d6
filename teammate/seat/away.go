package seat

// This file holds what crosses only to a joined machine, and from it.

import (
	"time"

	"baton/teammate/sandbox"
	"baton/teammate/workspace"
)

// Order tells a joined machine what a worktree is to hold. It has none of the hub's paths.
type Order struct {
	Commit string
	Tree   string // the files to put on top
	Job    workspace.Job
	Bounds workspace.Bounds
	Copy   []string // globs, for files in the machine's own folder
	Setup  string
	Needs  []string          // those of Copy that bring files on the hub, and so have to on the machine
	Refs   map[string]string // the ids of the hub's tags and of the branch, by their full names
}

// Errand is one command to run on one tree, for a machine that checkers names.
type Errand struct {
	ID      string
	Order   Order
	Command string
	Offline bool
	Time    time.Duration
	Output  int // bytes
}

// Report is how an errand ended.
type Report struct {
	Result  sandbox.Result
	Advice  string
	Free    bool   // nothing confined it
	Trouble string // why the machine could not run it
}
