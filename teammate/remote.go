package teammate

// This file holds what crosses only to a joined machine, and from it.

import (
	"time"

	"baton/teammate/sandbox"
	"baton/teammate/workspace"
)

// CheckJob is one command to run on one tree, for a machine that checkers names.
type CheckJob struct {
	ID      string
	Order   workspace.RemoteOrder
	Command string
	Offline bool
	Time    time.Duration
	Output  int // bytes
}

// CheckReport is how a check job ended.
type CheckReport struct {
	Result     sandbox.Result
	Advice     string
	Unconfined bool   // nothing confined it
	Failure    string // why the machine could not run it
}
