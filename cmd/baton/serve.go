package main

// This file holds the commands that another program runs to act as a member.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"baton/cmd/baton/internal/mcpserver"
	"baton/teammate"
	"baton/teammate/supervisor"
)

// work is a teammate's process. The process stops when the launcher closes its standard input.
func work(c *call) error {
	release := c.catchSignals()
	defer release()
	ctx, stop := context.WithCancel(c.ctx)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error also means that the launcher is gone
		stop()
	}()
	c.service.Ledger.Strict = false
	return supervisor.Work(ctx, c.service, c.actor, mcpserver.ServeTeammate)
}

// stdio is standard input and output, as one connection.
type stdio struct {
	io.ReadCloser
	io.Writer
}

func serveMCP(c *call) error {
	if socket := c.String("relay"); socket != "" {
		return relay(socket)
	}
	release := c.catchSignals() // leaving releases the member's tasks, with their work
	defer release()
	if err := c.open(c.String("file")); err != nil {
		return err
	}
	c.actor.Kind = teammate.Client
	leave, err := c.service.Join(c.ctx, c.actor)
	if err != nil {
		return err
	}
	defer leave()
	return mcpserver.Serve(c.ctx, c.service.NewAttempt(c.actor), stdio{os.Stdin, os.Stdout})
}

// relay connects standard input and output to the socket on which a teammate serves its agent.
func relay(socket string) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return fmt.Errorf("connecting to the teammate: %w", err)
	}
	go func() {
		defer conn.Close()
		_, _ = io.Copy(conn, os.Stdin) // the copy below reports a broken connection
	}()
	_, err = io.Copy(os.Stdout, conn)
	if errors.Is(err, net.ErrClosed) { // the input has ended
		return nil
	}
	return err
}
