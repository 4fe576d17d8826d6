//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach keeps a Ctrl-C, or the killing of a teammate, from ending git halfway
// through a change to the user's checkout. With no terminal, a prompt for a
// passphrase fails, and does not hang.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
