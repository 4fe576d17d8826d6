package taskfile

// This file reads values out of Markdown, and writes text into it so that it stays text.

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"baton/schema"
)

// spans calls f for each stretch of s, with whether it is the inside of a code span.
func spans(s string, f func(text string, code bool)) {
	start := 0 // of the stretch that f has yet to see
	for i := 0; i < len(s); {
		switch s[i] {
		case '\\':
			i += 2 // past what it escapes
		case '`':
			n := ticks(s[i:])
			inside := i + n
			length := closing(s[inside:], n)
			if length < 0 {
				i = inside
				continue
			}
			code := strings.ReplaceAll(s[inside:inside+length], "\n", " ")
			f(s[start:i], false)
			f(strings.TrimSpace(code), true)
			start = inside + length + n
			i = start
		default:
			i++
		}
	}
	f(s[start:], false)
}

// ticks returns how many backticks open s.
func ticks(s string) int { return leading(s, "`") }

// closing returns where in s the next run of exactly n backticks starts, or -1.
func closing(s string, n int) int {
	for i := 0; i < len(s); {
		run := ticks(s[i:])
		if run == n {
			return i
		}
		i += max(run, 1)
	}
	return -1
}

// firstCode returns the first code span in s, or "".
func firstCode(s string) (first string) {
	spans(s, func(text string, code bool) {
		if code && first == "" {
			first = strings.ReplaceAll(text, "\u00a0", " ") // no shell takes that for a space
		}
	})
	return first
}

// code writes s as a code span.
func code(s string) string {
	s = schema.Printable(strings.NewReplacer("\r", " ", "\n", " ").Replace(s))
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		return fence + " " + s + " " + fence
	}
	return fence + s + fence
}

// escapes lists text that means something in a task's line, each with a way to
// write it that Markdown shows the same. The first keeps the others reversible.
var escapes = []struct{ live, safe string }{
	{"&#", "&amp;#"},
	{"<", "&lt;"},
	{"%%", "&#37;%"},
	{"(@", "(&#64;"},
	{"[P]", "&#91;P]"},
	{"⛔", "&#9940;"},
	{"🆔", "&#127380;"},
	{"(depends", "(&#100;epends"},
	{"(Depends", "(&#68;epends"},
}

// inline writes any text as part of one line, where it can only be text.
func inline(s string) string {
	s = schema.Line(s, maxLine)
	for _, d := range escapes {
		s = strings.ReplaceAll(s, d.live, d.safe)
	}
	return s
}

// plain undoes inline.
func plain(s string) string {
	if !strings.Contains(s, "&") {
		return s
	}
	for _, d := range slices.Backward(escapes) {
		s = strings.ReplaceAll(s, d.safe, d.live)
	}
	return s
}

// paragraph writes any text as lines that can only continue a paragraph.
func paragraph(s string) (lines []string) {
	for line := range strings.Lines(s) {
		if text := inline(line); text != "" {
			lines = append(lines, escapeOpening(text))
		}
	}
	return lines
}

// escapeOpening puts a backslash before a character that would make a line open a block.
func escapeOpening(line string) string {
	n := leading(line, digits)
	openers := "-+*#>=_`~|[－＊＋"
	if n > 0 {
		openers = ".)"
	}
	next, _ := utf8.DecodeRuneInString(line[n:])
	if !strings.ContainsRune(openers, next) {
		return line
	}
	return line[:n] + `\` + line[n:]
}

// unescapeOpening undoes escapeOpening.
func unescapeOpening(line string) string {
	n := leading(line, digits)
	if rest, escaped := strings.CutPrefix(line[n:], `\`); escaped {
		return line[:n] + rest
	}
	return line
}

// unescape removes the backslashes that a formatter puts before punctuation.
var unescape = strings.NewReplacer(`\*`, "*", `\_`, "_", `\[`, "[", `\]`, "]").Replace

// words splits a list of names, however it is separated or emphasised.
func words(s string) (out []string) {
	separator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;、", r) }
	for _, word := range strings.FieldsFunc(narrow(unescape(s)), separator) {
		word = strings.Trim(word, "`*_\"'#@.。")
		if word != "" && word != "and" && word != "&" {
			out = append(out, word)
		}
	}
	return out
}

// phrase returns the [words] of s, with a space between each two.
func phrase(s string) string { return strings.Join(words(s), " ") }

// narrow turns full-width letters, digits and punctuation into ASCII.
func narrow(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' {
			return r - '！' + '!'
		}
		return r
	}, s)
}

// globs reads a files field: its code spans if it has any, else its words.
func globs(s string) (out []string) {
	var bare string
	spans(s, func(text string, code bool) {
		if code {
			out = append(out, text)
		} else {
			bare += " " + text
		}
	})
	quoted := len(out) > 0
	for _, word := range splitGlobs(unescape(bare)) {
		if !quoted || strings.ContainsAny(word, "/*") { // beside code spans, other words are prose
			out = append(out, word)
		}
	}
	return out
}

// splitGlobs splits s at spaces, and at the commas and semicolons that are outside braces.
func splitGlobs(s string) (out []string) {
	start := 0
	braces := 0 // that are open
	for i, r := range s {
		switch {
		case r == '{':
			braces++
		case r == '}':
			braces--
		case unicode.IsSpace(r), braces <= 0 && strings.ContainsRune(",;、，", r):
			if start < i {
				out = append(out, s[start:i])
			}
			start = i + utf8.RuneLen(r)
		}
	}
	if start < len(s) {
		out = append(out, s[start:])
	}
	return out
}
