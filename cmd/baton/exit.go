package main

// This file turns the error that ends a command into a message and an exit code.

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/urfave/cli/v2"

	"baton/schema"
)

// The exit codes.
const (
	exitOK = iota
	exitFailed
	exitUsage
	exitRefused
	exitUnfinished
)

// codeFailed is the code, in JSON, of an error that is not a refusal.
const codeFailed = "failed"

// An exitCode ends the program with that code, and prints no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// exitIf returns the code as an error if the condition holds, and otherwise nil.
func exitIf(condition bool, code exitCode) error {
	if condition {
		return code
	}
	return nil
}

// A documentedError is an error that the command's own JSON document already holds.
type documentedError struct{ error }

func (e documentedError) Unwrap() error { return e.error }

func usage(remedy, format string, args ...any) error {
	return schema.Refuse(schema.BadInput, remedy, format, args...)
}

func usageError(c *cli.Context, err error, _ bool) error {
	return usage("see "+c.Command.HelpName+" --help", "%v", err)
}

// explain prints an error, and returns the exit code for it.
func explain(err error, asJSON bool) int {
	if err == nil {
		return exitOK
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	refusal, message, code := describeError(err)
	_, documented := errors.AsType[documentedError](err)
	if asJSON && !documented {
		_ = printJSON(os.Stdout, map[string]any{"error": refusal}) // the error also goes to standard error
	}
	fmt.Fprintln(os.Stderr, "baton:", schema.Printable(message))
	return code
}

// describeError returns an error as JSON shows it, its message for standard error, and its exit code.
func describeError(err error) (_ *schema.Refusal, message string, code int) {
	if refusal := schema.Explain(err); refusal != nil {
		return refusal, err.Error(), exitFor(refusal)
	}
	refusal := &schema.Refusal{Code: codeFailed, Message: err.Error()}
	if errors.Is(err, syscall.ENOSPC) {
		refusal.Remedy = "free some disk space, and try again"
		return refusal, refusal.Error(), exitFailed
	}
	return refusal, err.Error(), exitFailed
}

func exitFor(refusal *schema.Refusal) int {
	switch refusal.Code {
	case schema.BadInput:
		return exitUsage
	case schema.CodePaused:
		return exitFailed
	case schema.NothingReady:
		return exitUnfinished
	}
	return exitRefused
}
