package tasks

// This file checks a new task before it is added.

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"baton/schema"
)

// validate returns a spec in the form in which the file will give it back.
func (s *Service) validate(spec schema.Spec) (schema.Spec, error) {
	spec = tidy(spec)
	if err := validateText(spec); err != nil {
		return spec, err
	}
	return spec, s.validateNames(spec)
}

func tidy(spec schema.Spec) schema.Spec {
	spec.Title = oneLine(spec.Title)
	spec.Body = strings.TrimSpace(schema.Printable(masked(spec.Body)))
	spec.Accept = each(spec.Accept, oneLine)
	spec.Notes = each(spec.Notes, oneLine)
	spec.After = words(spec.After)
	spec.Review = words(each(spec.Review, strings.ToLower))
	spec.Role = strings.ToLower(spec.Role)
	spec.For = strings.ToLower(spec.For)
	spec.Exec = exact(spec.Exec)
	spec.Checks = each(spec.Checks, exact)
	spec.Files = each(spec.Files, exact)
	spec.Place = schema.Place{}
	return spec
}

func masked(text string) string { return schema.Mask(strings.ToValidUTF8(text, "\ufffd")) }

func oneLine(text string) string { return schema.Line(masked(text), math.MaxInt) }

// exact tidies a command or a glob, which must not be masked or reflowed.
func exact(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")) }

func each(texts []string, f func(string) string) (out []string) {
	for _, text := range texts {
		out = append(out, f(text))
	}
	return out
}

func words(texts []string) []string {
	parts := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",、，", r) }
	return strings.FieldsFunc(strings.Join(texts, ","), parts)
}

func validateText(spec schema.Spec) error {
	if spec.Title == "" || slices.Contains(spec.Accept, "") || slices.Contains(spec.Notes, "") {
		return schema.Refuse(schema.BadInput, "say something in it", "a title, a criterion or a note cannot be empty")
	}
	lines := slices.Concat(spec.Checks, spec.Files)
	if spec.Exec != "" {
		lines = append(lines, spec.Exec)
	}
	for _, text := range lines {
		if text == "" || text != schema.Printable(text) || strings.Contains(text, "\n") {
			return schema.Refuse(schema.BadInput, "join its steps with &&, or put them in a script",
				"a command or a glob must be one line of text, and %q is not", text)
		}
	}
	for _, glob := range spec.Files {
		if !doublestar.ValidatePattern(glob) {
			return schema.Refuse(schema.BadInput, "close its brackets", "%q is not a valid glob", glob)
		}
	}
	if _, ok := schema.Rank(spec.Priority); !ok {
		return schema.Refuse(schema.BadInput, "use high, normal, low, or P0 to P3", "%q is not a priority", spec.Priority)
	}
	return nil
}

func (s *Service) validateNames(spec schema.Spec) error {
	if spec.For != "" && s.Team.RoleOf(spec.For) == "" {
		if members := s.Members.Names(); !slices.Contains(members, spec.For) {
			return schema.Refuse(schema.BadInput, schema.Suggest(spec.For, members), "there is no member %q", spec.For)
		}
	}
	if spec.Role == "" && len(spec.Review) == 0 {
		return nil
	}
	roles := s.Team.Library().RoleNames()
	if spec.Role != "" && !slices.Contains(roles, spec.Role) {
		return schema.Refuse(schema.BadInput, schema.Suggest(spec.Role, roles), "there is no role %q", spec.Role)
	}
	return validateReview(spec, roles, s.Team.HasChecks())
}

func validateReview(spec schema.Spec, roles []string, teamChecks bool) error {
	approvers := append([]string{schema.Human, schema.Checks}, roles...)
	for _, name := range spec.Review {
		n, _ := strconv.Atoi(name)
		isCount := n >= 1 && n <= schema.MaxReviewers
		if !isCount && !slices.Contains(approvers, name) {
			return schema.Refuse(schema.BadInput, schema.Suggest(name, append(approvers, "2")), "%q cannot review", name)
		}
		if name == schema.Checks && len(spec.Checks) == 0 && !teamChecks {
			return schema.Refuse(schema.BadInput, "give it a check", "a task with no check cannot be reviewed by its checks")
		}
	}
	return nil
}
