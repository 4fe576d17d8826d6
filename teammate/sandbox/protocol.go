package sandbox

// This file holds what baton and the helper say to each other.
//
// The helper reads a helperSpec on descriptor 3, and answers there with one byte and its listeners.
// For each command, baton sends one byte there with four descriptors: a channel, and the three standard streams.
// On the channel baton writes a request, and the helper writes the exitStatus. When baton closes
// its side of a channel, the helper kills that command's process group. When descriptor 3 closes,
// as it does however baton dies, the helper kills them all and exits.

import "time"

// roleVariable makes this program the helper, or the self-test's probe.
const (
	roleVariable = "BATON_SANDBOX_ROLE"
	helperRole   = "helper"
	probeRole    = "probe"
)

// helperTimeout is how long the helper may take to kill a command, or to exit.
const helperTimeout = 10 * time.Second

// helperSpec says how the helper is to confine itself.
type helperSpec struct {
	Mode Mode
	Temp string

	// With namespaces.
	Root   string // the directory that becomes /
	Mounts []mount
	Listen []string

	// Without them.
	Access                 access
	OpenPorts, ClosedPorts []int
}

type request struct {
	Dir, Command string
	Env          []string
}

type exitStatus struct {
	Code  int    // -1 if a signal ended the command
	Fault string // "" if it exited 0
}
