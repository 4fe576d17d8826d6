package sandbox

// This file writes the profile for macOS. It has no build tag, so that it is tested everywhere.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// seatbeltBase denies all, and then allows what any build needs. It allows no way to
// start a program outside the sandbox: no Apple events, no open, no launchd job.
const seatbeltBase = `(version 1)
(deny default)
(allow process-fork process-exec sysctl-read pseudo-tty ipc-posix-shm ipc-posix-sem user-preference-read)
(allow signal process-info* mach-priv-task-port (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.system.logger" "com.apple.system.notification_center" "com.apple.logd" "com.apple.bsd.dirhelper"
  "com.apple.trustd" "com.apple.trustd.agent" "com.apple.FSEvents"))
(allow file-read-metadata)
(allow file-read-data (vnode-type DIRECTORY))
(allow file-read* (literal "/dev/random" "/dev/urandom" "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/tty" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// seatbeltArguments returns the arguments of sandbox-exec. In a profile a later rule wins.
// Paths go in as parameters, so that none can be read as part of it.
// appleDirs are the directories in which Apple's own tools write, whatever TMPDIR says.
func seatbeltArguments(spec helperSpec, appleDirs []string) (args []string) {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	parameter := func(path string) string {
		name := fmt.Sprint("P", len(args)/2)
		args = append(args, "-D", name+"="+path)
		return fmt.Sprintf("(param %q)", name)
	}
	for _, path := range spec.Access.Read {
		fmt.Fprintf(&profile, "(allow file-read* file-map-executable (subpath %s))\n", parameter(path))
	}
	for _, path := range spec.Access.Write {
		subpath := "(subpath " + parameter(path) + ")"
		fmt.Fprintf(&profile, "(allow file-read* file-write* file-map-executable %s)\n", subpath)
		fmt.Fprintf(&profile, "(allow network-bind network-inbound network-outbound %s)\n", subpath)
	}
	for _, dir := range appleDirs {
		for _, name := range []string{"tmp.", "xcrun_db", "clang", "com.apple.DeveloperTools"} {
			fmt.Fprintf(&profile, "(allow file-read* file-write* (prefix %s))\n", parameter(dir+"/"+name))
		}
	}
	for _, port := range spec.ClosedPorts {
		if !slices.Contains(spec.OpenPorts, port) {
			fmt.Fprintf(&profile, "(deny network-outbound (remote ip \"localhost:%d\"))\n", port)
		}
	}
	return append(args, "-p", profile.String())
}

var netstatListener = pattern(`^tcp\S*\s+\d+\s+\d+\s+\S*\.(\d+)\s+\S+\s+LISTEN`)

// portsInNetstat returns the listening ports in the output of macOS's netstat -an.
func portsInNetstat(output string) (ports []int) {
	for _, digits := range captured(netstatListener(), output) {
		if port, err := strconv.Atoi(digits); err == nil {
			ports = append(ports, port)
		}
	}
	return ports
}
