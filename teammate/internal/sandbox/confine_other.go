//go:build !linux && !darwin

package sandbox

import "errors"

// Name is what confines commands on this system.
const Name = "nothing"

// Available returns why commands cannot be confined.
func Available() error { return errors.New("baton can confine commands only on Linux and macOS") }

func confine(grant, []string, []string) ([]string, []string, error) { return nil, nil, Available() }

// Sweep does nothing on this system.
func Sweep(string) {}
