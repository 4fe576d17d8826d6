//go:build !unix

package workspace

func wasRead(string) bool { return true }
