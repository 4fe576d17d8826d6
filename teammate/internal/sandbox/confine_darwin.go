package sandbox

import (
	"fmt"
	"os/exec"
	"strings"
)

// Name is what confines commands on this system.
const Name = "sandbox-exec"

// Available returns why commands cannot be confined, or nil.
func Available() error {
	_, err := exec.LookPath("/usr/bin/sandbox-exec")
	return err
}

// confine builds a profile, in which a later line wins. Paths go in as
// parameters, so that none can be read as part of it.
func confine(g grant, argv, env []string) ([]string, []string, error) {
	command := []string{"/usr/bin/sandbox-exec"}
	var profile strings.Builder
	profile.WriteString(`(version 1)(allow default)(deny file-write*)(deny signal)(allow signal (target same-sandbox))`)
	profile.WriteString(`(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))`)
	profile.WriteString(`(allow file-write* (regex #"^/dev/tty"))`)
	add := func(verdict string, paths []string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(command))
			command = append(command, "-D", name+"="+path)
			fmt.Fprintf(&profile, "(%s (subpath (param %q)))", verdict, name)
		}
	}
	add("allow file-write*", g.Write)
	add("deny file-write*", g.Protect)
	add("deny file-read-data", g.Veil)
	add("allow file-read-data", g.Unveil)
	add("deny file-read-data", g.Hide)
	add("allow file-read-data file-write*", g.Own)
	if g.Offline {
		profile.WriteString(`(deny network-outbound (remote ip))(deny network-bind (local ip))`)
	}
	return append(append(command, "-p", profile.String()), argv...), env, nil
}

// Sweep does nothing: there is no cheap way here to find a process that has left its group.
func Sweep(string) {}
