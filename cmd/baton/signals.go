package main

// This file catches signals for the commands that have something to do about
// one. Any other command leaves them alone, and so ends at once on Ctrl-C.

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// tidyTime is how long a command that runs no team may take to end, after a signal.
const tidyTime = 2 * time.Second

// catchSignals makes a signal end c.ctx, and not the process, until release is
// called. It is for what watches c.ctx throughout, and must be left to finish.
func (c *call) catchSignals() (release func()) {
	outer := c.ctx
	ctx, stop := signal.NotifyContext(outer, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	c.ctx = ctx
	return func() {
		stop()
		c.ctx = outer
	}
}

// catchSignalsBriefly is catchSignals for what may also wait where no context
// reaches: on the ledger's lock, on git, or on its output. If it is not released
// within tidyTime of a signal, the process ends. Every write survives that.
func (c *call) catchSignalsBriefly() (release func()) {
	stop := c.catchSignals()
	signalled := c.ctx.Done()
	released := make(chan struct{})
	go func() {
		<-signalled
		select {
		case <-released:
		case <-time.After(tidyTime):
			fmt.Fprintln(os.Stderr, "baton: interrupted")
			os.Exit(exitFailed)
		}
	}()
	return func() {
		close(released)
		stop()
	}
}
