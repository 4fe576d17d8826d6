package model

// This file shares the hosts' slots between processes.

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"baton/ledger/disk"
	"baton/schema"
)

const (
	slotPoll   = 10 * time.Millisecond
	stickyWait = 2 * time.Second // for the host with the warm cache, before any other will do
)

// ForgetHost forgets the last host, so that the next conversation goes to any free one.
func (c *Client) ForgetHost() { c.sticky = nil }

func (c *Client) anyHostUp() bool { return slices.ContainsFunc(c.hosts, (*host).up) }

// acquire takes a slot on a host. Processes queue on a lock, so they are served in turn.
// The first in the queue waits briefly for the host that has its conversation cached.
func (c *Client) acquire(ctx context.Context) (*host, func(), error) {
	unlimited := len(c.hosts) == 1 && c.hosts[0].Slots == 0
	if unlimited {
		return c.hosts[0], func() {}, nil
	}
	leave, err := disk.Lock(ctx, c.queueLock(), false)
	if err != nil {
		return nil, nil, fmt.Errorf("waiting for a slot on the model's server: %w", err)
	}
	defer leave()
	start := time.Now()
	for ctx.Err() == nil {
		for _, h := range c.candidates(time.Since(start)) {
			if release := c.trySlots(h); release != nil {
				c.sticky = h
				return h, release, nil
			}
		}
		time.Sleep(slotPoll)
	}
	return nil, nil, context.Cause(ctx)
}

// queueLock returns the path of the lock that all users of the same hosts queue on.
func (c *Client) queueLock() string {
	var pool strings.Builder
	for _, h := range c.hosts {
		pool.WriteString(h.URL)
	}
	return filepath.Join(c.locks, "queue-"+shortSum(pool.String()))
}

// candidates lists the hosts to try after so long a wait, the best first. If all are down, any may be tried.
func (c *Client) candidates(waited time.Duration) []*host {
	hosts := slices.Clone(c.hosts)
	if c.anyHostUp() {
		hosts = slices.DeleteFunc(hosts, func(h *host) bool { return !h.up() })
	}
	i := slices.Index(hosts, c.sticky)
	if i < 0 {
		return hosts
	}
	if waited < stickyWait {
		return []*host{c.sticky}
	}
	hosts[0], hosts[i] = hosts[i], hosts[0]
	return hosts
}

// trySlots takes one of a host's slots, and returns how to release it, or nil if none is free.
func (c *Client) trySlots(h *host) (release func()) {
	for slot := range max(h.Slots, 1) {
		name := fmt.Sprintf("slot-%s-%d", shortSum(h.URL), slot)
		if release := disk.TryLock(filepath.Join(c.locks, name)); release != nil {
			return release
		}
	}
	return nil
}

// shortSum makes part of a file's name from any text.
func shortSum(text string) string { return schema.Sum([]byte(text))[:12] }
