package sandbox

// This file turns a layout into the mounts of a new root directory.

import (
	"fmt"
	"os"
	"path/filepath"

	"baton/ledger/disk"
)

var (
	devices     = under("/dev", "null zero full random urandom tty")
	deviceLinks = []link{
		{"/dev/fd", "/proc/self/fd"}, {"/dev/ptmx", "pts/ptmx"},
		{"/dev/stdin", "/proc/self/fd/0"}, {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
	}
)

// mountTable makes the private root, and returns a directory for the new root and what to mount there, in order.
// hosts are more lines for /etc/hosts.
func (l *layout) mountTable(hosts string) (newRoot string, table []mount, err error) {
	l.addKernelFiles(hosts)
	root, err := l.writePrivateFiles()
	if err != nil {
		return "", nil, err
	}
	defer root.Close()

	if _, isAllowed := l.mounts["/"]; !isAllowed {
		table = append(table, mount{Path: "/", Source: l.privateRoot})
	}
	for _, m := range l.sorted() {
		needed, err := l.makeMountPoint(root, m)
		if err != nil {
			return "", nil, fmt.Errorf("making a mount point for %s: %w", m.Path, err)
		}
		if needed {
			table = append(table, m)
		}
	}
	for _, link := range append(l.links, deviceLinks...) {
		if l.isPrivate(l.above(link.path)) {
			symlink(root, link.path, link.target)
		}
	}
	newRoot = filepath.Join(l.scratch, "mount")
	return newRoot, table, os.MkdirAll(newRoot, 0o755)
}

func (l *layout) addKernelFiles(hosts string) {
	l.addPrivate(false, "/dev")
	l.addReal(false, devices...) // a device can be written on a read-only mount, and its mode cannot
	l.mounts["/dev/shm"] = mount{Path: "/dev/shm", Type: "tmpfs", Writable: true}
	l.mounts["/dev/pts"] = mount{Path: "/dev/pts", Type: "devpts", Writable: true}
	l.mounts["/proc"] = mount{Path: "/proc", Type: "proc"}
	name, _ := os.Hostname() // the JVM looks it up
	l.addFile("/etc/hosts", hosts+"127.0.0.1 localhost "+name+"\n"+readSettings("/etc/hosts"))
}

// makeMountPoint creates a mount's mount point, and reports whether the mount would change anything.
func (l *layout) makeMountPoint(root *os.Root, m mount) (needed bool, _ error) {
	parent := l.above(m.Path)
	switch {
	case m.Path == "/":
		return true, nil
	case l.isPrivate(parent) && l.isPrivate(m):
		return m.text == nil && m.Writable != parent.Writable, nil
	case l.isPrivate(parent) && m.isReal() && !disk.IsDir(m.Path):
		return true, create(root, m.Path, new(""))
	case l.isPrivate(parent):
		return true, create(root, m.Path, nil)
	case m.isReal():
		return !parent.isReal() || m.Writable != parent.Writable, nil
	case l.isPrivate(m) || m.Source == "":
		return exists(m.Path), nil
	}
	// A cache that does not exist yet, in a toolchain or a worktree. If it cannot be made, its tool says so.
	return os.MkdirAll(m.Path, 0o755) == nil, nil
}
