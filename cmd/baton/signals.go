package main

// This file catches signals for the commands that must clean up.
// Any other command ends at once on Ctrl-C.

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// exitTimeout is how long a command that runs no team may take to exit after a signal.
const exitTimeout = 2 * time.Second

// catchSignals makes a signal end c.ctx, and not the process, until release is
// called. Use it for work that always watches c.ctx, and must finish its cleanup.
func (c *call) catchSignals() (release func()) {
	outer := c.ctx
	ctx, stop := signal.NotifyContext(outer, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	c.ctx = ctx
	return func() {
		stop()
		c.ctx = outer
	}
}

// catchSignalsBriefly is catchSignals for work that can block without a context: on the ledger's lock, or on its output.
// If release is not called within exitTimeout of a signal, the process exits. The ledger survives an exit at any point.
func (c *call) catchSignalsBriefly() (release func()) {
	stop := c.catchSignals()
	signalled := c.ctx.Done()
	released := make(chan struct{})
	go func() {
		<-signalled
		select {
		case <-released:
		case <-time.After(exitTimeout):
			fmt.Fprintln(os.Stderr, "baton: interrupted")
			os.Exit(exitFailed)
		}
	}()
	return func() {
		close(released)
		stop()
	}
}

// onEachChange calls step now and after each change, until step is done or fails, or a signal arrives.
func (c *call) onEachChange(changes <-chan struct{}, step func() (done bool, _ error)) error {
	release := c.catchSignalsBriefly()
	defer release()
	for {
		if done, err := step(); done || err != nil {
			return err
		}
		select {
		case <-changes:
		case <-c.ctx.Done():
			return nil
		}
	}
}
