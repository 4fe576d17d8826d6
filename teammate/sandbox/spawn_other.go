//go:build !unix

package sandbox

import (
	"errors"
	"net"
	"os"
	"os/exec"
)

var errNoCommands = errors.New("baton can run commands only on Linux and macOS")

func (s *session) startHelper(helperSpec) ([]net.Listener, error) { return nil, errNoCommands }

func (s *session) launchHelper(helperSpec) error { return errNoCommands }

func (s *session) stopHelper() {}

func (s *session) spawn(request, bool) (*process, error) { return nil, errNoCommands }

func isMapped(string) bool { return true }

// Isolate does nothing: this system has no sessions.
func Isolate(*exec.Cmd) {}

// Kill ends a process.
func Kill(pid int) {
	if p, err := os.FindProcess(pid); err == nil {
		_ = p.Kill() // the process may have ended
	}
}
