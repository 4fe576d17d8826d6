// Package hub lets other machines join a run. It gives each of their members a
// desk in the run's own process, so the ledger keeps its one writer.
//
// A machine holds one lease for all of its members. It is a stranger: it names
// none of them, and reaches only their desks.
package hub

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/cluster/remote"
	"baton/teammate/scheduler"
	"baton/teammate/tasks"
)

const (
	longestLease = time.Minute     // a shorter lease in team.yaml holds for machines too
	longestBeat  = 2 * time.Second // between a machine's signs of life
	grace        = 4 * time.Second // for a machine to send its work and part
)

// Hub serves the machines that join one run.
type Hub struct {
	service atomic.Pointer[tasks.Service]
	link    *remote.Link
	server  *server // nil unless it is the hub's own
	wake    func()
	invite  string
	resume  func() // nil unless the hub leaves the work to the machines

	life    context.Context
	end     context.CancelFunc
	started chan struct{}
	aside   sync.WaitGroup
	gate    sync.Mutex // machines come in one at a time

	mu       sync.Mutex
	machines map[string]*machine
	refused  map[string]string // each machine's latest session whose late call was recorded
	closed   bool
}

// Open connects to the server at a URL, or starts a [Local] one. Machines wait until [Hub.Start].
// wake is called when one has come or gone.
func Open(ctx context.Context, s *tasks.Service, url, version string, wake func()) (*Hub, error) {
	h := &Hub{wake: wake, started: make(chan struct{}), machines: map[string]*machine{}, refused: map[string]string{}}
	h.service.Store(s)
	h.life, h.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := h.connect(ctx, url, version); err != nil {
		h.Close(false)
		return nil, err
	}
	return h, nil
}

func (h *Hub) connect(ctx context.Context, url, version string) (err error) {
	if url == Local {
		h.server, err = startServer(ctx, filepath.Join(h.service.Load().Ledger.LiveDir(), "nats"))
		if err != nil {
			return err
		}
		url = h.server.hubURL
	}
	address, err := remote.ParseAddress(url)
	if err != nil {
		return err
	}
	h.invite = address.String()
	if h.server != nil {
		h.invite = h.server.joinURL
	}
	h.link, err = remote.Dial(address, "", version)
	if err != nil {
		return err
	}
	return h.link.Serve(ctx, h.receive)
}

// Invitation returns the URL that a machine joins with.
func (h *Hub) Invitation() string { return h.invite }

// Delegate has the hub's own authors take only what no machine can do, until [Hub.Close].
func (h *Hub) Delegate() (err error) {
	h.resume, err = scheduler.Delegate(h.service.Load().Ledger)
	return err
}

// Start lets machines in.
func (h *Hub) Start() {
	h.aside.Go(h.endLeases)
	h.aside.Go(h.passOnChanges)
	context.AfterFunc(h.link.Life(), h.wake)
	close(h.started)
}

// Use has the hub go by a site's settings from now on, and returns why it can serve no longer, if so.
func (h *Hub) Use(s *tasks.Service) error {
	h.service.Store(s)
	return context.Cause(h.link.Life())
}

func (h *Hub) lease() time.Duration { return min(h.service.Load().Team.Lease, longestLease) }

func (h *Hub) log(text string) { h.service.Load().Events(tasks.Baton).Log(h.life, "", text) }

func (h *Hub) joined() []*machine {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.machines))
}

func (h *Hub) members() (all []*member) {
	for _, m := range h.joined() {
		all = append(all, m.memberList()...)
	}
	return all
}

// receive sees to one request, and never waits.
func (h *Hub) receive(name string, request remote.Packet) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m := h.machines[name]
	switch {
	case m != nil && m.session == request.Session && m.life.Err() == nil:
		m.receive(request)
	case h.closed || !isClosed(h.started):
	case request.Session == "":
		h.aside.Go(func() { h.greet(name, request) })
	default:
		h.link.Answer(name, request, remote.Packet{Lapsed: true})
		if h.refused[name] != request.Session {
			h.refused[name] = request.Session
			h.aside.Go(func() { h.log("a late call from " + name + " was refused, since its lease had ended") })
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// endLeases sends away the machines that have been silent for too long.
func (h *Hub) endLeases() {
	for h.life.Err() == nil {
		lease := h.lease()
		for _, m := range h.joined() {
			if time.Since(*m.heard.Load()) > lease && m.life.Err() == nil {
				h.aside.Go(func() { m.evict("was silent for " + lease.String() + ", so its lease ran out") })
			}
		}
		sleep(h.life, max(lease/8, 50*time.Millisecond))
	}
}

// passOnChanges wakes each desk when the journal grows. The more desks there are, the more changes are told as one.
func (h *Hub) passOnChanges() {
	changes := h.service.Load().Ledger.Watch(h.life, 3*disk.Poll)
	for h.life.Err() == nil {
		select {
		case <-h.life.Done():
		case <-changes:
		}
		members := h.members()
		for _, member := range members {
			select {
			case member.changes <- struct{}{}:
			default: // a signal is waiting already
			}
		}
		sleep(h.life, time.Duration(len(members))*2*time.Millisecond)
	}
}

// Quiet reports whether every member of every machine has looked at b, and found nothing to do.
func (h *Hub) Quiet(b *schema.Board) bool {
	members := h.service.Load().Members
	return !slices.ContainsFunc(h.members(), func(m *member) bool {
		last := members.Heartbeat(m.name)
		return last.State != teammate.Down && (last.State != teammate.Idle || last.Seen != b.Seq)
	})
}

// Playing lists the members of other machines that have a role, and can reach their model.
func (h *Hub) Playing(role string) (names []string) {
	members := h.service.Load().Members
	for _, m := range h.members() {
		if m.role == role && members.Heartbeat(m.name).State != teammate.Down {
			names = append(names, m.name)
		}
	}
	return names
}

// Close has each machine send its work and part. Unless the run is over, they then wait for another.
func (h *Hub) Close(over bool) {
	h.mu.Lock()
	again := h.closed
	h.closed = true
	h.mu.Unlock()
	if again {
		return
	}
	h.askToLeave(over || h.server != nil)
	h.end()
	h.gate.Lock() // one may have been coming in
	for _, m := range h.joined() {
		m.evict("was sent away, since the run has ended")
	}
	h.gate.Unlock()
	h.aside.Wait()
	if h.link != nil {
		h.link.Close()
	}
	if h.server != nil {
		h.server.stop()
	}
	if h.resume != nil {
		h.resume()
	}
}

func (h *Hub) askToLeave(over bool) {
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		machines := h.joined()
		if len(machines) == 0 {
			return
		}
		for _, m := range machines {
			h.link.Answer(m.name, remote.Packet{Caller: m.hello.Caller, Session: m.session}, remote.Packet{Closing: true, Over: over})
		}
	}
}
