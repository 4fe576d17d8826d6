package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"baton/ledger/disk"
	"baton/schema"
)

// Fatal returns the first finding that stops a run, as a refusal, or nil.
func Fatal(findings []schema.Finding) error {
	for _, f := range findings {
		if f.Fatal {
			return f.Refuse()
		}
	}
	return nil
}

// reader gathers the findings in one file.
type reader struct {
	file     string
	lenient  bool           // the file belongs to another tool, and may have unknown keys
	lines    map[string]int // where each key first stands
	findings []schema.Finding
}

// fail records a finding that stops a run, unless the file is another tool's.
func (r *reader) fail(line int, fix, format string, args ...any) {
	r.findings = append(r.findings, schema.Finding{
		File:  r.file,
		Line:  max(line, 1),
		What:  fmt.Sprintf(format, args...),
		Fix:   fix,
		Fatal: !r.lenient,
	})
}

// warn records a finding that does not stop a run.
func (r *reader) warn(line int, fix, what string) {
	r.findings = append(r.findings, schema.Finding{File: r.file, Line: line, What: what, Fix: fix})
}

// text converts the result of reading the file to UTF-8 with plain newlines, and reports whether that worked.
func (r *reader) text(raw []byte, err error) (string, bool) {
	if err != nil {
		r.fail(1, disk.Remedy(err), "%v", err)
		return "", false
	}
	text, _, finding := disk.Decode(raw)
	if finding != nil {
		r.fail(finding.Line, finding.Fix, "%s", finding.What)
		return "", false
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), true
}

// document is a Markdown file: a role, a skill or a rule.
type document struct {
	front string // its front matter, after as many empty lines as keep its line numbers; "" if it has none
	body  string
}

// document turns the result of reading the file into a document, and reports whether it could.
func (r *reader) document(raw []byte, err error) (document, bool) {
	text, ok := r.text(raw, err)
	if !ok {
		return document{}, false
	}
	if !strings.EqualFold(path.Ext(r.file), ".md") {
		r.fail(1, "give it the ending .md, or move it away", "this is not a Markdown file")
		return document{}, false
	}
	lines := strings.SplitAfter(text, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 || !isFence(lines[first]) {
		return document{body: strings.TrimSpace(text)}, true
	}
	rest := lines[first+1:]
	closes := func(line string) bool { // a fence that is indented further is text in a block scalar
		return isFence(line) && strings.Index(line, "-") <= strings.Index(lines[first], "-")
	}
	end := slices.IndexFunc(rest, closes)
	if end < 0 {
		r.fail(first+1, `end it with a line "---"`, "the front matter is never closed")
		return document{}, false
	}
	return document{
		front: strings.Repeat("\n", first+1) + strings.Join(rest[:end], ""),
		body:  strings.TrimSpace(strings.Join(rest[end+1:], "")),
	}, true
}

func isFence(line string) bool { return strings.TrimSpace(line) == "---" }

// stem returns a file's name without its directory and extension.
func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// names splits values that were written as "a, b".
func names(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// globs splits values that were written as "a/**, b/**". An empty list stays one, and nil stays nil.
func (r *reader) globs(key string, values []string) []string {
	out := values[:0:0]
	for _, value := range values {
		separator := ","
		if strings.Contains(value, "{") { // a bare comma may be part of {a,b}
			separator = ", "
		}
		for part := range strings.SplitSeq(value, separator) {
			glob := strings.TrimSpace(part)
			if glob == "" || !doublestar.ValidatePattern(glob) {
				r.fail(r.lines[key], "close its brackets, and leave out empty ones", "%q is not a valid glob", glob)
			}
			out = append(out, glob)
		}
	}
	return out
}
