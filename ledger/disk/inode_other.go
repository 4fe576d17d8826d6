//go:build !unix

package disk

import "os"

// Identity returns zeros: this system has no inodes.
func Identity(string) (device, inode uint64) { return 0, 0 }

// Chown does nothing: this system has no such owners.
func Chown(string, os.FileInfo) {}
