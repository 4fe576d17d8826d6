package model

// This file sorts failures, and decides when to ask again.

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	firstPause        = 100 * time.Millisecond // between tries; it doubles
	longestPause      = 30 * time.Second
	maxGarbledRetries = 3
)

var errUnfinished = errors.New("the reply ended before it was done")

// failure is a backend's error, sorted by what to do about it.
type failure struct {
	error
	kind   error         // ErrOverflow, ErrOutage or ErrGarbled
	status int           // of the server's answer, or 0
	final  bool          // asking this host again would not help
	after  time.Duration // the server's Retry-After
}

// asFailure takes an error that no backend has sorted for an outage.
func asFailure(err error) failure {
	if f, ok := errors.AsType[failure](err); ok {
		return f
	}
	return failure{error: err, kind: ErrOutage}
}

// classify sorts an error by its HTTP status.
func classify(status int, err error) failure {
	f := failure{error: err, status: status}
	refusedInput := status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge
	switch {
	case refusedInput && mentions(err, "context"):
		f.kind = ErrOverflow
		f.final = true
	case status == http.StatusBadRequest, status == http.StatusInternalServerError && garbled(err):
		f.kind = ErrGarbled
	default:
		mayPass := status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
		f.kind = ErrOutage
		f.final = !mayPass
	}
	return f
}

// garbled reports whether a server blames the model's output. Servers have no code for that, only their own words.
func garbled(err error) bool { return mentions(err, "pars", "tool", "repeat", "syntax") }

func mentions(err error, words ...string) bool {
	text := strings.ToLower(err.Error())
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// insist asks until there is a reply, or until asking again would not help.
func (c *Client) insist(ctx context.Context, req request) (Reply, error) {
	pause := firstPause
	for retried := 0; ; retried++ {
		h, release, err := c.acquire(ctx)
		if err != nil {
			return Reply{}, err
		}
		reply, err := c.ask(ctx, h, req)
		release()
		if ctx.Err() != nil {
			return Reply{}, context.Cause(ctx)
		}
		if err == nil {
			return reply, nil
		}

		f := asFailure(err)
		if errors.Is(f.kind, ErrOutage) {
			h.passOver(max(f.after, downTime))
		}
		reason := h.redact(f.Error())
		wait, again := c.nextTry(f, retried, pause)
		if !again {
			return Reply{}, fmt.Errorf("%w: %s: %s", f.kind, h.URL, reason)
		}
		if c.Note != nil {
			c.Note(fmt.Sprintf("%s failed, trying again: %s", h.URL, reason))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
		pause = min(pause*2, longestPause)
	}
}

// nextTry says whether to ask again after a failure, and how long to wait first.
func (c *Client) nextTry(f failure, retried int, pause time.Duration) (wait time.Duration, again bool) {
	otherHosts := len(c.hosts) - 1
	switch {
	case retried >= c.retries+otherHosts:
		return 0, false
	case errors.Is(f.kind, ErrOutage) && c.anyHostUp(): // another takes over at once
		return 0, true
	case f.final:
		return 0, false
	case errors.Is(f.kind, ErrGarbled) && retried >= maxGarbledRetries:
		return 0, false
	}
	wait = max(f.after, pause+rand.N(pause/2))
	return wait, wait <= c.silence
}

// ask makes one request. Waiting in a server's queue looks like silence, so the
// limit on that is generous; it does not run while the machine sleeps.
func (c *Client) ask(ctx context.Context, h *host, req request) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(c.silence, func() { cancel(fmt.Errorf("nothing came for %s", c.silence)) })
	defer timer.Stop()
	reply, err := h.chat(ctx, c, req, func() { timer.Reset(c.silence) })
	if ctx.Err() != nil {
		return reply, context.Cause(ctx)
	}
	return reply, err
}
