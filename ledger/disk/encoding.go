package disk

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"baton/schema"
)

// Encoding is how a file's text is stored.
type Encoding struct {
	bom   bool
	wide  binary.ByteOrder // UTF-16, if set
	oldCR bool             // lines end in a lone CR
}

// Decode returns the text in raw. It accepts only what [Encoding.Encode] gives
// back byte for byte.
func Decode(raw []byte) (string, Encoding, *schema.Finding) {
	var e Encoding
	switch {
	case bytes.HasPrefix(raw, []byte{0xff, 0xfe}), len(raw) > 1 && raw[0] != 0 && raw[1] == 0:
		e.wide = binary.LittleEndian
	case bytes.HasPrefix(raw, []byte{0xfe, 0xff}), len(raw) > 1 && raw[0] == 0 && raw[1] != 0:
		e.wide = binary.BigEndian
	}
	text := string(raw)
	if e.wide != nil {
		units := make([]uint16, len(raw)/2)
		for i := range units {
			units[i] = e.wide.Uint16(raw[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	text, e.bom = strings.CutPrefix(text, "\ufeff")
	if e.oldCR = strings.Contains(text, "\r") && !strings.Contains(text, "\n"); e.oldCR {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") && (e.wide == nil || bytes.Equal(e.Encode([]byte(text)), raw)) {
		return text, e, nil
	}
	bad := max(0, strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 }))
	return "", e, &schema.Finding{Line: 1 + strings.Count(text[:bad], "\n"), What: "this is neither UTF-8 nor UTF-16 text", Fix: "save the file as UTF-8"}
}

// Encode returns text as a file in this encoding holds it.
func (e Encoding) Encode(text []byte) []byte {
	if e.oldCR {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r"))
	}
	if e.bom {
		text = append([]byte("\ufeff"), text...)
	}
	if e.wide == nil {
		return text
	}
	units := utf16.Encode(bytes.Runes(text))
	raw := make([]byte, 2*len(units))
	for i, u := range units {
		e.wide.PutUint16(raw[2*i:], u)
	}
	return raw
}
