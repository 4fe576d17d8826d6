package taskfile

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"baton/schema"
)

// spans calls f for each stretch of s, with whether it is the inside of a code span.
func spans(s string, f func(text string, code bool)) {
	start := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '`':
			n := ticks(s[i:])
			if end := closing(s[i+n:], n); end >= 0 {
				f(s[start:i], false)
				code := strings.ReplaceAll(s[i+n:i+n+end], "\n", " ")
				f(strings.TrimSpace(code), true)
				i += end + n
				start = i + n
			}
			i += n - 1
		}
	}
	f(s[start:], false)
}

func ticks(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }

// closing returns where in s the next run of exactly n backticks starts, or -1.
func closing(s string, n int) int {
	for i := 0; i < len(s); i++ {
		if run := ticks(s[i:]); run == n {
			return i
		} else if run > 0 {
			i += run
		}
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

// Each pair is text that means something in a task's line, and a way to write
// it that Markdown shows the same.
var defused = []string{
	"&#", "&amp;#", "<", "&lt;", "%%", "&#37;%", "(@", "(&#64;", "[P]", "&#91;P]", "⛔", "&#9940;", "🆔", "&#127380;",
	"(depends", "(&#100;epends", "(Depends", "(&#68;epends",
}

// inline writes any text as part of one line, where it can only be text.
func inline(s string) string {
	s = schema.Line(s, maxLine)
	for i := 0; i < len(defused); i += 2 {
		s = strings.ReplaceAll(s, defused[i], defused[i+1])
	}
	return s
}

// plain undoes inline.
func plain(s string) string {
	if strings.Contains(s, "&") {
		for i := len(defused) - 2; i >= 0; i -= 2 {
			s = strings.ReplaceAll(s, defused[i+1], defused[i])
		}
	}
	return s
}

// paragraph writes any text as lines that can only continue a paragraph.
func paragraph(s string) (lines []string) {
	for line := range strings.Lines(s) {
		if line = inline(line); line == "" {
			continue
		}
		n := len(line) - len(strings.TrimLeft(line, "0123456789"))
		if n < len(line) && strings.ContainsRune(map[bool]string{true: "-+*#>=_`~|[－＊＋", false: ".)"}[n == 0], []rune(line[n:])[0]) {
			line = line[:n] + `\` + line[n:]
		}
		lines = append(lines, line)
	}
	return lines
}

// gist returns what is left of Markdown text once all that a formatter may
// change is gone: wrapping, bullets, numbering, rules, emphasis marks and escapes.
func gist(s string) string {
	var lines, out strings.Builder
	fence := -1 // the indentation of the open one
	for line := range strings.Lines(plain(s)) {
		indent := len(line) - len(strings.TrimLeft(line, " \t>"))
		if strings.HasPrefix(line[indent:], "```") && closing(line[indent+ticks(line[indent:]):], ticks(line[indent:])) < 0 {
			fence = map[bool]int{true: indent, false: -1}[fence < 0]
		} else if fence >= 0 && indent > fence && !blank(line) { // there, indentation means something
			lines.WriteString(strings.Repeat("»", indent-fence))
		}
		line = strings.TrimSpace(line)
		if n := len(line) - len(strings.TrimLeft(line, "0123456789")); strings.HasPrefix(line[n:], `\`) {
			line = line[:n] + line[n+1:]
		}
		if line = strings.TrimLeft(line[prefix(line):], "#"); strings.Trim(line, "=-*_|: ") != "" {
			lines.WriteString(line + "\n")
		}
	}
	spans(strings.ReplaceAll(lines.String(), "~~~", "```"), func(text string, code bool) {
		if code {
			out.WriteString("`" + strings.Join(strings.Fields(text), " ") + "`")
		} else {
			writeWords(&out, text)
		}
	})
	return out.String()
}

// writeWords writes text without its spaces and emphasis marks, except where
// they mean something: between two words, inside one, or as a lone star.
func writeWords(out *strings.Builder, text string) {
	word := func(r rune) bool { return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	last, from := ' ', 0
	for i, r := range text {
		if r == '*' && last == '/' && strings.Trim(text[from:i], `\*`) == "" { // a glob
			out.WriteRune(r)
		}
		if unicode.IsSpace(r) || r == '*' || r == '_' || r == '\\' {
			continue
		}
		if gap := text[from:i]; gap != "" && word(last) && word(r) {
			if gap = strings.ReplaceAll(gap, `\`, ""); gap != " * " && strings.ContainsFunc(gap, unicode.IsSpace) {
				gap = " "
			}
			out.WriteString(gap)
		}
		out.WriteRune(r)
		last, from = r, i+utf8.RuneLen(r)
	}
}

func sameText(a, b string) bool { return a == b || gist(a) == gist(b) }

// unescape removes the backslashes that a formatter puts before punctuation.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return strings.NewReplacer(`\*`, "*", `\_`, "_", `\[`, "[", `\]`, "]").Replace(s)
}

// words splits a list of names, however it is separated or emphasised.
func words(s string) (out []string) {
	for _, w := range strings.FieldsFunc(narrow(unescape(s)), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;、", r) }) {
		if w = strings.Trim(w, "`*_\"'#@.。"); w != "" && w != "and" && w != "&" {
			out = append(out, w)
		}
	}
	return out
}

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
	quoted, depth := len(out) > 0, 0
	for _, w := range strings.FieldsFunc(unescape(bare), func(r rune) bool {
		depth += strings.Count(string(r), "{") - strings.Count(string(r), "}")
		return unicode.IsSpace(r) || depth <= 0 && strings.ContainsRune(",;、，", r)
	}) {
		if !quoted || strings.ContainsAny(w, "/*") {
			out = append(out, w)
		}
	}
	return out
}
