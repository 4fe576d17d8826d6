package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A masking finds secrets, and says what stands in their place. A secret holds nothing that a shell or a
// compiler would act on, so no code can hide behind one.
type masking struct {
	pattern *regexp.Regexp
	with    string
}

const masked = "[masked]"

var maskings = sync.OnceValue(func() []masking {
	return []masking{
		{regexp.MustCompile(`\b(?:sk[-_][\w-]{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}` +
			`|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|hf_\w{30,}|npm_\w{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)($|[^\w(-])`), masked + "${1}"},
		{regexp.MustCompile(`(Bearer )[\w.~+/-]{20,}=*`), "${1}" + masked},
		{regexp.MustCompile(`(://[^/\s:@]+:)[\w%!*+,.:=^~-]{4,}(@)`), "${1}" + masked + "${2}"},
	}
})

// assignment matches a secret's name, an opening quote, the value, and what follows that.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	const name = `((?:SECRET|TOKEN|PASSWORD|API_KEY|ACCESS_KEY)[A-Z_]*)=`
	return regexp.MustCompile(name + `(?:(["'])([^\s"'$\\{` + "`" + `]{8,})|([\w%!#*+/.:=@^~-]{8,})([(\[]?))`)
})

// aboutSecret matches the names that only speak of a secret, and reference the values that only lead to one.
var (
	aboutSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:TOKENS|IZER|_(?:FILE|PATH|DIR|NAME|TYPE|URL|ENV))$`)
	})
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z_]+(?:\.[A-Za-z_]+)+$`) })
)

func maskAssignment(text string) string {
	m := assignment().FindStringSubmatch(text)
	name, quote, bare, bracket := m[1], m[2], m[4], m[5]
	if aboutSecret().MatchString(name) || bracket != "" || reference().MatchString(bare) {
		return text
	}
	return name + "=" + quote + masked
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

// Mask returns s with the keys, tokens and passwords that it recognises
// replaced by "[masked]".
func Mask(s string) string {
	if !slices.ContainsFunc(secretHints, func(hint string) bool { return strings.Contains(s, hint) }) {
		return s
	}
	if strings.Contains(s, "PRIVATE KEY") {
		s = privateKey().ReplaceAllStringFunc(s, maskKey)
	}
	for _, m := range maskings() {
		s = m.pattern.ReplaceAllString(s, m.with)
	}
	return assignment().ReplaceAllStringFunc(s, maskAssignment)
}

// maskKey hides a key. Its first line alone is no secret.
func maskKey(key string) string {
	if strings.HasSuffix(key, "-----") && !strings.Contains(key, "-----END") {
		return key
	}
	return masked
}
