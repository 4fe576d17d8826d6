//go:build !unix

package sandbox

import (
	"os"
	"os/exec"
)

// Isolate does nothing: this system has no sessions.
func Isolate(*exec.Cmd) {}

// Kill ends a process.
func Kill(pid int) {
	if p, err := os.FindProcess(pid); err == nil {
		_ = p.Kill() // the process may have ended
	}
}
