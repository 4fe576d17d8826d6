package archive

// This file says who has signed a record.

// What git's %G? says of a commit.
const (
	SignatureGood = "G"
	SignatureBad  = "B"
	SignatureNone = "N"
)
