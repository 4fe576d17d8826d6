package hub

// This file serves one machine's session.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"baton/schema"
	"baton/teammate/cluster/remote"
	"baton/teammate/config"
	"baton/teammate/tasks"
)

// maxMembers bounds the teammates of one machine.
const maxMembers = 1024

// A machine is a machine that has joined. It is that machine's [remote.HubAPI].
type machine struct {
	hub     *Hub
	name    string
	session string
	hello   remote.Packet
	secret  string
	welcome remote.Blob
	blobs   remote.BlobStore

	life      context.Context
	end       context.CancelFunc
	lastHeard atomic.Pointer[time.Time]
	calls     remote.Once
	leaving   sync.Once
	checks    checkJobs

	mu      sync.Mutex
	members map[string]*remoteWorker
}

func (m *machine) receive(request remote.Packet) {
	m.lastHeard.Store(new(time.Now()))
	if request.ID == 0 {
		return
	}
	act := func(ctx context.Context) remote.Packet {
		data, err := m.act(ctx, request)
		if err != nil {
			data = remote.Failed(err)
		}
		body, err := m.blobs.Wrap(m.life, data)
		if err != nil {
			body.Data = remote.Failed(err)
		}
		return remote.Packet{Body: body, Lapsed: m.life.Err() != nil}
	}
	m.calls.Do(m.life, request, act, func(answer remote.Packet) { m.hub.link.Answer(m.name, request, answer) })
}

func (m *machine) act(ctx context.Context, request remote.Packet) (answer []byte, err error) {
	defer func() { // what a machine sends must not end the run
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a call from %s failed: %v", m.name, fault)
			m.hub.service.Load().Ledger.WarnIf(err)
		}
	}()
	data, err := m.blobs.Unwrap(m.life, request.Body)
	if err != nil {
		return nil, err
	}
	var call remote.Request
	if err := json.Unmarshal(data, &call); err != nil {
		return nil, fmt.Errorf("decoding a call from %s: %w", m.name, err)
	}
	if request.Member == "" {
		return remote.Invoke[remote.HubAPI](ctx, m, call)
	}
	member, err := m.member(request.Member)
	if err != nil {
		return nil, err
	}
	return member.serve(ctx, request.Attempt, call)
}

func (m *machine) member(name string) (*remoteWorker, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if member := m.members[name]; member != nil {
		return member, nil
	}
	return nil, schema.Refuse(schema.CodeWrongName, "a machine acts only as its own members", "%s has no member %q", m.name, schema.Line(name, 80))
}

func (m *machine) memberList() []*remoteWorker {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.members))
}

// disconnect ends the session. None of the machine's calls acts after this, and its tasks are released with the work that it last sent.
func (m *machine) disconnect(why string) {
	m.leaving.Do(func() {
		m.end()
		m.calls.Close()
		m.checks.withdraw()
		m.hub.log("the machine " + m.name + " " + why)
		for _, member := range m.memberList() {
			member.leave("the machine " + m.name + " " + why)
		}
		m.hub.mu.Lock()
		delete(m.hub.machines, m.name)
		m.hub.mu.Unlock()
		m.hub.wake()
	})
}

func (m *machine) AddMember(ctx context.Context, spec remote.MemberSpec) error {
	if err := m.hub.checkRole(spec.Role); err != nil {
		return err
	}
	if spec.Number < 1 || spec.Number > maxMembers || len(m.memberList()) >= maxMembers {
		return schema.Refuse(schema.BadInput, "give --workers a smaller number", "a machine can have %d teammates at most", maxMembers)
	}
	s := m.hub.service.Load()
	self := config.Teammate{Name: config.MemberOn(m.name, spec.Role, spec.Number), Role: spec.Role}
	self.Agent = schema.Line(spec.Agent, 200)
	self.Model = s.Team.ModelFor(s.Team.Library(), s.Team.Template(spec.Role))
	worker, err := newRemoteWorker(ctx, s, tasks.LaunchConfig{Teammate: self, Sandbox: schema.Line(spec.Sandbox, 40)})
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.members[self.Name] = worker
	return nil
}

func (m *machine) RemoveMember(_ context.Context, name string) error {
	member, err := m.member(name)
	if err != nil {
		return err
	}
	member.leave(name + " left")
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.members, name)
	return nil
}

func (m *machine) Disconnect(context.Context) error {
	go m.disconnect("left") // disconnect waits for this call
	return nil
}

func (m *machine) Fetch(ctx context.Context, holder, known string, refs []string) (remote.Blob, error) {
	order := m.checks.order(holder)
	if member, err := m.member(holder); err == nil {
		order = member.order.Load()
	}
	if order == nil {
		return remote.Blob{}, errors.New("there is no order to fetch for")
	}
	repo := m.hub.service.Load().Ledger.Repo
	var shared []string
	if remote.IsID(known) && (known == order.Commit || repo.Resolve(ctx, known) == known) {
		shared = []string{known}
	}
	wanted := []string{order.Commit, order.Tree}
	for _, name := range refs {
		if id := order.Refs[name]; id != "" {
			wanted = append(wanted, id)
		}
	}
	return m.blobs.Pack(m.life, repo, wanted, shared)
}

func (m *machine) SaveSnapshot(_ context.Context, name string, snapshot remote.Snapshot) error {
	member, err := m.member(name)
	if err != nil {
		return err
	}
	s := m.hub.service.Load()
	return member.saveSnapshot(s, snapshot.Job, snapshot.Files, func() error {
		if !remote.IsID(snapshot.Files.Tree) {
			return errors.New("it names no tree")
		}
		return m.blobs.Unpack(m.life, s.Ledger.Repo, snapshot.Pack)
	})
}
