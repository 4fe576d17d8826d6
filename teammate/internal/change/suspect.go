package change

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"baton/schema"
)

const maxFlags = 20

var testFiles = []string{
	"**/*_test.*", "**/test_*", "**/*.test.*", "**/*.spec.*", "**/*Test.*", "**/*Tests.*", "**/test", "**/tests", "**/__tests__", "**/testdata",
}

// Suspect lists what a reviewer of the change for t should be told to look at.
func (c Change) Suspect(t *schema.Task) []string {
	flags := slices.Clone(c.flags)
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
	flags = append(flags, weakenedTests(c.Diff)...)
	return flags[:min(len(flags), maxFlags)]
}

// weakenedTests names the first line of each test file that is lost, or that skips a test.
func weakenedTests(patch string) (flags []string) {
	skip := regexp.MustCompile(`\bt\.Skip|\.skip\b|\.only\(|\bx(it|describe)\(|xfail|@Disabled|@Ignore|#\[ignore\]|go:build ignore`)
	flagged := map[string]bool{}
	for line := range Lines(patch) {
		if flagged[line.Path] || strings.TrimSpace(line.Text) == "" || !schema.Match(testFiles, line.Path) {
			continue
		}
		switch {
		case !line.Added:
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
