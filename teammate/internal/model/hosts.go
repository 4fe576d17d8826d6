package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/envconfig"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/internal/config"
)

const defaultWindow = 32768

type host struct {
	config.Host
	backend
	key  string
	down time.Time // it is passed over until then
}

func (h *host) redact(s string) string {
	if h.key != "" {
		s = strings.ReplaceAll(s, h.key, "[masked]")
	}
	return s
}

func newHosts(m config.Model) (hosts []*host, err error) {
	if len(m.Hosts) == 0 {
		m.Hosts = []config.Host{{URL: envconfig.ConnectableHost().String()}}
	}
	for _, settings := range m.Hosts {
		h := &host{Host: settings, key: os.Getenv(settings.KeyEnv)}
		if h.KeyEnv != "" && h.key == "" {
			return nil, schema.Refuse(schema.BadInput, "export it, or correct key_env", "the key for %s should be in $%s, which is empty", h.URL, h.KeyEnv)
		}
		if h.API == "openai" || h.API == "" && strings.HasSuffix(strings.TrimRight(h.URL, "/"), "/v1") {
			h.backend = &openAI{strings.TrimRight(h.URL, "/"), h.key}
		} else if h.backend, err = newOllama(h.URL, h.key); err != nil {
			return nil, err
		}
		hosts = append(hosts, h)
	}
	return hosts, nil
}

// Open checks that a model exists and can act, on at least one host. With no
// name it takes a suitable installed one. Slots are shared through files in locks.
func Open(ctx context.Context, m config.Model, limits config.Limits, locks string) (*Client, error) {
	hosts, err := newHosts(m)
	if err != nil {
		return nil, err
	}
	c := &Client{Model: m, hosts: hosts, locks: locks, silence: limits.Model.Silence, retries: limits.Model.Retries}
	var first error
	for _, h := range hosts {
		err := c.probe(ctx, h)
		if err == nil {
			return c, nil
		}
		h.down, first = time.Now().Add(30*time.Second), cmp.Or(first, err)
	}
	return nil, first
}

// ErrNoModel means that the model is not installed, or that none that is will do.
var ErrNoModel = errors.New("no such model")

func (c *Client) probe(ctx context.Context, h *host) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	name, trained, tools := c.Name, 0, false
	if o, ok := h.backend.(*ollama); ok && name == "" {
		name, err = o.choose(ctx, c.Actions == "schema")
	} else if name == "" {
		return schema.Refuse(schema.BadInput, "name one with model: or --model", "%s has no default model", h.URL)
	}
	if err == nil {
		trained, tools, err = h.describe(ctx, name)
	}
	switch {
	case errors.Is(err, ErrNoModel) || schema.Code(err) != "":
		return err
	case err != nil:
		return fmt.Errorf("%w: %s: %s", ErrOutage, h.URL, h.redact(err.Error()))
	case !tools && c.Actions != "schema":
		return schema.Refuse(schema.BadInput, "choose one that does, or let it answer in constrained JSON with --actions schema", "the model %s does not support tools", name)
	}
	// Every teammate must ask for the same size, or the server reloads the model.
	c.Name, c.Window = name, cmp.Or(c.Context, defaultWindow)
	if trained > 0 {
		c.Window = min(c.Window, trained)
	}
	return nil
}

// Redact removes the hosts' keys from text.
func (c *Client) Redact(text string) string {
	for _, h := range c.hosts {
		text = h.redact(text)
	}
	return text
}

// Unstick lets the next conversation go to whichever host is free.
func (c *Client) Unstick() { c.sticky = nil }

func (c *Client) healthy() bool {
	return slices.ContainsFunc(c.hosts, func(h *host) bool { return time.Now().After(h.down) })
}

// acquire takes a slot. Processes queue at a turnstile, so they are served in
// turn; the one at its head waits a little for the host with its warm cache.
func (c *Client) acquire(ctx context.Context) (*host, func(), error) {
	if len(c.hosts) == 1 && c.hosts[0].Slots == 0 {
		return c.hosts[0], func() {}, nil
	}
	pool := ""
	for _, h := range c.hosts {
		pool += h.URL
	}
	leave, err := disk.Lock(ctx, filepath.Join(c.locks, "queue-"+schema.Sum([]byte(pool))[:12]), false)
	if err != nil {
		return nil, nil, err
	}
	defer leave()
	for start := time.Now(); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		usable := slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return c.healthy() && time.Now().Before(h.down) })
		if i := slices.Index(usable, c.sticky); i >= 0 {
			if usable[0], usable[i] = usable[i], usable[0]; time.Since(start) < 2*time.Second {
				usable = usable[:1]
			}
		}
		for _, h := range usable {
			for slot := range max(h.Slots, 1) {
				if release := disk.TryLock(filepath.Join(c.locks, fmt.Sprintf("slot-%.12s-%d", schema.Sum([]byte(h.URL)), slot))); release != nil {
					c.sticky = h
					return h, release, nil
				}
			}
		}
	}
	return nil, nil, context.Cause(ctx)
}
