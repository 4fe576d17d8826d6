package model

import (
	"errors"
	"fmt"
)

// The ways in which a call fails. Test for them with [errors.Is], and never read an error's text.
var (
	// ErrOverflow calls for a shorter conversation.
	ErrOverflow = errors.New("the conversation does not fit the model's context")

	// These pass with time. The client has waited already. A rate limit is also an outage.
	ErrOutage    = errors.New("the model cannot be reached")
	ErrRateLimit = fmt.Errorf("%w, for a rate limit", ErrOutage)

	// Only the person can mend these. From a conversation they come as refusals that pause the run.
	ErrQuota       = errors.New("the provider's quota is spent")
	ErrCredentials = errors.New("the provider does not accept the key")
	ErrNoModel     = errors.New("no such model") // or none that is installed will do

	// These belong to one conversation, and would come again. A bad request before any reply lies in the settings, so it pauses the run.
	ErrBadRequest = errors.New("the model's server refuses the request")
	ErrGarbled    = errors.New("the model's server keeps failing on its output")
	ErrRefused    = errors.New("the model declines to go on")
)

// pausing is an error of one of those kinds that is also a refusal, and reads as that.
type pausing struct{ refusal, kind error }

func (p pausing) Error() string   { return p.refusal.Error() }
func (p pausing) Unwrap() []error { return []error{p.refusal, p.kind} }
