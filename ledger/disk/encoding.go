package disk

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"baton/schema"
)

// byteOrderMark may open a file, in any encoding.
const byteOrderMark = "\ufeff"

// Encoding is how a file's text is stored.
type Encoding struct {
	bom   bool
	wide  binary.ByteOrder // UTF-16, if set
	oldCR bool             // lines end in a lone CR
}

// Decode returns the text in raw. It accepts only what [Encoding.Encode] gives
// back byte for byte.
func Decode(raw []byte) (string, Encoding, *schema.Finding) {
	e := Encoding{wide: wideOrder(raw)}
	text := string(raw)
	if e.wide != nil {
		text = decodeWide(raw, e.wide)
	}
	text, e.bom = strings.CutPrefix(text, byteOrderMark)
	e.oldCR = strings.Contains(text, "\r") && !strings.Contains(text, "\n")
	if e.oldCR {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	isText := utf8.ValidString(text) && !strings.Contains(text, "\x00")
	comesBack := e.wide == nil || bytes.Equal(e.Encode([]byte(text)), raw)
	if !isText || !comesBack {
		return "", e, notText(text)
	}
	return text, e, nil
}

// wideOrder returns the byte order of UTF-16 text, by its mark or by a first letter that is ASCII; else nil.
func wideOrder(raw []byte) binary.ByteOrder {
	if len(raw) < 2 {
		return nil
	}
	switch first, second := raw[0], raw[1]; {
	case first == 0xff && second == 0xfe, first != 0 && second == 0:
		return binary.LittleEndian
	case first == 0xfe && second == 0xff, first == 0 && second != 0:
		return binary.BigEndian
	}
	return nil
}

func decodeWide(raw []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(raw)/2)
	_, _ = binary.Decode(raw, order, units) // raw is long enough
	return string(utf16.Decode(units))
}

// notText points at the first character that no text holds, or else at the first line.
func notText(text string) *schema.Finding {
	bad := strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
	above := text[:max(0, bad)]
	return &schema.Finding{
		Line: 1 + strings.Count(above, "\n"),
		What: "this is neither UTF-8 nor UTF-16 text",
		Fix:  "save the file as UTF-8",
	}
}

// Encode returns text as a file in this encoding holds it.
func (e Encoding) Encode(text []byte) []byte {
	if e.oldCR {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r"))
	}
	if e.bom {
		text = append([]byte(byteOrderMark), text...)
	}
	if e.wide == nil {
		return text
	}
	units := utf16.Encode(bytes.Runes(text))
	raw, _ := binary.Append(nil, e.wide, units) // it fails only for a type of no fixed size
	return raw
}

// TooNew refuses a file whose format is of a later version than the newest that this program reads.
func TooNew(path string, version, newest int) error {
	return schema.Refuse(schema.BadInput, "upgrade baton", "%s is in format %d, and this baton reads up to %d", path, version, newest)
}
