// Package prose shapes the text that models and people are shown.
package prose

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// PageSize is the size in bytes of one page of a long text.
const PageSize = 8000

// Document builds a text of sections, and leaves out the empty ones.
type Document struct{ strings.Builder }

// Section adds text under a heading, unless it is blank.
func (d *Document) Section(title, text string) {
	text = strings.TrimSpace(text)
	if text != "" {
		fmt.Fprintf(d, "\n## %s\n%s\n", title, text)
	}
}

// Bullets returns a Markdown list.
func Bullets(items []string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString("- " + item + "\n")
	}
	return text.String()
}

// Clip returns the start of text in about n bytes, and says how much is missing.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return fmt.Sprintf("%s\n[… %d more bytes]", strings.ToValidUTF8(text[:n], ""), len(text)-n)
}

// Tail returns the end of text, in at most about n bytes.
func Tail(text string, n int) string {
	text = strings.TrimSpace(text)
	if len(text) <= n {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-n:], "")
}

// Paginate cuts text into pages, at line ends where it can. There is always one.
func Paginate(text string, size int) []string {
	var pages []string
	for len(text) > size {
		end := strings.LastIndexByte(text[:size], '\n') + 1
		if end < size/2 {
			end = size
		}
		for end > max(1, size-utf8.UTFMax) && !utf8.RuneStart(text[end]) { // keep a character on one page
			end--
		}
		pages = append(pages, strings.ToValidUTF8(text[:end], ""))
		text = text[end:]
	}
	return append(pages, text)
}

var fileEndings = strings.Fields("go py js jsx ts tsx rs java kt rb php c h cc cpp cs swift sh md txt json yaml yml toml html css sql")

// IsFileExtension reports whether a bare word that ends so, after a dot, is known to be a file's name.
func IsFileExtension(ending string) bool { return slices.Contains(fileEndings, ending) }
