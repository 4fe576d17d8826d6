package report

// This file colours a task's change.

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

// A diffBlock is lines of one class.
type diffBlock struct{ Class, Text string }

// highlight sorts a diff's lines, and joins neighbours of one kind to keep the page light.
func highlight(id, diff string) []diffBlock {
	var blocks []diffBlock
	lines := slices.Collect(strings.Lines(clean(diff)))
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		if isBoilerplate(line) {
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
	for _, prefix := range []string{"index ", "new file mode 100644", "--- a/", "+++ b/"} {
		if strings.HasPrefix(line, prefix) {
			return true
		}
	}
	return strings.HasSuffix(line, " /dev/null\n") && classOf(line) != classContext
}

func blockOf(line string) diffBlock {
	_, path, hasPath := strings.Cut(line, " b/")
	if hasPath && strings.HasPrefix(line, "diff --git ") {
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
