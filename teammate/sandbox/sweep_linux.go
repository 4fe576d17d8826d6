package sandbox

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// KillByEnv kills the processes that inherited a variable, given as NAME=value.
// This finds a command's processes that have left its process group.
func KillByEnv(variable string) {
	entries, _ := os.ReadDir("/proc") // without /proc, no process can be found
	var buf bytes.Buffer
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil && pid != os.Getpid() {
			if bytes.Contains(environ(pid, &buf), []byte("\x00"+variable+"\x00")) {
				_ = syscall.Kill(pid, syscall.SIGKILL) // the process may have ended
			}
		}
	}
}

// environ returns a NUL and then a process's variables, in buf. It is called
// for every process after every command, and os.ReadFile takes thrice the system calls.
func environ(pid int, buf *bytes.Buffer) []byte {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/environ", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	f := os.NewFile(uintptr(fd), "environ")
	defer f.Close()
	buf.Reset()
	buf.WriteByte(0)
	_, _ = buf.ReadFrom(f) // a process that has ended needs no killing
	return buf.Bytes()
}
