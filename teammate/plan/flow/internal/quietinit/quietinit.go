// Package quietinit silences the standard logger while Starlark is initialised.
//
// Starlark reserves 4 GB of address space to speed up its integers. Under ulimit -v
// that fails harmlessly, but Starlark logs a warning before any command starts.
//
// Of the packages whose imports are ready, Go initialises the one whose path sorts first.
// This package sorts before go.starlark.net. It must import nothing that Starlark does not.
package quietinit

import (
	"io"
	"log"
)

var original = log.Writer()

func init() { log.SetOutput(io.Discard) }

// Restore turns the logger back on. Call it from the init function of a package that imports Starlark.
func Restore() { log.SetOutput(original) }
