package sandbox

// This file starts the helper on macOS, inside Seatbelt.

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// modes are the ways to confine commands.
var modes = []Mode{{Name: "Seatbelt"}}

var appleDirs = sync.OnceValue(func() (dirs []string) {
	for _, name := range []string{"DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"} {
		if out, err := exec.Command("/usr/bin/getconf", name).Output(); err == nil {
			dirs = append(dirs, strings.TrimSpace(string(out)))
		}
	}
	return realPaths(dirs)
})

func helperCommand(spec helperSpec) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding baton's own program: %w", err)
	}
	cmd := exec.Command(self)
	if spec.Mode != unconfined {
		cmd = exec.Command("/usr/bin/sandbox-exec", append(seatbeltArguments(spec, appleDirs()), self)...)
	}
	Isolate(cmd)
	return cmd, nil
}

// confine does nothing, since sandbox-exec has confined the helper.
func confine(helperSpec) ([]*os.File, error) { return nil, nil }

func listeningPorts() ([]int, error) {
	out, err := exec.Command("/usr/sbin/netstat", "-an", "-p", "tcp").Output()
	return portsInNetstat(string(out)), err
}

// KillByEnv does nothing: there is no cheap way here to find a process that has left its group.
func KillByEnv(string) {}
