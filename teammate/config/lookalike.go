package config

// This file names the characters that look like YAML's punctuation and are not. It changes no text.

import (
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// A lookalike is a character that keyboards and word processors put in place of YAML's own.
type lookalike struct {
	what, fix string
	inValue   *regexp.Regexp // finds it in an unquoted key or value
	inLine    *regexp.Regexp // finds it in a line of a file that is not YAML
}

var lookalikes = sync.OnceValue(func() []lookalike {
	const (
		space = `[\x{a0}\x{202f}\x{3000}]`
		quote = `[“”‘’„«＂＇]`
	)
	return []lookalike{
		{
			what: "a no-break or full-width space", fix: "type an ordinary space",
			inValue: regexp.MustCompile(`(^|[[:ascii:]])` + space + `+([[:ascii:]]|$)`),
			inLine:  regexp.MustCompile(`(^ *|[-:,] *)` + space),
		},
		{
			what: "a full-width colon", fix: `type ":" and a space`,
			inValue: regexp.MustCompile(`^[\w-]+ *：`),
			inLine:  regexp.MustCompile(`(^[ -]*|[{,] *)[\w-]+ *：`),
		},
		{
			what: "a curly quote", fix: "type straight quotes",
			inValue: regexp.MustCompile(`^` + quote),
			inLine:  regexp.MustCompile(`[-:,\[] *` + quote + `|` + quote + ` *([,\]}]|$)`),
		},
		{
			what: "a full-width bracket", fix: "type [ ] or { }",
			inValue: regexp.MustCompile(`^[［｛]`),
			inLine:  regexp.MustCompile(`[［｛］｝]`),
		},
		{
			what: wideCommaWhat, fix: wideCommaFix,
			inValue: regexp.MustCompile(`^，|，$`),
			inLine:  regexp.MustCompile(`[\[{].*，`),
		},
	}
})

const (
	wideCommaWhat = "a full-width comma"
	wideCommaFix  = `type ","`
	orQuote       = "; if you mean that character, put the value in straight quotes"
)

// proseKeys hold sentences, which may have any punctuation.
var proseKeys = []string{"description", "task", "text"}

// commaKeys hold lists that may also be written as one value with commas.
var commaKeys = []string{"tools", "disallowedtools", "skills", "writes", "subscribes", "publishes", "paths", "review"}

func isUnquoted(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }

// refuseLookalike reports an unquoted key or value that YAML does not read as it looks, and returns whether it did.
func (r *reader) refuseLookalike(n *yaml.Node) bool {
	if !isUnquoted(n) || isASCII(n.Value) {
		return false
	}
	for _, l := range lookalikes() {
		if l.inValue.MatchString(n.Value) {
			r.fail(n.Line, l.fix+orQuote, "YAML takes %s as text, in %.60q", l.what, n.Value)
			return true
		}
	}
	return false
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f })
}

// refuseWideComma reports two items of a list that YAML reads as one. A comma inside Chinese or Japanese text is left alone.
func (r *reader) refuseWideComma(n *yaml.Node) {
	if !isUnquoted(n) || isASCII(n.Value) {
		return
	}
	if regexp.MustCompile(`[[:ascii:]][，、][[:ascii:]]`).MatchString(n.Value) {
		r.fail(n.Line, wideCommaFix+orQuote, "YAML takes %s as text, in %.60q", wideCommaWhat, n.Value)
	}
}

// failSyntax reports the parser's error, with its likely cause. The parser may name the line before a fault, or a later one.
func (r *reader) failSyntax(text string, err error) {
	at, what := splitSyntaxError(err)
	lines := strings.Split(text, "\n")
	lines = lines[:min(at+1, len(lines))]
	for i, line := range lines {
		if strings.HasPrefix(line, "```") {
			r.fail(i+1, "remove the lines that start with ```", "this is not YAML: the line is a Markdown code fence")
			return
		}
		indentedWithTab := strings.HasPrefix(strings.TrimLeft(line, " -"), "\t")
		if indentedWithTab && i+1 >= at {
			r.fail(i+1, "indent with spaces", "this is not YAML: the line is indented with a tab")
			return
		}
	}
	for i, line := range lines {
		for _, l := range lookalikes() {
			if l.inLine.MatchString(line) {
				r.fail(i+1, l.fix, "this line has %s, and the file is not YAML (line %d: %s)", l.what, at, what)
				return
			}
		}
	}
	r.fail(at, "check the indentation here and just above, and quote any value that holds a colon or starts with * or #", "this is not YAML: %s", what)
}
