//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach keeps a Ctrl-C, or the killing of a teammate, from ending git halfway
// through a change to the person's checkout.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
