package site

import (
	"context"
	"slices"
	"sync"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/seat"
)

// Clerk writes events in one member's name. It is safe for concurrent use.
type Clerk struct {
	Name string
	Role func() string // finding it may mean reading the roles, so it waits until it is needed

	site *Site

	mu     sync.Mutex
	causes []string
}

// Clerk returns a clerk for the member of that name.
func (s *Site) Clerk(name string) *Clerk {
	role := sync.OnceValue(func() string { return s.Team.RoleOf(name) })
	return &Clerk{Name: name, Role: role, site: s}
}

// Member returns in whose name the clerk writes.
func (c *Clerk) Member() schema.Member { return schema.Member{Name: c.Name, Role: c.Role()} }

// Because sets the causes of the events to come.
func (c *Clerk) Because(causes ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.causes = causes
}

// Request starts an event.
func (c *Clerk) Request(kind schema.Kind, id, text string) schema.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return schema.Event{Kind: kind, Actor: c.Name, Role: c.Role(), Task: id, Text: text, Causes: slices.Clone(c.causes)}
}

// Attach stores text, if there is any, for an event to carry.
func (c *Clerk) Attach(e *schema.Event, kind, text string) error {
	if text == "" {
		return nil
	}
	a, err := c.site.Ledger.Put(kind, []byte(text))
	if err != nil {
		return err
	}
	e.Artifacts = append(slices.Clip(e.Artifacts), a)
	return nil
}

// Refuse records a refusal of a request of that kind, and returns it. Any other error is only returned.
func (c *Clerk) Refuse(ctx context.Context, kind schema.Kind, id string, refusal error) error {
	if schema.Code(refusal) == "" {
		return refusal
	}
	return c.site.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		return tx.Refuse(c.Request(kind, id, ""), refusal)
	})
}

// Log records something that happened, and changes nothing.
func (c *Clerk) Log(ctx context.Context, id, text string) {
	_, err := c.site.Ledger.Record(ctx, c.Request(schema.Log, id, text))
	c.site.Warn(err)
}

// Stop records that a limit was reached, and returns the refusal.
func (c *Clerk) Stop(ctx context.Context, id string, reached seat.Reached) error {
	return c.site.Ledger.Update(ctx, func(tx *ledger.Tx) error { return c.StopIn(tx, id, reached) })
}

// StopIn is [Clerk.Stop] within a write.
func (c *Clerk) StopIn(tx *ledger.Tx, id string, reached seat.Reached) error {
	remedy := "the person can say how to go on"
	if reached.Limit != "" {
		remedy = "the person can raise the limit in team.yaml"
	}
	refusal := schema.Refuse(schema.CodeLimit, remedy, "%s", reached)
	e := c.Request(schema.Limit, id, refusal.Error())
	if reached.Limit != "" {
		e.Meta = map[string]string{schema.MetaLimit: string(reached.Limit)}
	}
	if _, err := tx.Try(e); err != nil {
		return err
	}
	return refusal
}
