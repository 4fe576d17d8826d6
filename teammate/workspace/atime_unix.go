//go:build unix

package workspace

import "golang.org/x/sys/unix"

// wasRead reports whether a file has been read since it was marked, or is gone.
func wasRead(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) != nil || stat.Atim.Nano() != unread.UnixNano()
}
