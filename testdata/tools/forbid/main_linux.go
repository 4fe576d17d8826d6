// Forbid runs a command as if the kernel lacked some features, to test the sandbox's fallbacks:
//
//	go test -exec "forbid namespaces" ./...
//	go test -exec "forbid namespaces,landlock" ./...
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

func main() {
	fmt.Fprintln(os.Stderr, "forbid:", run(os.Args[1:]))
	os.Exit(2)
}

// run returns only if it fails.
func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: forbid namespaces[,landlock] COMMAND [ARGS]")
	}
	var filter []unix.SockFilter
	for feature := range strings.SplitSeq(args[0], ",") {
		switch feature {
		case "namespaces":
			filter = append(filter, refuseUserNamespaces()...)
		case "landlock":
			filter = append(filter, refuseCall(unix.SYS_LANDLOCK_CREATE_RULESET)...)
		default:
			return fmt.Errorf("there is no feature %q", feature)
		}
	}
	filter = append(filter, verdict(unix.SECCOMP_RET_ALLOW))
	program, err := exec.LookPath(args[1])
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	compiled := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&compiled))); errno != 0 {
		return fmt.Errorf("installing the filter: %w", errno)
	}
	return unix.Exec(program, args[1:], os.Environ())
}

// The places in seccomp's description of a call.
const (
	callNumber    = 0
	firstArgument = 16
)

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func verdict(action uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: action} }

func refuseCall(number uint32) []unix.SockFilter {
	return []unix.SockFilter{
		load(callNumber),
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: 1},
		verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)),
	}
}

// refuseUserNamespaces refuses clone3 altogether, since a filter cannot read its flags. Programs then use clone.
func refuseUserNamespaces() []unix.SockFilter {
	return append(refuseCall(unix.SYS_CLONE3),
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_CLONE, Jf: 3},
		load(firstArgument),
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET, K: unix.CLONE_NEWUSER, Jf: 1},
		verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM)),
	)
}
