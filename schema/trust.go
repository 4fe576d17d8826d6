package schema

// This file names what waits for the user's consent.

const (
	// CodeUntrusted is the code of the refusal of settings that came through git.
	CodeUntrusted = "untrusted"
	// CauseTrust is the cause of a block that lasts until the user trusts what git has brought.
	CauseTrust = "trust"
	// MetaCommit is the key, on an add or an edit, of the commit that brought it.
	MetaCommit = "commit"
)
