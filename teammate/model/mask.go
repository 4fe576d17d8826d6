package model

// This file masks the secrets in a message.

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Masked returns m with mask applied to all of its text. If that changes anything, the provider's own copy is dropped.
func (m Message) Masked(mask func(string) string) Message {
	changed := false
	noting := func(text string) string {
		masked := mask(text)
		changed = changed || masked != text
		return masked
	}
	m.Content = noting(m.Content)
	m.Thinking = noting(m.Thinking)
	m.Calls = slices.Clone(m.Calls)
	for i, call := range m.Calls {
		m.Calls[i].Args = maskJSON(call.Args, noting)
	}
	if changed {
		m.Original = nil
	}
	return m
}

// maskJSON masks each string in valid JSON. All else keeps its bytes, so that a provider's cache still serves it.
func maskJSON(data json.RawMessage, mask func(string) string) json.RawMessage {
	var out []byte
	copied := 0
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	for {
		from := int(dec.InputOffset())
		token, err := dec.Token()
		if err != nil { // the end
			return append(out, data[copied:]...)
		}
		text, _ := token.(string)
		if masked := mask(text); masked != text {
			quoted, _ := json.Marshal(masked) // a string always encodes
			start := from + bytes.IndexByte(data[from:], '"')
			out = append(append(out, data[copied:start]...), quoted...)
			copied = int(dec.InputOffset())
		}
	}
}
