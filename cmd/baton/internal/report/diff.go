package report

// This file colours a task's change.

import (
	"fmt"
	"slices"
	"strings"

	"baton/teammate/change"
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
	lines := slices.Collect(change.Lines(clean(diff), change.AnyLine))
	for _, line := range lines[:min(len(lines), maxDiffLines)] {
		if line.Kind == change.Header && isBoilerplate(line.Text) {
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
	prefixes := []string{"index ", "new file mode 100644", "--- ", "+++ "}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

func blockOf(line change.Line) diffBlock {
	text := line.Text
	if len(text) > maxLineBytes {
		text = strings.ToValidUTF8(text[:maxLineBytes], "") + "…"
	}
	text += "\n"
	switch line.Kind {
	case change.Added:
		return diffBlock{classAdded, "+" + text}
	case change.Removed:
		return diffBlock{classRemoved, "-" + text}
	case change.Hunk:
		return diffBlock{classHunk, text}
	}
	if _, path, ok := strings.Cut(text, " b/"); ok && strings.HasPrefix(text, "diff --git ") {
		return diffBlock{classFile, path}
	}
	return diffBlock{classContext, text}
}
