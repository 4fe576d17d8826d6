package schema

import (
	"errors"
	"fmt"
)

// InfrastructureError is a fault of the machine or of a provider, and of no task. It pauses a run,
// and costs no attempt. Unlike a [Refusal], it says nothing about the request that met it.
type InfrastructureError struct {
	Message string
	Remedy  string
}

func (e *InfrastructureError) Error() string { return e.Message + "; " + e.Remedy }

// InfrastructureFault builds an [*InfrastructureError] whose message is formatted.
func InfrastructureFault(remedy, format string, args ...any) error {
	return &InfrastructureError{Message: fmt.Sprintf(format, args...), Remedy: remedy}
}

// IsInfrastructure reports whether err is, or wraps, an [*InfrastructureError].
func IsInfrastructure(err error) bool {
	_, ok := errors.AsType[*InfrastructureError](err)
	return ok
}

// HasRemedy reports whether err is a refusal or an infrastructure error. Either says what to do, and needs no more context.
func HasRemedy(err error) bool { return Code(err) != "" || IsInfrastructure(err) }

// Explain returns a refusal, or an infrastructure error with the code [CodePaused], in the form in which both are shown.
// For any other error it returns nil.
func Explain(err error) *Refusal {
	if fault, ok := errors.AsType[*InfrastructureError](err); ok {
		return &Refusal{Code: CodePaused, Message: fault.Message, Remedy: fault.Remedy}
	}
	refusal, _ := errors.AsType[*Refusal](err)
	return refusal
}

// Err is the inverse of [Explain].
func (r *Refusal) Err() error {
	if r.Code == CodePaused {
		return &InfrastructureError{Message: r.Message, Remedy: r.Remedy}
	}
	return r
}
