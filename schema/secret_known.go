package schema

// This file masks the secrets that this process knows by value.

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Secret is a value that must not be stored, or sent to a model.
type Secret struct {
	Source string // where it is kept, such as ".env" or "$API_KEY"

	forms  []string // the value, and its usual encodings
	public func() bool
}

// NewSecret returns a secret. public reports whether the value is known to everybody already, and so is not masked.
// It may be slow: it is asked only when a text holds the value.
func NewSecret(value, source string, public func() bool) Secret {
	var quoted strings.Builder
	enc := json.NewEncoder(&quoted)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // a string always encodes
	inJSON := strings.TrimSuffix(strings.TrimPrefix(quoted.String(), `"`), "\"\n")
	inBase64 := base64.StdEncoding.EncodeToString([]byte(value[:len(value)/3*3])) // the last bytes depend on what follows them
	forms := []string{value, inJSON, url.QueryEscape(value), url.PathEscape(value), inBase64}
	forms = slices.DeleteFunc(forms, func(form string) bool { return len(form) < minSecret })
	slices.Sort(forms)
	return Secret{Source: source, forms: slices.Compact(forms), public: public}
}

// secretSources maps a name to a func() []Secret. It belongs to the process, as the environment does,
// so that no writer of text can be built without it.
var secretSources sync.Map

// RegisterSecrets has [Mask], [MaskKnown] and [FindKnown] ask list for secrets. It replaces any earlier list of that name.
func RegisterSecrets(name string, list func() []Secret) { secretSources.Store(name, list) }

// SecretMatch is a secret in a text.
type SecretMatch struct {
	Start, End int    // in bytes
	Source     string // "" for a token that is known only by its shape
}

// FindKnown returns each place in text that holds a registered secret, in order. They may overlap.
func FindKnown(text string) (matches []SecretMatch) {
	if len(text) < minSecret {
		return nil
	}
	for _, list := range secretSources.Range {
		for _, secret := range list.(func() []Secret)() {
			matches = append(matches, secret.findIn(text)...)
		}
	}
	slices.SortFunc(matches, func(a, b SecretMatch) int { return cmp.Or(a.Start-b.Start, cmp.Compare(a.Source, b.Source)) })
	return matches
}

func (s Secret) findIn(text string) (matches []SecretMatch) {
	for _, form := range s.forms {
		for end := 0; ; {
			skipped := strings.Index(text[end:], form)
			if skipped < 0 {
				break
			}
			end += skipped + len(form)
			matches = append(matches, SecretMatch{Start: end - len(form), End: end, Source: s.Source})
		}
	}
	if len(matches) == 0 || s.public() {
		return nil
	}
	return matches
}

// MaskKnown replaces the registered secrets in text with [Masked]. It is for text that is sent to a model,
// which has to see a repository's own example keys in order to edit them.
func MaskKnown(text string) string {
	var out strings.Builder
	done := 0
	for _, m := range FindKnown(text) {
		if m.Start >= done {
			out.WriteString(text[done:m.Start] + Masked)
		}
		done = max(done, m.End)
	}
	return out.String() + text[done:]
}
