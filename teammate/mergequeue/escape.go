package mergequeue

// This file keeps a model's words in a commit message from being instructions to git, a forge or a CI service.

import (
	"regexp"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
)

// The lines that git, baton or a forge would act on. A subject may be "feat: …", so fewer patterns apply to it.
const (
	anyTrailer     = `(?m)^([ \t]*(?:[\w-]+[ \t]*:|BREAKING CHANGE:|---|# -+ >8|diff -|This reverts commit|\(cherry picked from))`
	subjectTrailer = `(?i)^((?:Baton-\w+|[\w-]+-by|skip-checks)\s*:|(?:fixup|squash|amend)!)`
)

// quoteLines quotes the lines of a text that match a pattern.
func quoteLines(text, pattern string) string {
	return regexp.MustCompile(pattern).ReplaceAllString(text, "> $1")
}

// A directive is words that a service acts on anywhere in a message.
type directive struct {
	pattern string // its groups are what comes before the subject, the subject, and what follows
	escaped string // the same words in a form that no service reads
}

const (
	issueURL   = `https?://\S+/(?:issues?|pull|pulls|merge_requests|work_items|browse)/[\w-]+`
	issueShort = `[\w./-]*[#!]\d+|GH-\d+|GL-\d+|(?-i:[A-Z][A-Z0-9_]+)-\d+`
	changeVerb = `clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|complet(?:e[sd]?|ing)|` +
		`reopen(?:s|ed|ing)?|hold(?:s|ing)?|wontfix|invalidat(?:e[sd]?|ing)`
	skipVerb = `(?:skip|no)`
)

var directives = []directive{
	// "Fixes #12" closes an issue on GitHub, GitLab, Gitea, Bitbucket, Azure Boards and Linear.
	{`(?i)(\b(?:` + changeVerb + `)[\s:*_]*(?:(?:issues?|bugs?|tickets?)\s+)?)(` + issueURL + `|` + issueShort + `)()`, `$1"$2"`},
	// "PROJ-12 #done" moves an issue in Jira.
	{`(\b[A-Z][A-Z0-9_]+-\d+\b[^\n#]*\s)(#[A-Za-z][\w-]*)()`, `$1"$2"`},
	// "[skip ci]", "[ci skip]" and their like keep checks or a deployment from running.
	{`(?i)(\[\s*)(` + skipVerb + `[ _-][\w -]{1,24}|[\w -]{1,24}[ _-]skip)(\s*\])`, `($2)`},
	{`(\*{3,})(NO_CI)(\*{3,})`, `$2`},
	// "@name" notifies a user or a team.
	{"(^|[\\s(,])(@[A-Za-z\\d][\\w/-]*)()", "$1`$2`"},
}

// escapeDirectives rewrites each directive in text, unless the user's own text, userText, has the same directive.
func escapeDirectives(text, userText string) string {
	for _, d := range directives {
		pattern := regexp.MustCompile(d.pattern)
		var allowed []string
		for _, m := range pattern.FindAllStringSubmatch(userText, -1) {
			allowed = append(allowed, strings.ToLower(m[2]))
		}
		var out []byte
		done := 0
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if !slices.Contains(allowed, strings.ToLower(text[at[4]:at[5]])) {
				out = pattern.ExpandString(append(out, text[done:at[0]]...), d.escaped, text, at)
				done = at[1]
			}
		}
		text = string(out) + text[done:]
	}
	return text
}

// usersWords returns what the user wrote in a task. For a task from a teammate or an issue, that is only the notes.
func usersWords(l *ledger.Ledger, t *schema.Task) string {
	b, err := l.Board()
	if err != nil || t.AddedBy != schema.Human || b.Keyed(schema.KeyIssue, t.ID) != "" {
		return strings.Join(t.Notes, "\n")
	}
	return t.Words()
}
