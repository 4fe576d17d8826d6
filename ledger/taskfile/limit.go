package taskfile

// This file refuses a file that would take too much memory, before it is parsed.

import "strings"

// The limits on a file.
const (
	MaxSize  = 16 << 20
	maxLine  = 64 << 10
	maxDepth = 32

	maxLines = 500_000
	maxMarks = 500_000 // that open list items and quotes, of which a line may have several
	maxBoxes = 100_000
)

// checkLimits returns the place at which a text passes a limit on what it holds, or nil.
func checkLimits(source string) *Problem {
	const fix = "delete finished tasks, or split it"
	index, marks, boxes := 0, 0, 0
	for line := range strings.Lines(source) {
		n, depth, item := scanPrefix(line)
		marks += depth
		if item && scanBox(line[n:]).found() {
			boxes++
		}
		switch {
		case index >= maxLines:
			return problemAt(index, "the file passes the limit of 500,000 lines here", fix)
		case boxes > maxBoxes:
			return problemAt(index, "the file passes the limit of 100,000 boxes here", fix)
		case marks > maxMarks:
			return problemAt(index, "the file passes the limit of 500,000 list and quote marks here", fix)
		}
		index++
	}
	return nil
}
