package taskfile

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"baton/schema"
)

// prefix returns the length of a line's indentation, quote marks and list marks.
func prefix(line string) int {
	n, _, _ := scanPrefix(line)
	return n
}

// scanPrefix also says how many containers the marks open, and whether one is a list item.
func scanPrefix(line string) (n, depth int, item bool) {
	for n < len(line) {
		if line[n] == ' ' {
			n++
			continue
		}
		r, size := utf8.DecodeRuneInString(line[n:])
		switch {
		case r == '\n' || r == '\r':
			return n, depth, item
		case r == '>':
			depth++
		case !unicode.IsSpace(r):
			if size = marker(line[n:]); size == 0 {
				return n, depth, item
			}
			depth, item = depth+1, true
		}
		n += size
	}
	return n, depth, item
}

// marker returns the length of the list mark that opens s, or 0.
func marker(s string) int {
	r, n := utf8.DecodeRuneInString(s)
	if r >= '0' && r <= '9' {
		n = len(s) - len(strings.TrimLeft(s, "0123456789")) + 1
		if n > 10 || n > len(s) || s[n-1] != '.' && s[n-1] != ')' {
			return 0
		}
	} else if r != '-' && r != '*' && r != '+' && r != '－' && r != '＊' && r != '＋' {
		return 0
	}
	if next, _ := utf8.DecodeRuneInString(s[n:]); n == len(s) || unicode.IsSpace(next) || scanBox(s[n:]).end > 0 {
		return n
	}
	return 0
}

// box is a check box, by offsets into the text that it opens.
type box struct {
	from, to int // the mark
	end      int // past the box; 0 if there is none
	mark     rune
	optional bool
}

func scanBox(s string) (b box) {
	r, n := utf8.DecodeRuneInString(s)
	if r != '[' && r != '［' && r != '【' {
		return box{}
	}
	if strings.HasPrefix(s, "[ ] ") || strings.HasPrefix(s, "[x] ") {
		return box{from: 1, to: 2, end: 3, mark: rune(s[1])}
	}
	i := strings.IndexAny(s[:min(len(s), 16)], "]］】")
	if i < 0 {
		return box{}
	}
	_, size := utf8.DecodeRuneInString(s[i:])
	b = box{from: n, to: i, end: i + size, mark: ' '}
	inside := strings.TrimSpace(s[n:i])
	if inside != "" {
		if b.mark, size = utf8.DecodeRuneInString(inside); size != len(inside) || unicode.IsDigit(b.mark) {
			return box{}
		}
	}
	if strings.ContainsRune("Xｘ✓✔", b.mark) {
		b.mark = 'x'
	}
	for _, star := range []string{`* `, `\* `} {
		if strings.HasPrefix(s[b.end:], star) {
			b.optional, b.end = true, b.end+len(star)-1
		}
	}
	next, _ := utf8.DecodeRuneInString(s[b.end:])
	if b.end < len(s) && !unicode.IsSpace(next) && (b.mark != ' ' && b.mark != 'x' || inside != "" && strings.ContainsRune("([:", next)) {
		return box{} // a link, or a word in brackets
	}
	return b
}

// looksLikeTask reports whether a line is a list item that opens with a box.
func looksLikeTask(line string) bool {
	n, _, item := scanPrefix(line)
	return item && scanBox(line[n:]).end > 0
}

// tidy returns a line's marks as Markdown wants them, whatever was typed.
func tidy(line string) string {
	n, _, item := scanPrefix(line)
	marks := line[:n]
	if strings.ContainsFunc(marks, func(r rune) bool { return r >= utf8.RuneSelf }) {
		marks = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u3000", "  ").Replace(narrow(marks))
	}
	if item && !blank(line[n:]) && !strings.HasSuffix(marks, " ") && !strings.HasSuffix(marks, "\t") && !strings.HasSuffix(marks, ">") {
		marks += " "
	}
	if marks == line[:n] {
		return line
	}
	return marks + line[n:]
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// indentOf returns what must open a line for it to lie inside the item that line opens.
func indentOf(line string) string {
	line = tidy(line)
	var indent []byte
	for i, c := range []byte(line[:prefix(line)]) {
		switch {
		case c == '>' || c == '\t':
			indent = append(indent, c)
		case c != ' ' && i > 0 && line[i-1] == '>': // a quote takes the first space after it
			indent = append(indent, ' ', ' ')
		default:
			indent = append(indent, ' ')
		}
	}
	return string(indent)
}

// width returns the columns that a line's prefix takes up.
func width(line string) (columns int) {
	for _, r := range indentOf(line) {
		if columns++; r == '\t' {
			columns += 3 - (columns-1)%4
		}
	}
	return columns
}

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	idPattern   = pattern(`^(?:[Tt]\d+[a-z]?|\d+(?:\.\d+)+[a-z]?|[A-Z][A-Z0-9]*-\d+)$`)
	notAnID     = pattern(`^(?:UTF|SHA|ISO|RFC|CVE|AES|GPT|COVID)-`)
	stampLine   = pattern(`^<!-- baton (\d{1,9}) ([0-9a-f]{8}) -->\s*$`)
	htmlEnd     = pattern(`(?i)</(?:pre|script|style|textarea)>|\?>|\]\]>|<![a-z].*>`)
	dependsOn   = pattern(`[(（][Dd]epends\s+on:?\s([^)）]*)[)）]`)
	idInProse   = pattern(`\b(?:[Tt]\d+[a-z]?|\d+(?:\.\d+)+)\b(?:[-–]T\d+\b)?`)
	obsidianID  = pattern(`🆔\x{FE0F}?\s*([\w-]+)`)
	obsidianDep = pattern(`⛔\x{FE0F}?\s*([\w-]+(?: *,\s*[\w-]+)*)`)
	takenBy     = pattern(`(?m)\(@([\w.-]+)\)$`)
	legend      = pattern(`(?i)^[\s#*_]*(?:(?:task |status |checkbox )*(?:legend|key)|status(?:es)? (?:markers|symbols)|凡例|图例|圖例)[\s*_:：]*$`)
)

// leadID splits the id that opens a task's text from the rest.
func leadID(s string) (id, rest string) {
	if id, rest, _ = strings.Cut(s, " "); schema.Number(id) > 0 && id[0] == 'T' && id[1] > '/' && rest != "" && rest[0] > ' ' && rest[0] < utf8.RuneSelf {
		return id, rest // the usual case, and much the quickest
	}
	end := strings.IndexFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '：' || r == '、' })
	if end < 0 {
		end = len(s)
	}
	word := strings.Trim(narrow(s[:end]), "*_[]:")
	id = strings.TrimSuffix(word, ".")
	number := id != word && id != "" && len(id) < 5 && strings.Trim(id, "0123456789") == ""
	if !number && (!strings.ContainsAny(id, "0123456789") || !idPattern().MatchString(id) || id[0] != 'T' && notAnID().MatchString(id)) {
		return "", s
	}
	if id[0] == 't' {
		id = "T" + id[1:]
	}
	rest = strings.TrimLeftFunc(s[end:], func(r rune) bool { return unicode.IsSpace(r) || r == '：' || r == '、' })
	if strings.HasPrefix(s, "**") && !strings.Contains(s[2:end], "**") {
		rest = "**" + rest // the emphasis goes on over the title
	}
	return id, rest
}

// keys maps each way to write a field's key to the field.
var keys = map[string]string{
	"id": "id", "after": "after", "depends on": "after", "blocked by": "after", "role": "role", "for": "for",
	"priority": "priority", "files": "files", "accept": "accept", "acceptance": "accept", "check": "check",
	"exec": "exec", "review": "review", "note": "note",
	"state": "state", "owner": "owner", "artifact": "artifact", "issue": "issue", "reason": "reason", "baton": "baton",
}

// splitField splits "key: value". The key comes back in lower case, known or not.
func splitField(s string) (key, value string) {
	i := strings.IndexAny(s[:min(len(s), 48)], ":：")
	if i < 0 {
		return "", ""
	}
	_, size := utf8.DecodeRuneInString(s[i:])
	key, value = strings.TrimSpace(s[:i]), s[i+size:]
	for _, bold := range []string{"**", "__"} {
		if strings.HasPrefix(key, bold) && !strings.HasSuffix(key, bold) {
			value = strings.TrimPrefix(value, bold)
		}
	}
	if keys[key] != "" {
		return key, strings.TrimSpace(value)
	}
	key = strings.ToLower(narrow(key))
	parts := strings.FieldsFunc(key, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("*_-", r) })
	return strings.Join(parts, " "), strings.TrimSpace(value)
}
