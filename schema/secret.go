package schema

// This file finds secrets by their shape. A secret holds nothing that a shell or a
// compiler would act on, so no code can hide behind one.

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands in the place of a secret.
const Masked = "[masked]"

// token matches the keys whose issuers give them a prefix, and then what follows one.
var token = Pattern(`\b(?:sk[-_][\w-]{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}` +
	`|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|hf_\w{30,}|npm_\w{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)($|[^\w(-])`)

// bearer and login match a secret by what stands around it, in a header and in a URL.
var (
	bearer = Pattern(`(Bearer )[\w.~+/-]{20,}=*`)
	login  = Pattern(`(://[^/\s:@]+:)[\w%!*+,.:=^~-]{4,}(@)`)
)

// assignment matches a secret's name, an opening quote, the value, and what follows that.
var assignment = Pattern(`((?:SECRET|TOKEN|PASSWORD|API_KEY|ACCESS_KEY)[A-Z_]*)=` +
	`(?:(["'])([^\s"'$\\{` + "`" + `]{8,})|([\w%!#*+/.:=@^~-]{8,})([(\[]?))`)

// reference matches the values that only lead to a secret.
var reference = Pattern(`^[a-z_]+(?:\.[A-Za-z_]+)+$`)

func maskAssignment(text string) string {
	m := assignment().FindStringSubmatch(text)
	name, quote, bare, bracket := m[1], m[2], m[4], m[5]
	if plainName().MatchString(name) || bracket != "" || reference().MatchString(bare) {
		return text
	}
	return name + "=" + quote + Masked
}

// privateKey matches a key's first line, and the base64 that follows it, however its lines are quoted.
var privateKey = sync.OnceValue(func() *regexp.Regexp {
	const (
		edge   = `[ \t"'+,#-]*`
		wrap   = `(?:` + edge + `(?:\r?\n|\\r|\\n))+` + edge
		header = `(?:` + wrap + `(?:Proc-Type|DEK-Info|Version|Comment): [\w,. -]+)*`
		end    = `-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----`
		whole  = `(?:` + wrap + `[A-Za-z0-9+/=]+)+` + wrap + end
		long   = `(?:(?:` + wrap + `| )?[A-Za-z0-9+/]{40,}=*)*(?: [A-Za-z0-9+/=]+ ` + end + `)?`
	)
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----` + header + `(?:` + whole + `|` + long + `)`)
})

// secretHints are cheap to look for, and every secret has one.
var secretHints = []string{
	"PRIVATE KEY", "sk-", "sk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "AKIA", "ASIA",
	"AIza", "hf_", "npm_", "eyJ", "Bearer ", "://", "SECRET", "TOKEN", "PASSWORD", "_KEY",
}

func hasHint(s string) bool {
	return slices.ContainsFunc(secretHints, func(hint string) bool { return strings.Contains(s, hint) })
}

// identifier matches a name in code that only starts as a token does, such as npm_config_fetch_retry_maxtimeout.
var identifier = Pattern(`^[a-z]+(?:[-_][a-z]+\d?){2,}$`)

// FindTokens returns the places in s that hold a private key, or a token with its issuer's prefix.
// The other shapes that [Mask] hides are too common in examples to stop a change for.
func FindTokens(s string) (matches []SecretMatch) {
	if !hasHint(s) {
		return nil
	}
	for _, at := range token().FindAllStringSubmatchIndex(s, -1) {
		if !identifier().MatchString(s[at[0]:at[2]]) {
			matches = append(matches, SecretMatch{Start: at[0], End: at[2]})
		}
	}
	for _, at := range privateKey().FindAllStringIndex(s, -1) {
		if maskKey(s[at[0]:at[1]]) == Masked {
			matches = append(matches, SecretMatch{Start: at[0], End: at[1]})
		}
	}
	return matches
}

// Mask replaces secrets with [Masked]: those that are known by value, and the keys, tokens and passwords
// of a known shape. It is for text that is stored.
func Mask(s string) string { return maskShapes(MaskKnown(s)) }

func maskShapes(s string) string {
	if !hasHint(s) {
		return s
	}
	if strings.Contains(s, "PRIVATE KEY") {
		s = privateKey().ReplaceAllStringFunc(s, maskKey)
	}
	s = token().ReplaceAllString(s, Masked+"${1}")
	s = bearer().ReplaceAllString(s, "${1}"+Masked)
	s = login().ReplaceAllString(s, "${1}"+Masked+"${2}")
	return assignment().ReplaceAllStringFunc(s, maskAssignment)
}

// maskKey hides a key. Its first line alone is no secret.
func maskKey(key string) string {
	if strings.HasSuffix(key, "-----") && !strings.Contains(key, "-----END") {
		return key
	}
	return Masked
}
