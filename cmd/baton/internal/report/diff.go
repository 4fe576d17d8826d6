package report

// This file colours a task's change. It goes line by line, and does not parse the diff:
// masking a secret can remove lines from a hunk, and a parser refuses such a hunk.

import (
	"fmt"
	"slices"
	"strings"
)

// How much of a change the page shows.
const (
	maxDiffLines = 400
	maxLineBytes = 2000 // in bytes
)

// The classes of a diff's lines, as page.html styles them.
const (
	classContext = ""
	classAdded   = "add"
	classRemoved = "del"
	classHunk    = "hunk"
	classFile    = "file"
)

// fileHeader starts the header of each file in a diff.
const fileHeader = "diff --git "

// A diffBlock is lines of one class.
type diffBlock struct{ Class, Text string }

// highlight sorts a diff's lines, and joins neighbours of one kind to keep the page light.
func highlight(id, diff string) []diffBlock {
	var blocks []diffBlock
	lines := slices.Collect(strings.Lines(clean(diff)))
	inHeader := false
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		inHeader = strings.HasPrefix(line, fileHeader) || inHeader && classOf(line) != classHunk
		if inHeader && isBoilerplate(line) {
			continue
		}
		block := blockOf(line)
		last := len(blocks) - 1
		if last >= 0 && blocks[last].Class == block.Class {
			blocks[last].Text += block.Text
		} else {
			blocks = append(blocks, block)
		}
	}
	if more := len(lines) - maxDiffLines; more > 0 {
		blocks = append(blocks, diffBlock{classHunk, fmt.Sprintf("%d more lines: baton show %s --diff", more, id)})
	}
	return blocks
}

// isBoilerplate reports whether a line of a file's header says no more than the file's name does.
func isBoilerplate(line string) bool {
	for _, prefix := range []string{"index ", "new file mode 100644", "--- ", "+++ "} {
		if strings.HasPrefix(line, prefix) {
			return true
		}
	}
	return false
}

func blockOf(line string) diffBlock {
	_, path, hasPath := strings.Cut(line, " b/")
	if hasPath && strings.HasPrefix(line, fileHeader) {
		return diffBlock{classFile, path}
	}
	if len(line) > maxLineBytes {
		return diffBlock{classOf(line), strings.ToValidUTF8(line[:maxLineBytes], "") + "…\n"}
	}
	return diffBlock{classOf(line), line}
}

func classOf(line string) string {
	switch line[0] {
	case '+':
		return classAdded
	case '-':
		return classRemoved
	case '@':
		return classHunk
	}
	return classContext
}
