package sandbox

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// KillByEnv kills the processes that inherited a variable, given as NAME=value.
// This finds a command's processes that have left its process group.
func KillByEnv(variable string) {
	entries, _ := os.ReadDir("/proc") // without /proc, no process can be found
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		environ, _ := os.ReadFile("/proc/" + e.Name() + "/environ") // a process that has ended needs no killing
		if strings.Contains("\x00"+string(environ), "\x00"+variable+"\x00") {
			_ = syscall.Kill(pid, syscall.SIGKILL) // likewise
		}
	}
}
