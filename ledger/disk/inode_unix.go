//go:build unix

package disk

import (
	"os"
	"syscall"
)

// Identity returns the device and the inode of the file at path, or zeros.
func Identity(path string) (device, inode uint64) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, 0
	}
	st := info.Sys().(*syscall.Stat_t)
	return uint64(st.Dev), st.Ino //nolint:unconvert // Dev is narrower on macOS
}

// Chown gives a file the owner of another, if this process may.
func Chown(path string, like os.FileInfo) {
	st := like.Sys().(*syscall.Stat_t)
	uid, gid := int(st.Uid), int(st.Gid)
	if uid != os.Geteuid() || gid != os.Getegid() {
		_ = os.Chown(path, uid, gid)
	}
}
