package sandbox

// This file remembers what was found on this machine, since every session needs it.

import (
	"os"
	"slices"
	"sync"
	"time"
)

// A host is the toolchains and caches that the environment leads to.
type host struct {
	toolchains []string
	private    []string // what lies among those or the system's files, and must be hidden
	settings   []settingsFile
	managers   []packageManager
	goCache    string
	broad      []string

	env   []string
	found time.Time
}

var latestHost struct {
	sync.Mutex
	*host
}

// findHost looks again after a while, so that a paused team finds a tool that the user has installed.
func findHost() *host {
	const validFor = 30 * time.Second
	latestHost.Lock()
	defer latestHost.Unlock()
	env := os.Environ()
	if h := latestHost.host; h != nil && time.Since(h.found) < validFor && slices.Equal(h.env, env) {
		return h
	}
	h := &host{toolchains: toolchainPaths(), private: privateSystemFiles(), env: env, found: time.Now()}
	h.goCache, h.broad = goBuildCache(), broadDirectories()
	h.managers = findManagers()
	h.settings = settingsFiles()
	for _, root := range h.toolchains {
		h.private = append(h.private, secretsInRoot(root)...)
		h.settings = append(h.settings, settingsInRoot(root)...)
	}
	latestHost.host = h
	return h
}
