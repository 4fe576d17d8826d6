//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"os"
	"os/exec"
)

// modes is empty: this system has no sandbox.
var modes []Mode

func helperCommand(helperSpec) (*exec.Cmd, error) {
	self, err := os.Executable()
	cmd := exec.Command(self)
	Isolate(cmd)
	return cmd, err
}

func confine(helperSpec) ([]*os.File, error) { return nil, nil }

func listeningPorts() ([]int, error) { return nil, errors.ErrUnsupported }

// KillByEnv does nothing on this system.
func KillByEnv(string) {}
