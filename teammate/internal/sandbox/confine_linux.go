package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Name is what confines commands on this system.
const Name = "Landlock"

// Available returns why commands cannot be confined, or nil. Before its third
// version Landlock lets any file be truncated.
func Available() error {
	if abi, err := ll.LandlockGetABIVersion(); err != nil || abi < 3 {
		return errors.New("this kernel has no Landlock of version 3 or later (Linux 6.2)")
	}
	return nil
}

// Landlock restricts a whole process, so this program runs itself again with
// the grant in this variable, restricts that process, and becomes the command.
const grantVariable = "BATON_CONFINE"

func confine(g grant, argv, env []string) ([]string, []string, error) {
	if abi, _ := ll.LandlockGetABIVersion(); g.Offline && abi < 4 {
		return nil, nil, errors.New("a role is denied the network, which needs Landlock 4 (Linux 6.7); upgrade, or remove network: false")
	}
	data, err := json.Marshal(g)
	self := "/proc/" + strconv.Itoa(os.Getpid()) + "/exe" // still there if the file is replaced
	return append([]string{self}, argv...), append(env, grantVariable+"="+string(data)), err
}

func init() {
	if data, ok := os.LookupEnv(grantVariable); ok {
		fmt.Fprintln(os.Stderr, "baton: cannot confine the command:", become(data))
		os.Exit(126)
	}
}

// devices are those that any command may write. /dev/pts is where it opens a terminal.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts", "/dev/tty", "/dev/shm"}

func become(data string) error {
	var g grant
	if err := json.Unmarshal([]byte(data), &g); err != nil {
		return err
	}
	if err := os.Unsetenv(grantVariable); err != nil {
		return err
	}
	config := landlock.V10.BestEffort()
	if !g.Offline {
		config.HandledAccessNet = 0
	}
	if err := config.Restrict(g.rules()...); err != nil {
		return err
	}
	path, err := exec.LookPath(os.Args[1])
	if err != nil {
		return err
	}
	return syscall.Exec(path, os.Args[1:], os.Environ())
}

func (g grant) rules() []landlock.Rule {
	readable := carve("/", slices.Concat(g.Hide, g.Veil))
	for _, path := range g.Unveil {
		readable = append(readable, carve(path, g.Hide)...)
	}
	writable := g.Own
	for _, dir := range slices.Concat(g.Write, devices) {
		writable = append(writable, carve(dir, g.Protect)...)
	}
	writeDirs := func(dir ...string) landlock.FSRule {
		return landlock.RWDirs(dir...).WithRefer().WithResolveUnix().WithIoctlDev()
	}
	writeFiles := func(file ...string) landlock.FSRule { return landlock.RWFiles(file...).WithIoctlDev() }
	return slices.Concat(
		[]landlock.Rule{landlock.PathAccess(ll.AccessFSReadDir, "/")},
		allow(readable, landlock.RODirs, landlock.ROFiles),
		allow(writable, writeDirs, writeFiles))
}

// allow returns a rule for each of the paths that exists.
func allow(paths []string, dirs, files func(...string) landlock.FSRule) (rules []landlock.Rule) {
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir():
			rules = append(rules, dirs(path).IgnoreIfMissing())
		default:
			rules = append(rules, files(path).IgnoreIfMissing())
		}
	}
	return rules
}

// carve returns paths that cover all of root except the holes. Landlock can
// only allow, so a hole is made by allowing everything beside it.
func carve(root string, holes []string) (paths []string) {
	if slices.ContainsFunc(holes, func(hole string) bool { return within(root, hole) }) {
		return nil
	}
	if !slices.ContainsFunc(holes, func(hole string) bool { return within(hole, root) }) {
		return []string{root}
	}
	entries, _ := os.ReadDir(root)
	for _, e := range entries {
		if e.Type()&os.ModeSymlink == 0 { // a link's target is covered, or not, in its own place
			paths = append(paths, carve(filepath.Join(root, e.Name()), holes)...)
		}
	}
	return paths
}

// Sweep kills the processes that inherited a variable, given as NAME=value.
// It finds those of ours that have left their process group.
func Sweep(variable string) {
	entries, _ := os.ReadDir("/proc")
	var buf bytes.Buffer
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil && pid != os.Getpid() {
			if bytes.Contains(environ(pid, &buf), []byte("\x00"+variable+"\x00")) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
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
