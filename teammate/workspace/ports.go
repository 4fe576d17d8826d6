package workspace

// This file gives each worktree ten ports of its own.

import (
	"hash/crc32"
	"net"
	"strconv"
)

// The ports lie below those that Linux and macOS give to connections.
const (
	firstPort = 20000
	portsEach = 10
	blocks    = 1200
)

// freePorts returns the first of ten ports that no other worktree has, and on which nothing listens; or 0.
// The search starts at a hash of the worktree's path, so that the worktrees of other repositories seldom collide with it.
func (m Manager) freePorts(root string) int {
	taken := map[int]bool{}
	for _, t := range m.All() {
		taken[t.Port] = true
	}
	start := int(crc32.ChecksumIEEE([]byte(root)) % blocks)
	for i := range blocks {
		port := firstPort + (start+i)%blocks*portsEach
		if !taken[port] && allFree(port) {
			return port
		}
	}
	return 0
}

func allFree(first int) bool {
	for port := first; port < first+portsEach; port++ {
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err != nil {
			return false
		}
		listener.Close()
	}
	return true
}
