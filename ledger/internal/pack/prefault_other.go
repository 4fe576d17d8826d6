//go:build !linux

package pack

func prefault([]byte) {}
