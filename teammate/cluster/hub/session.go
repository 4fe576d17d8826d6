package hub

// This file starts a machine's session.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"baton/schema"
	"baton/teammate/cluster/remote"
)

// answerHello answers a machine that asks for a session.
func (h *Hub) answerHello(name string, request remote.Packet) {
	h.gate.Lock()
	defer h.gate.Unlock()
	if h.life.Err() != nil {
		return
	}
	m, err := h.admit(name, request)
	if err == nil {
		h.link.Answer(name, request, remote.Packet{Body: m.welcome})
		return
	}
	refusal := schema.Explain(err)
	if refusal == nil {
		refusal = &schema.Refusal{Code: schema.CodePaused, Message: "the hub failed: " + err.Error(), Remedy: "fix that, and join again"}
	}
	if h.life.Err() == nil {
		h.link.Answer(name, request, remote.Packet{Refusal: refusal})
	}
}

func (h *Hub) admit(name string, request remote.Packet) (*machine, error) {
	var hello remote.Hello
	if err := json.Unmarshal(request.Body.Data, &hello); err != nil {
		return nil, fmt.Errorf("decoding the hello of %s: %w", name, err)
	}
	h.mu.Lock()
	old := h.machines[name]
	h.mu.Unlock()
	switch {
	case old == nil:
	case old.hello.Caller == request.Caller && old.hello.ID >= request.ID:
		return old, nil
	case old.secret != hello.Secret && old.life.Err() == nil:
		return nil, schema.Refuse(schema.CodeNameTaken, "give this one another --name, or wait "+h.lease().String()+" if the other is gone",
			"a machine called %s has joined already", name)
	default:
		old.disconnect("was started again")
	}
	for _, role := range hello.Roles {
		if err := h.checkRole(role); err != nil {
			return nil, err
		}
	}
	return h.startSession(name, request, hello)
}

func (h *Hub) checkRole(role string) error {
	if roles := h.service.Load().Team.Library().RoleNames(); !slices.Contains(roles, role) {
		return schema.Refuse(schema.BadInput, schema.Suggest(role, roles), "the hub has no role %q", schema.Line(role, 80))
	}
	return nil
}

func (h *Hub) startSession(name string, request remote.Packet, hello remote.Hello) (*machine, error) {
	m := &machine{hub: h, name: name, session: rand.Text(), hello: request, secret: hello.Secret, blobs: h.link.BlobStore(name)}
	m.members = map[string]*remoteWorker{}
	if err := m.blobs.Create(h.life); err != nil {
		return nil, err
	}
	welcome, err := h.welcome(m.session)
	if err != nil {
		return nil, err
	}
	m.welcome, err = m.blobs.Wrap(h.life, welcome)
	if err != nil {
		return nil, err
	}
	h.log("the machine " + name + " joined")
	m.life, m.end = context.WithCancel(h.life)
	m.lastHeard.Store(new(time.Now()))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.machines[name] = m
	return m, nil
}

func (h *Hub) welcome(session string) ([]byte, error) {
	s := h.service.Load()
	format, err := s.Ledger.Repo.ObjectFormat(h.life)
	if err != nil {
		return nil, err
	}
	w := remote.Welcome{Session: session, Ledger: s.Ledger.Name, Format: format, GitFiles: map[string]string{}}
	w.Heartbeat = min(h.lease()/5, maxHeartbeat)
	w.Model = s.Team.ModelFor(s.Team.Library(), s.Team.Template(schema.Coder))
	w.Model.Hosts = nil
	w.Git, err = remote.GitSettingsOf(h.life, s.Ledger.Repo)
	if err != nil {
		return nil, err
	}
	b, err := s.Ledger.Board()
	if err != nil {
		return nil, err
	}
	w.HubOnly = s.Placement(h.life, b).OfBranch()
	for _, name := range remote.GitFiles {
		if data, err := os.ReadFile(filepath.Join(s.Ledger.Repo.Common, name)); err == nil {
			w.GitFiles[name] = string(data)
		}
	}
	return json.Marshal(w)
}
