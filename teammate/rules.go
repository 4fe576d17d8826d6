package teammate

// This file holds the second and third of the three times that a rule acts: at
// a tool call, and on the finished artifact. The first is the prompt.

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"baton/schema"
	"baton/teammate/internal/config"
)

// A diffLine is a line that a patch adds or removes.
type diffLine struct {
	path, text string
	number     int // in the new file
	added      bool
}

func diffLines(patch string) iter.Seq[diffLine] {
	return func(yield func(diffLine) bool) {
		var at diffLine
		header := true
		for line := range strings.Lines(patch) {
			switch line = strings.TrimRight(line, "\r\n"); {
			case strings.HasPrefix(line, "diff --git "):
				header = true
			case header && len(line) > 4 && (line[:4] == "--- " || line[:4] == "+++ ") && line[4:] != "/dev/null":
				name := strings.TrimSuffix(line[4:], "\t")
				if unquoted, err := strconv.Unquote(name); err == nil {
					name = unquoted
				}
				at.path = name[min(2, len(name)):]
			case strings.HasPrefix(line, "@@ "):
				_, position, _ := strings.Cut(line, " +")
				_, _ = fmt.Sscanf(position, "%d", &at.number)
				header = false
			case header || strings.HasPrefix(line, `\`):
			case strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-"):
				if at.text, at.added = line[1:], line[0] == '+'; !yield(at) {
					return
				}
				if at.added {
					at.number++
				}
			default:
				at.number++
			}
		}
	}
}

// hit records that a rule has acted, and returns its refusal.
func (s *Seat) hit(id, rule, stage string, refusal error) error {
	e := s.request(schema.RuleHit, id, refusal.Error())
	e.Meta = map[string]string{"rule": rule, "stage": stage}
	_, err := s.Ledger.Record(e)
	return cmp.Or(err, refusal)
}

// forbidden refuses the first added line that a rule forbids.
func (s *Seat) forbidden(lib *config.Library, id, stage, patch string) error {
	for line := range diffLines(patch) {
		for _, rule := range lib.Rules {
			if line.added && rule.Covers(line.path) && slices.ContainsFunc(rule.Forbid, func(re *regexp.Regexp) bool { return re.MatchString(line.text) }) {
				return s.hit(id, rule.Name, stage, schema.Refuse("rule", schema.Line(rule.Text, 400),
					"the rule %s forbids `%s:%d`: %s", rule.Name, line.path, line.number, schema.Line(line.text, 120)))
			}
		}
	}
	return nil
}

// denied refuses a command that a rule denies.
func (s *Seat) denied(lib *config.Library, id, command string) error {
	for _, rule := range lib.Rules {
		if slices.ContainsFunc(rule.DenyRun, func(re *regexp.Regexp) bool { return re.MatchString(command) }) {
			return s.hit(id, rule.Name, "tool", schema.Refuse("rule", schema.Line(rule.Text, 400), "the rule %s denies the command %s", rule.Name, schema.Line(command, 120)))
		}
	}
	return nil
}

// writable refuses a path that the member's role may not change.
func (s *Seat) writable(lib *config.Library, id, stage, path string) error {
	role := lib.Roles[s.role()]
	if path == ".git" || strings.HasPrefix(path, ".git/") || schema.Match(s.offLimits(), path) && stage == "tool" {
		return s.hit(id, "off-limits", stage, schema.Refuse("rule", "leave it alone", "%s is never part of a teammate's change", path))
	}
	if role.Writes == nil || schema.Match(role.Writes, path) {
		return nil
	}
	remedy := "undo that; it may change only " + strings.Join(role.Writes, ", ")
	if len(role.Writes) == 0 {
		remedy = "undo that; it changes no files"
	}
	return s.hit(id, "writes", stage, schema.Refuse("rule", remedy, "a %s may not change %s", role.Name, path))
}

// enforce applies the rules to a finished change, however it was made, and
// returns the approvers that they add.
func (s *Seat) enforce(lib *config.Library, t *schema.Task, c change) (gates []string, err error) {
	paths, patch := pathsOf(c.artifacts), c.diff+c.hidden
	for _, path := range paths {
		if err := s.writable(lib, t.ID, "artifact", path); err != nil {
			return nil, err
		}
	}
	// A file must not escape the rules by passing for binary.
	if commit := schema.Find(c.artifacts, schema.Commit); commit.Hash != "" && len(lib.Rules) > 0 && strings.Contains(patch, "\nBinary files ") {
		if patch, err = s.Ledger.Repo.Diff(commit.Base, commit.Hash, "--text"); err != nil {
			return nil, err
		}
	}
	if err := s.forbidden(lib, t.ID, "artifact", patch); err != nil {
		return nil, err
	}
	for line := range diffLines(c.diff) {
		if line.added && (strings.HasPrefix(line.text, "<<<<<<< ") || strings.HasPrefix(line.text, ">>>>>>> ")) {
			return nil, s.refuse(schema.Submit, t.ID, schema.Refuse("conflict", "resolve the conflict", "`%s:%d` is a conflict mark", line.path, line.number))
		}
	}
	for _, rule := range lib.Rules {
		if i := slices.IndexFunc(paths, rule.Covers); i >= 0 && len(rule.Review) > 0 {
			gates = append(gates, rule.Review...)
			e := s.request(schema.RuleHit, t.ID, fmt.Sprintf("the rule %s has %s review the change to %s", rule.Name, strings.Join(rule.Review, ", "), paths[i]))
			e.Meta = map[string]string{"rule": rule.Name, "stage": "review"}
			if _, err := s.Ledger.Record(e); err != nil {
				return nil, err
			}
		}
	}
	return gates, nil
}

var testFiles = []string{"**/*_test.*", "**/test_*", "**/*.test.*", "**/*.spec.*", "**/*Test.*", "**/*Tests.*", "**/test", "**/tests", "**/__tests__", "**/testdata"}

// suspect lists what a reviewer should be told to look at.
func suspect(t *schema.Task, c change) (flags []string) {
	if len(c.artifacts) == 0 && len(t.Files) > 0 {
		flags = append(flags, "it changes no file, though the task names "+strings.Join(t.Files, ", "))
	}
	strays := slices.DeleteFunc(pathsOf(c.artifacts), func(path string) bool { return len(t.Files) == 0 || schema.Match(t.Files, path) })
	if len(strays) > 0 {
		flags = append(flags, "it strays outside the task's files: "+schema.Line(strings.Join(strays, ", "), 300))
	}
	if strings.Contains(c.diff, "\nBinary file") {
		flags = append(flags, "it changes a binary file, which the diff cannot show")
	}
	skip := regexp.MustCompile(`\bt\.Skip|\.skip\b|\.only\(|\bx(it|describe)\(|xfail|@Disabled|@Ignore|#\[ignore\]|go:build ignore`)
	flagged := map[string]bool{}
	for line := range diffLines(c.diff) {
		if flagged[line.path] || strings.TrimSpace(line.text) == "" || !schema.Match(testFiles, line.path) {
			continue
		}
		if !line.added {
			flags = append(flags, fmt.Sprintf("it deletes or changes an existing test, which may weaken it: `%s` loses: %s", line.path, schema.Line(line.text, 120)))
		} else if skip.MatchString(line.text) {
			flags = append(flags, fmt.Sprintf("it skips a test, which weakens it: `%s:%d`", line.path, line.number))
		}
		flagged[line.path] = !line.added || skip.MatchString(line.text)
	}
	return flags[:min(len(flags), 20)]
}
