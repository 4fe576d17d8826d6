package sandbox

// This file applies Landlock: as a second barrier inside namespaces, and as the only one without them.

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"baton/ledger/disk"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// minLandlock is the first version that stops a command from truncating any file. It came with Linux 6.2.
const minLandlock = 3

// applyLandlock restricts the calling thread.
func applyLandlock(spec helperSpec) error {
	if abi, err := ll.LandlockGetABIVersion(); err != nil || abi < minLandlock {
		if spec.Mode.Namespaces {
			return nil
		}
		return errors.New("this kernel has no Landlock of version 3 or later")
	}
	config := landlock.V11.BestEffort()
	var rules []landlock.Rule
	if spec.Mode.Namespaces {
		config.HandledAccessNet = 0
		rules = fileRules(mountAccess(spec.Mounts))
	} else {
		config.HandledAccessNet = ll.AccessNetConnectTCP
		a := spec.Access
		a.Read = append(a.Read, "/proc")
		a.Write = slices.Concat(a.Write, devices, under("/dev", "ptmx pts shm"))
		rules = append(fileRules(a), portRules(spec)...)
	}
	ruleset, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return fmt.Errorf("building Landlock's rules: %w", err)
	}
	defer unix.Close(ruleset)
	if err := ll.LandlockRestrictSelf(ruleset, flags); err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	return nil
}

// mountAccess allows reading all that is mounted, and writing where a mount does.
func mountAccess(mounts []mount) access {
	a := access{Read: []string{"/"}, Write: []string{"/dev"}}
	for _, m := range mounts {
		if m.Writable {
			a.Write = append(a.Write, m.Path)
		}
	}
	return a
}

func fileRules(a access) (rules []landlock.Rule) {
	add := func(paths []string, forDir, forFile func(string) landlock.FSRule) {
		for _, path := range paths {
			if disk.IsDir(path) {
				rules = append(rules, forDir(path).IgnoreIfMissing())
			} else if forFile != nil && exists(path) {
				rules = append(rules, forFile(path).IgnoreIfMissing())
			}
		}
	}
	add(a.List, func(dir string) landlock.FSRule { return landlock.PathAccess(ll.AccessFSReadDir, dir) }, nil)
	add(a.Read,
		func(dir string) landlock.FSRule { return landlock.RODirs(dir) },
		func(file string) landlock.FSRule { return landlock.ROFiles(file) })
	add(a.Write,
		func(dir string) landlock.FSRule {
			return landlock.RWDirs(dir).WithRefer().WithResolveUnix().WithIoctlDev()
		},
		func(file string) landlock.FSRule { return landlock.RWFiles(file).WithResolveUnix().WithIoctlDev() })
	return rules
}

// portRules leaves a command the ports on which it may start servers of its own. Landlock knows no addresses, and can only allow.
// The ports below 1024 stay closed, so that web, mail and SSH traffic has to go through the proxy.
func portRules(spec helperSpec) (rules []landlock.Rule) {
	const firstUnprivileged = 1024
	open := make([]bool, math.MaxUint16+1)
	for port := firstUnprivileged; port < len(open); port++ {
		open[port] = true
	}
	for _, port := range spec.ClosedPorts {
		open[port] = false
	}
	for _, port := range spec.OpenPorts {
		open[port] = true
	}
	for port, isOpen := range open {
		if isOpen {
			rules = append(rules, landlock.ConnectTCP(uint16(port)))
		}
	}
	return rules
}

// listeningPorts lists the TCP ports on which any process of this machine listens.
func listeningPorts() (ports []int, _ error) {
	const listening = "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, err := os.ReadFile(table)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range strings.Lines(string(data)) {
			fields := strings.Fields(line)
			if len(fields) < 4 || fields[3] != listening {
				continue
			}
			_, hex, _ := strings.Cut(fields[1], ":")
			if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
				ports = append(ports, int(port))
			}
		}
	}
	return ports, nil
}
