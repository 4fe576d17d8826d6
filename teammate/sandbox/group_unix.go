//go:build unix

package sandbox

import (
	"os/exec"
	"syscall"
)

// Isolate makes a command the leader of a new session, away from the terminal.
func Isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Kill ends the process group that pid leads.
func Kill(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) } // the group may have ended
