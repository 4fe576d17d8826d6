package main

// This file turns the error that ends a command into words and an exit code.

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

// An exitCode ends the program with that code, when all has been said.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// A documentedError is one that the command's own JSON document already holds.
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
	if code, said := errors.AsType[exitCode](err); said {
		return int(code)
	}
	f := failureOf(err)
	_, documented := errors.AsType[documentedError](err)
	if asJSON && !documented {
		_ = printJSON(os.Stdout, map[string]any{"error": f.refusal})
	}
	fmt.Fprintln(os.Stderr, "baton:", schema.Printable(f.text))
	return f.exit
}

// A failure is an error in each of the forms that a caller gets it in.
type failure struct {
	refusal *schema.Refusal // for JSON
	text    string          // for standard error
	exit    int
}

func failureOf(err error) failure {
	if refusal := schema.Explain(err); refusal != nil {
		return failure{refusal: refusal, text: err.Error(), exit: exitFor(refusal)}
	}
	refusal := &schema.Refusal{Code: codeFailed, Message: err.Error()}
	if errors.Is(err, syscall.ENOSPC) {
		refusal.Remedy = "free some disk space, and try again"
		return failure{refusal: refusal, text: refusal.Error(), exit: exitFailed}
	}
	return failure{refusal: refusal, text: err.Error(), exit: exitFailed}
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
