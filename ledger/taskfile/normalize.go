package taskfile

// This file compares texts whatever their formatting.

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// sameText reports whether two texts differ in nothing but formatting.
func sameText(a, b string) bool { return a == b || normalize(a) == normalize(b) }

// normalize returns what is left of Markdown text once all that a formatter may
// change is gone: wrapping, bullets, numbering, rules, emphasis marks and escapes.
func normalize(s string) string {
	text := withoutBlockMarks(plain(s))
	text = strings.ReplaceAll(text, "~~~", "```")
	var out strings.Builder
	spans(text, func(text string, code bool) {
		if code {
			out.WriteString("`" + strings.Join(strings.Fields(text), " ") + "`")
		} else {
			writeWords(&out, text)
		}
	})
	return out.String()
}

// withoutBlockMarks returns s without what opens its lines, and without those that are only rules.
// Inside a fence indentation means something, so there it is kept, as arrows.
func withoutBlockMarks(s string) string {
	var out strings.Builder
	inFence := false
	fenceIndent := 0
	for line := range strings.Lines(s) {
		indent := leading(line, " \t>")
		switch {
		case isFence(line[indent:]):
			inFence = !inFence
			fenceIndent = indent
		case inFence && indent > fenceIndent && !blank(line):
			out.WriteString(strings.Repeat("»", indent-fenceIndent))
		}
		line = unescapeOpening(strings.TrimSpace(line))
		line = strings.TrimLeft(afterPrefix(line), "#")
		onlyRule := strings.Trim(line, "=-*_|: ") == ""
		if !onlyRule {
			out.WriteString(line)
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// isFence reports whether s opens with a code fence, and not with a code span.
func isFence(s string) bool {
	n := ticks(s)
	return n >= len("```") && closing(s[n:], n) < 0
}

// writeWords writes text without its spaces and emphasis marks, except where
// they mean something: between two words, inside one, or as a lone star.
func writeWords(out *strings.Builder, text string) {
	last := ' '  // the last character that was written
	gapFrom := 0 // where in text it ends
	for i, r := range text {
		gap := text[gapFrom:i]
		inGlob := r == '*' && last == '/' && strings.Trim(gap, `\*`) == ""
		if inGlob {
			out.WriteRune(r)
		}
		if isFiller(r) {
			continue
		}
		if gap != "" && inWord(last) && inWord(r) {
			out.WriteString(plainGap(gap))
		}
		out.WriteRune(r)
		last = r
		gapFrom = i + utf8.RuneLen(r)
	}
}

// isFiller reports whether a formatter may add or remove a character.
func isFiller(r rune) bool { return unicode.IsSpace(r) || r == '*' || r == '_' || r == '\\' }

func inWord(r rune) bool { return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

// plainGap returns what counts of the filler between two letters or digits.
func plainGap(gap string) string {
	gap = strings.ReplaceAll(gap, `\`, "")
	loneStar := gap == " * "
	if !loneStar && strings.ContainsFunc(gap, unicode.IsSpace) {
		return " "
	}
	return gap
}
