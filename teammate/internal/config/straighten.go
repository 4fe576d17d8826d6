package config

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// opening matches a line's indentation, list mark and key.
var opening = sync.OnceValue(func() *regexp.Regexp {
	const (
		space  = `[\s\x{a0}\x{3000}]`
		indent = `(` + space + `*)`
		mark   = `(-` + space + `+)?`
		colon  = `[ \x{a0}]*(?:：|:` + space + `)`
		key    = `(?:([\w-]+)` + colon + space + `*)?`
	)
	return regexp.MustCompile(`^` + indent + mark + key)
})

var (
	plainSpaces      = strings.NewReplacer("\t", "  ", "\u00a0", " ", "\u3000", "  ")
	plainPunctuation = strings.NewReplacer("：", ": ", "，", ", ", "“", `"`, "”", `"`)
)

// straighten mends, outside block scalars, what keyboards and word processors
// do to YAML's own punctuation. Lines stay where they are.
func straighten(text string) string {
	const noBlock = -1
	blockIndent := noBlock // of the line that opened the block scalar that we are in
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		match := opening().FindStringSubmatch(line)
		opened, typedIndent, mark, key := match[0], match[1], match[2], match[3]
		indent := plainSpaces.Replace(typedIndent)
		content := line[len(typedIndent):]

		inBlock := blockIndent != noBlock && (len(indent) > blockIndent || content == "")
		if inBlock {
			lines[i] = indent + content
			continue
		}

		if key != "" {
			key += ": "
		}
		value := straightenValue(line[len(opened):])
		lines[i] = indent + plainSpaces.Replace(mark) + key + value

		blockIndent = noBlock
		if strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">") {
			blockIndent = len(indent)
		}
	}
	return strings.Join(lines, "\n")
}

// straightenValue mends what follows a line's key.
func straightenValue(value string) string {
	value = strings.ReplaceAll(value, "\u00a0", " ")
	value = strings.TrimRight(value, " \t\u3000")
	if inner, ok := strings.CutPrefix(value, "“"); ok && strings.HasSuffix(inner, "”") {
		return strconv.Quote(strings.TrimSuffix(inner, "”"))
	}
	if strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{") {
		return plainPunctuation.Replace(value)
	}
	return value
}
