//go:build !unix

package worktree

func wasRead(string) bool { return true }
