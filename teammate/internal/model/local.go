package model

// This file gets a local Ollama server and a model ready.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/ollama/ollama/api"

	"baton/teammate/internal/config"
	"baton/teammate/internal/sandbox"
)

// Serve starts Ollama if a model is to come from the default local server and
// that is not running. It returns how to stop it, or nil if it started nothing.
func Serve(ctx context.Context, m config.Model) (stop func(), err error) {
	if len(m.Hosts) > 0 || os.Getenv("OLLAMA_HOST") != "" {
		return nil, nil
	}
	client, err := api.ClientFromEnvironment()
	if err != nil || client.Heartbeat(ctx) == nil {
		return nil, err
	}
	if _, err := exec.LookPath("ollama"); err != nil {
		return nil, errors.New("a task needs a model, and Ollama is not installed; get it from https://ollama.com/download, or point OLLAMA_HOST at a server")
	}
	server, err := sandbox.Policy{Off: true, Env: os.Environ()}.Prepare("", "exec ollama serve")
	if err != nil {
		return nil, err
	}
	var output sandbox.Capture
	server.Stderr = &output
	if err := server.Start(); err != nil {
		server.End()
		return nil, err
	}
	running, exited := context.WithTimeout(ctx, time.Minute)
	go func() {
		_ = server.Cmd.Wait()
		exited()
	}()
	for running.Err() == nil {
		if client.Heartbeat(running) == nil {
			return server.End, nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	server.End()
	return nil, fmt.Errorf("ollama serve did not start; run it yourself to see why: %s", output.String())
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
	layers, status := map[string]api.ProgressResponse{}, ""
	err = o.Pull(ctx, &api.PullRequest{Model: m.Name}, func(p api.ProgressResponse) error {
		layers[p.Digest], status = p, p.Status
		var done, total int64
		for _, layer := range layers {
			done, total = done+layer.Completed, total+layer.Total
		}
		if progress != nil {
			progress(done, total)
		}
		return nil
	})
	if err == nil && status != "success" {
		err = errors.New("the download ended before it was done")
	}
	return err
}
