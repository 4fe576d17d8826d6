package model

// This file gets a local Ollama server and a model ready.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ollama/ollama/api"

	"baton/teammate/config"
	"baton/teammate/sandbox"
)

const (
	serveTimeout = time.Minute
	servePoll    = 100 * time.Millisecond
)

// Local reports whether a model is to come from the default Ollama, on this machine.
func Local(m config.Model) bool {
	return len(m.Hosts) == 0 && os.Getenv("OLLAMA_HOST") == "" && !Hosted(m)
}

// CallsInText reports whether a reply that is nothing but calls counts as those calls. A local server may
// fail to parse its model's calls. A hosted one does not, so what its model writes as text is meant as text.
func (c *Client) CallsInText() bool {
	h := cmp.Or(c.sticky, c.hosts[0])
	hostedModel := familySize(c.served) != config.Size{} || strings.HasSuffix(c.served, ":cloud") || strings.HasSuffix(c.served, "-cloud")
	return c.actsThroughSchema() || h.local() && !hostedModel
}

// local reports whether a host is the user's own server.
func (h *host) local() bool {
	u, err := url.Parse(h.URL)
	if err != nil || h.provider.name != "" {
		return false
	}
	name := u.Hostname()
	if h.API == config.APIOllama {
		return name != "ollama.com"
	}
	if ip, err := netip.ParseAddr(name); err == nil {
		return !ip.IsGlobalUnicast() || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip) // as a VPN assigns
	}
	return slices.Contains([]string{"", ".localhost", ".local", ".lan", ".internal", ".arpa"}, path.Ext(name)) || strings.HasSuffix(name, ".ts.net")
}

// Hosted reports whether a model's name starts with a provider, and Ollama has no model of that name on disk.
func Hosted(m config.Model) bool {
	_, _, named := providerNamed(m.Name)
	return named && !installed(m.Name)
}

// Serve starts Ollama if a model is to come from the default local server and
// that is not running. It returns how to stop it, or nil if it started nothing.
func Serve(ctx context.Context, m config.Model) (stop func(), err error) {
	if !Local(m) {
		return nil, nil
	}
	client, err := api.ClientFromEnvironment()
	if err != nil {
		return nil, fmt.Errorf("reading OLLAMA_HOST: %w", err)
	}
	if client.Heartbeat(ctx) == nil {
		return nil, nil
	}
	if _, err := exec.LookPath("ollama"); err != nil {
		return nil, errors.New("a task needs a model, and Ollama is not installed; " +
			"get it from https://ollama.com/download, point OLLAMA_HOST at a server, or name a hosted model, as in --model anthropic/NAME")
	}
	return startOllama(ctx, client)
}

// startOllama starts a server, and waits until it answers the client.
func startOllama(ctx context.Context, client *api.Client) (stop func(), err error) {
	server, err := sandbox.Shell{Policy: sandbox.Policy{Trusted: true}}.Pipe("", "exec ollama serve >/dev/null")
	if err != nil {
		return nil, fmt.Errorf("starting ollama serve: %w", err)
	}
	running, exited := context.WithTimeout(ctx, serveTimeout)
	go func() {
		server.Wait()
		exited()
	}()
	for running.Err() == nil {
		if client.Heartbeat(running) == nil {
			return func() { server.Stop() }, nil
		}
		time.Sleep(servePoll)
	}
	return nil, fmt.Errorf("ollama serve did not start; run it yourself to see why: %s", server.Stop())
}

// Pull downloads a model to the first host, and reports the bytes as they come.
func Pull(ctx context.Context, m config.Model, progress func(done, total int64)) error {
	hosts, err := newHosts(m)
	if err != nil {
		return err
	}
	o, ok := hosts[0].backend.(*ollama)
	if !ok {
		return errors.New("only Ollama can pull a model")
	}
	layers := map[string]api.ProgressResponse{}
	var status string
	err = o.Pull(ctx, &api.PullRequest{Model: m.Name}, func(p api.ProgressResponse) error {
		layers[p.Digest] = p
		status = p.Status
		if progress != nil {
			progress(sumLayers(layers))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if status != "success" {
		return errors.New("the download ended before it was done")
	}
	return nil
}

func sumLayers(layers map[string]api.ProgressResponse) (done, total int64) {
	for _, layer := range layers {
		done += layer.Completed
		total += layer.Total
	}
	return done, total
}
