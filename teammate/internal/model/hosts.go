package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/ollama/ollama/envconfig"

	"baton/schema"
	"baton/teammate/internal/config"
)

const (
	defaultWindow = 32768
	probeTimeout  = time.Minute
	downTime      = 30 * time.Second // how long a host that has failed is passed over
	apiOpenAI     = "openai"         // the value of a host's api
)

// ErrNoModel means that the model is not installed, or that none that is will do.
var ErrNoModel = errors.New("no such model")

type host struct {
	config.Host
	backend
	key       string
	downUntil time.Time
}

func (h *host) up() bool { return time.Now().After(h.downUntil) }

func (h *host) passOver(d time.Duration) { h.downUntil = time.Now().Add(d) }

func (h *host) redact(text string) string {
	if h.key == "" {
		return text
	}
	return strings.ReplaceAll(text, h.key, "[masked]")
}

// newHosts returns the model's hosts, or else Ollama's default one.
func newHosts(m config.Model) ([]*host, error) {
	if len(m.Hosts) == 0 {
		m.Hosts = []config.Host{{URL: envconfig.ConnectableHost().String()}}
	}
	var hosts []*host
	for _, settings := range m.Hosts {
		key := os.Getenv(settings.KeyEnv)
		if settings.KeyEnv != "" && key == "" {
			return nil, schema.Refuse(schema.BadInput, "export it, or correct key_env",
				"the key for %s should be in $%s, which is empty", settings.URL, settings.KeyEnv)
		}
		server, err := newBackend(settings, key)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, &host{Host: settings, backend: server, key: key})
	}
	return hosts, nil
}

// newBackend chooses the API that a host's settings name, or else that its URL suggests.
func newBackend(settings config.Host, key string) (backend, error) {
	base := strings.TrimRight(settings.URL, "/")
	looksLikeOpenAI := settings.API == "" && strings.HasSuffix(base, "/v1")
	if settings.API == apiOpenAI || looksLikeOpenAI {
		return &openAI{base: base, key: key}, nil
	}
	return newOllama(settings.URL, key)
}

// bearer is a transport that sends a key, if there is one.
type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if key != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+string(key))
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Open checks that a model exists and can act, on at least one host. With no
// name it takes a suitable installed one. Slots are shared through files in locks.
func Open(ctx context.Context, m config.Model, limits config.Limits, locks string) (*Client, error) {
	hosts, err := newHosts(m)
	if err != nil {
		return nil, err
	}
	c := &Client{Model: m, hosts: hosts, locks: locks, silence: limits.Model.Silence, retries: limits.Model.Retries}
	var firstErr error
	for _, h := range hosts {
		err := c.probe(ctx, h)
		if err == nil {
			return c, nil
		}
		h.passOver(downTime)
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

// probe asks a host about the model, and settles the client's name and window if it will do.
func (c *Client) probe(ctx context.Context, h *host) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	name, err := c.nameOn(ctx, h)
	if err != nil {
		return h.explainProbe(err)
	}
	trained, hasTools, err := h.describe(ctx, name)
	if err != nil {
		return h.explainProbe(err)
	}
	if !hasTools && !c.actsThroughSchema() {
		return schema.Refuse(schema.BadInput, "choose one that does, or let it answer in constrained JSON with --actions schema",
			"the model %s does not support tools", name)
	}
	c.Name = name
	c.Window = cmp.Or(c.Context, defaultWindow) // every teammate must ask for the same size, or the server reloads the model
	if trained > 0 {
		c.Window = min(c.Window, trained)
	}
	return nil
}

// nameOn returns the model that the settings name, or else the best that a host has.
func (c *Client) nameOn(ctx context.Context, h *host) (string, error) {
	if c.Name != "" {
		return c.Name, nil
	}
	o, ok := h.backend.(*ollama)
	if !ok {
		return "", schema.Refuse(schema.BadInput, "name one with model: or --model", "%s has no default model", h.URL)
	}
	return o.choose(ctx, c.actsThroughSchema())
}

// explainProbe calls a failed probe an outage, unless the fault lies in the settings.
func (h *host) explainProbe(err error) error {
	if errors.Is(err, ErrNoModel) || schema.Code(err) != "" {
		return err
	}
	return fmt.Errorf("%w: %s: %s; start the server, or correct OLLAMA_HOST or hosts in team.yaml", ErrOutage, h.URL, h.redact(err.Error()))
}

// Redact removes the hosts' keys from text.
func (c *Client) Redact(text string) string {
	for _, h := range c.hosts {
		text = h.redact(text)
	}
	return text
}
