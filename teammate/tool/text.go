package tool

// This file stands between a file's bytes and the text that a model sees, which
// is always UTF-8 with plain line ends. What is written goes back as the file was stored.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/workspace"
)

// A file is one of the worktree's, as a tool found it.
type file struct {
	path    string
	text    string // as a model sees it
	missing bool

	stored   string // its text, with its own line ends
	encoding disk.Encoding
	legacy   bool // it is in no Unicode encoding, so each byte is shown as Latin-1
}

// ReadText returns a file's text as a model is shown it.
func ReadText(root *os.Root, path string) (string, error) {
	f, err := open(root, path)
	return f.text, err
}

func open(root *os.Root, path string) (file, error) {
	f := file{path: path}
	raw, err := workspace.ReadFile(root, path)
	if err != nil {
		return f, err
	}
	text, encoding, notUnicode := disk.Decode(raw)
	if notUnicode == nil {
		f.stored = text
		f.encoding = encoding
	} else {
		f.stored = fromLatin1(raw)
		f.legacy = true
	}
	if strings.Contains(f.stored, "\x00") {
		return file{path: path}, fmt.Errorf("%s is not text", path)
	}
	f.text = plainEnds(f.stored)
	return f, nil
}

// load opens the file that a call names. It need not exist.
func (k *Toolset) load(ctx context.Context, name string) (file, error) {
	root, err := k.job.Root(ctx)
	if err != nil {
		return file{}, err
	}
	defer root.Close()
	path, err := k.job.Inside(ctx, name)
	if err != nil {
		return file{}, err
	}
	f, err := open(root, path)
	if errors.Is(err, fs.ErrNotExist) {
		return file{path: path, missing: true}, nil
	}
	return f, err
}

func plainEnds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func fromLatin1(raw []byte) string {
	var text strings.Builder
	for _, b := range raw {
		text.WriteRune(rune(b))
	}
	return text.String()
}

// encode returns the bytes that give f a new text, stored as the old one was.
func (f file) encode(text string) ([]byte, error) {
	if f.text == "" {
		return f.encoding.Encode([]byte(text)), nil // there is no line to go by
	}
	text = f.withOwnEnds(strings.TrimPrefix(plainEnds(text), "\ufeff"))
	if !f.legacy {
		return f.encoding.Encode([]byte(text)), nil
	}
	var raw []byte
	for _, r := range text {
		if r >= utf8.RuneSelf && !strings.ContainsRune(f.text, r) {
			return nil, schema.Refuse(schema.BadInput, "keep the characters that it has and add only ASCII, or convert it with iconv",
				"%s is not UTF-8, so there is no knowing how to write %q in it", f.path, r)
		}
		raw = append(raw, byte(r))
	}
	return raw, nil
}

// withOwnEnds gives each line that f had the end that it had, and a new line the end that most have.
func (f file) withOwnEnds(text string) string {
	crlf := strings.Count(f.stored, "\r\n")
	if crlf == 0 {
		return text
	}
	usual := "\n"
	if 2*crlf >= strings.Count(f.stored, "\n") {
		usual = "\r\n"
	}
	had := map[string][]string{}
	for line := range strings.Lines(f.stored) {
		plain := plainEnds(line)
		had[plain] = append(had[plain], line)
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if same := had[line]; len(same) > 0 {
			out.WriteString(same[0])
			had[line] = same[1:]
		} else {
			out.WriteString(strings.Replace(line, "\n", usual, 1))
		}
	}
	return out.String()
}

// linesOf returns a text's lines, without their ends.
func linesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// Numbered returns a text with its number before each line.
func Numbered(text string) string { return numbered(linesOf(text), 1) }

func numbered(lines []string, first int) string {
	var out strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&out, "%d|%s\n", first+i, line)
	}
	return out.String()
}

// unnumbered returns a line without the number that [numbered] gave it, and whether it had one.
func unnumbered(line string) (string, bool) {
	rest := strings.TrimLeft(line, "0123456789")
	if text, ok := strings.CutPrefix(rest, "|"); ok && rest != line {
		return text, true
	}
	return line, false
}

// boundary returns the start of the character that holds byte i of text, or the end of text.
func boundary(text string, i int) int {
	i = min(max(i, 0), len(text))
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}
