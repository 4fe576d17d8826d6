package config

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"baton/schema"
)

// Rule is something that nobody may do.
type Rule struct {
	Name, Text      string
	Paths           []string // none means everywhere
	Forbid, DenyRun []*regexp.Regexp
	Checks, Review  []string
}

// Covers reports whether the rule applies to a path.
func (r Rule) Covers(path string) bool { return len(r.Paths) == 0 || schema.Match(r.Paths, path) }

// ruleFile is the front matter of a rule.
type ruleFile struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Paths       []string `yaml:"paths"`
	Forbid      []string `yaml:"forbid"`
	DenyRun     []string `yaml:"deny_run"`
	Check       []string `yaml:"check"`
	Review      []string `yaml:"review"`
}

func (l *Library) readRule(r *reader, doc document) {
	var f ruleFile
	if !r.decode(doc.front, &f) {
		return
	}
	rule := Rule{
		Name:    cmp.Or(f.Name, stem(r.file)),
		Text:    cmp.Or(doc.body, f.Description),
		Paths:   r.globs("paths", f.Paths),
		Forbid:  r.regexps("forbid", f.Forbid),
		DenyRun: r.regexps("deny_run", f.DenyRun),
		Checks:  f.Check,
		Review:  names(f.Review),
	}
	for i, glob := range rule.Paths {
		if !strings.Contains(glob, "/") { // as in .gitignore, a name with no directory is meant anywhere
			rule.Paths[i] = "**/" + glob
		}
	}
	for i, name := range rule.Review {
		rule.Review[i] = strings.ToLower(name)
	}

	if rule.Text == "" {
		r.fail(1, "say below the front matter what nobody may do, and why", "the rule has no words")
	}
	if doc.front == "" {
		findUnfenced(r, doc.body)
	}
	l.validateReview(r, rule.Review)
	l.Rules = append(l.Rules, rule)
}

// findUnfenced reports a key that was meant for front matter, in a rule that has none.
func findUnfenced(r *reader, body string) {
	at := regexp.MustCompile(`(?m)^(forbid|deny_run): `).FindStringIndex(body)
	if at == nil {
		return
	}
	line := 1 + strings.Count(body[:at[0]], "\n")
	r.fail(line, `put it between two "---" lines at the top`, "this is outside the front matter, so it would not be enforced")
}

// validateReview checks that each entry is a number of approvals, a role or the user.
func (l *Library) validateReview(r *reader, review []string) {
	approvers := append([]string{schema.Human}, l.RoleNames()...)
	for _, name := range review {
		approvals, _ := strconv.Atoi(name) // a name gives 0
		if approvals < 1 && !slices.Contains(approvers, name) {
			r.fail(r.lines["review"], schema.Suggest(name, approvers), "%q cannot review", name)
		}
	}
}

// regexps compiles the values of a key, and leaves out those that it reports.
func (r *reader) regexps(key string, exprs []string) []*regexp.Regexp {
	const backspace = "\b" // what YAML makes of a word boundary between double quotes
	var out []*regexp.Regexp
	for _, expr := range exprs {
		re, err := regexp.Compile(expr)
		if err != nil || expr == "" || strings.Contains(expr, backspace) {
			r.fail(r.lines[key], "write it in RE2 syntax, between single quotes", "%q is not a usable regexp", expr)
			continue
		}
		out = append(out, re)
	}
	return out
}
