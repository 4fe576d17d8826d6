package change

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"baton/schema"
)

const maxFlags = 20

// Flags lists what a reviewer of the change for t should be told to look at.
func (c Change) Flags(t *schema.Task, sorter Classifier) []string {
	flags := c.LeftOut()
	if len(c.Artifacts) == 0 && len(t.Files) > 0 {
		flags = append(flags, "it changes no file, though the task names "+strings.Join(t.Files, ", "))
	}
	expected := func(path string) bool { return len(t.Files) == 0 || schema.Match(t.Files, path) }
	if strays := slices.DeleteFunc(Paths(c.Artifacts), expected); len(strays) > 0 {
		flags = append(flags, "it strays outside the task's files: "+schema.Line(strings.Join(strays, ", "), 300))
	}
	if strings.Contains(c.Diff, "\nBinary file") {
		flags = append(flags, "it changes a binary file, which the diff cannot show")
	}
	flags = append(flags, weakenedTests(c.Diff, sorter)...)
	return flags[:min(len(flags), maxFlags)]
}

// weakenedTests flags each changed harness file, and in each test file the first line that is removed or that skips a test.
func weakenedTests(patch string, sorter Classifier) (flags []string) {
	kindOf := memoize(sorter.KindOf)
	skip := regexp.MustCompile(`\bt\.Skip|\.skip\b|\.only\(|\bx(it|describe)\(|xfail|@Disabled|@Ignore|#\[ignore\]|go:build ignore`)
	flagged := map[string]bool{}
	for line := range Lines(schema.MaskKnown(patch), Added|Removed) {
		if flagged[line.Path] || strings.TrimSpace(line.Text) == "" {
			continue
		}
		switch kind := kindOf(line.Path); {
		case kind == Harness && !listsDependencies(line.Path):
			flags = append(flags, fmt.Sprintf("it changes `%s`, which decides how the checks run", line.Path))
		case kind != Tests:
			continue
		case line.Kind == Removed:
			flags = append(flags, fmt.Sprintf("it deletes or changes an existing test, which may weaken it: `%s` loses: %s",
				line.Path, schema.Line(line.Text, 120)))
		case skip.MatchString(line.Text):
			flags = append(flags, fmt.Sprintf("it skips a test, which weakens it: `%s:%d`", line.Path, line.Number))
		default:
			continue
		}
		flagged[line.Path] = true
	}
	return flags
}
