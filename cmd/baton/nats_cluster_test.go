//go:build unix

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"baton/schema"
	"baton/testdata/tools/harness"
)

// A test may have a process pass for another release.
func init() {
	if other, ok := os.LookupEnv("BATON_TEST_VERSION"); ok {
		version = other
	}
}

// A cluster is a project that is a hub, and its server.
type cluster struct {
	*project
	*harness.NATS
}

func clusterOn(p *project, host string, more ...string) *cluster {
	return &cluster{p, p.StartNATS(host, more...)}
}

func (p *project) newMachine(name string) *project { return &project{*p.Machine(name)} }

// newCluster starts a server on loopback. The project's commands are the hub's.
func newCluster(t *testing.T, files string) *cluster {
	tier(t, "nats", "nats-server")
	return clusterOn(parallel(t, files), "127.0.0.1")
}

// machine returns a machine that has its own user.
func (c *cluster) machine(name string) *project {
	m := c.newMachine(name)
	m.Env = append(m.Env, c.Credentials(name)...)
	return m
}

func (c *cluster) serve(args ...string) *harness.Process {
	return c.Start(append([]string{"run", "--serve", c.URL(), "--workers", "0"}, args...)...)
}

func (c *cluster) join(name string, args ...string) *harness.Process {
	return c.machine(name).Start(append([]string{"join", c.URL()}, args...)...)
}

// awaitLog waits for a log event that contains the text.
func (p *project) awaitLog(text string) {
	p.Helper()
	p.Eventually(text, func() bool {
		return slices.ContainsFunc(p.Events("log"), func(e schema.Event) bool { return strings.Contains(e.Text, text) })
	})
}
