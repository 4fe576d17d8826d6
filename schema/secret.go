package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var secrets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)` +
		`|\b(?:sk[-_][\w-]{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}` +
		`|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|hf_\w{30,}|npm_\w{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)` +
		`|(Bearer )[\w.~+/-]{20,}=*` +
		`|(://[^/\s:@]+:)[^/\s@]{4,}(@)` +
		`|((?:SECRET|TOKEN|PASSWORD|API_KEY|ACCESS_KEY)[A-Z_]*=["']?)[^\s"'$\\]{8,}`)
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
	return secrets().ReplaceAllString(s, "${1}${2}${4}[masked]${3}")
}
