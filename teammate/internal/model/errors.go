package model

import "errors"

// The ways in which a call fails. Test for them with [errors.Is], and never read an error's text.
var (
	// ErrOverflow calls for a shorter conversation.
	ErrOverflow = errors.New("the conversation does not fit the model's context")

	// These pass with time. The client has waited already. A rate limit is also an outage.
	ErrOutage    = errors.New("the model cannot be reached")
	ErrRateLimit = errors.New("the provider asks for fewer requests")

	// Only the person can mend these. They come as refusals that pause the run.
	ErrQuota       = errors.New("the provider's quota is spent")
	ErrCredentials = errors.New("the provider does not accept the key")

	// These belong to one conversation, and would come again.
	ErrBadRequest = errors.New("the model's server refuses the request")
	ErrGarbled    = errors.New("the model's server keeps failing on its output")
	ErrRefused    = errors.New("the model declines to go on")
)
