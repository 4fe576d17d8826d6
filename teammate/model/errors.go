package model

import (
	"errors"
	"fmt"
)

// The ways in which a call fails. Test for them with [errors.Is], and never read an error's text.
var (
	// ErrOverflow calls for a shorter conversation.
	ErrOverflow = errors.New("the conversation does not fit the model's context")

	// These are temporary, and the client has already retried. A rate limit is also an outage.
	ErrOutage    = errors.New("the model cannot be reached")
	ErrRateLimit = fmt.Errorf("%w, for a rate limit", ErrOutage)

	// Only the user can fix these. During a conversation they are returned as refusals that pause the run.
	ErrQuota       = errors.New("the provider's quota is spent")
	ErrCredentials = errors.New("the provider does not accept the key")
	ErrNoModel     = errors.New("no such model") // or none that is installed will do

	// These are specific to one conversation, and a retry would repeat them.
	// A bad request before the first reply is caused by the settings, so it pauses the run.
	ErrBadRequest = errors.New("the model's server refuses the request")
	ErrGarbled    = errors.New("the model's server keeps failing on its output")
	ErrRefused    = errors.New("the model declines to go on")
)

// pauseError is a refusal that also matches one of the errors above. Its text is the refusal's.
type pauseError struct{ refusal, kind error }

func (p pauseError) Error() string   { return p.refusal.Error() }
func (p pauseError) Unwrap() []error { return []error{p.refusal, p.kind} }
