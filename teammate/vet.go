package teammate

// This file checks a new task before it is added.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"baton/ledger"
	"baton/schema"
)

// vet returns a spec in the form in which the file will give it back.
func (s *Seat) vet(spec schema.Spec) (schema.Spec, error) {
	bad := func(remedy, format string, args ...any) (schema.Spec, error) {
		return spec, schema.Refuse(schema.BadInput, remedy, format, args...)
	}
	line := func(text string) string { return schema.Line(schema.Mask(strings.ToValidUTF8(text, "\ufffd")), 1<<20) }
	lines := func(texts []string) (out []string) {
		for _, text := range texts {
			out = append(out, line(text))
		}
		return out
	}
	words := func(texts []string) []string {
		return strings.FieldsFunc(strings.Join(texts, ","), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",、，", r) })
	}
	spec.Title, spec.Accept, spec.Notes = line(spec.Title), lines(spec.Accept), lines(spec.Notes)
	spec.Body = strings.TrimSpace(schema.Printable(schema.Mask(strings.ToValidUTF8(spec.Body, "\ufffd"))))
	spec.After, spec.Review = words(spec.After), words([]string{strings.ToLower(strings.Join(spec.Review, ","))})
	spec.Role, spec.For, spec.Place = strings.ToLower(spec.Role), strings.ToLower(spec.For), schema.Place{}
	if spec.Title == "" || slices.Contains(spec.Accept, "") || slices.Contains(spec.Notes, "") {
		return bad("say something in it", "a title, a criterion or a note cannot be empty")
	}
	spec.Exec, spec.Checks, spec.Files = strings.TrimSpace(strings.ReplaceAll(spec.Exec, "\u00a0", " ")), slices.Clone(spec.Checks), slices.Clone(spec.Files)
	for _, list := range [][]string{spec.Checks, spec.Files, strings.Fields(spec.Exec)} {
		for i, text := range list {
			if list[i] = strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")); list[i] == "" || list[i] != schema.Printable(list[i]) || strings.Contains(list[i]+spec.Exec, "\n") {
				return bad("join its steps with &&, or put them in a script", "a command or a glob must be one line of text, and %q is not", text)
			}
		}
	}
	for _, glob := range spec.Files {
		if !doublestar.ValidatePattern(glob) {
			return bad("close its brackets", "%q is not a valid glob", glob)
		}
	}
	if _, ok := schema.Rank(spec.Priority); !ok {
		return bad("use high, normal, low, or P0 to P3", "%q is not a priority", spec.Priority)
	}
	if spec.For != "" && !slices.Contains(s.memberNames(), spec.For) && s.roleOf(spec.For) == "" {
		return bad(schema.Suggest(spec.For, s.memberNames()), "there is no member %q", spec.For)
	}
	if spec.Role == "" && len(spec.Review) == 0 {
		return spec, nil
	}
	roles := s.team.Library().RoleNames()
	if spec.Role != "" && !slices.Contains(roles, spec.Role) {
		return bad(schema.Suggest(spec.Role, roles), "there is no role %q", spec.Role)
	}
	for _, name := range spec.Review {
		approvers := append([]string{schema.Human, schema.Checks}, roles...)
		if n, _ := strconv.Atoi(name); (n < 1 || n > schema.MaxReviewers) && !slices.Contains(approvers, name) {
			return bad(schema.Suggest(name, append(approvers, "2")), "%q cannot review", name)
		} else if name == schema.Checks && len(spec.Checks) == 0 {
			return bad("give it a check", "a task with no check cannot be reviewed by its checks")
		}
	}
	return spec, nil
}

// boundGrowth keeps tasks from spawning tasks for ever.
func (s *Seat) boundGrowth(tx *ledger.Tx, e *schema.Event) error {
	if !s.live {
		return nil
	}
	depth, limits := 1, s.team.Limits.Run
	e.Meta = map[string]string{}
	origin := tx.Board.Task(s.current())
	if origin != nil {
		depth, e.Meta["origin"] = origin.Depth+1, origin.ID
		e.Causes = append(e.Causes, schema.Ref(origin.Last))
	}
	e.Meta["depth"] = strconv.Itoa(depth)
	switch {
	case depth > limits.Depth:
		return s.limit(tx, e.Meta["origin"], "tasks keep spawning tasks: this one would be %d removes from the person's (limits.run.depth)", depth)
	case limits.Tasks > 0 && tx.Board.Added >= limits.Tasks && (s.worker || s.Running()):
		return s.limit(tx, e.Meta["origin"], "teammates have added %d tasks in this run (limits.run.tasks)", tx.Board.Added)
	}
	return nil
}

// limitCode is the code of the refusal that a limit gives.
const limitCode = "limit"

// limit records that a limit was reached, and returns the refusal.
func (s *Seat) limit(tx *ledger.Tx, id, format string, args ...any) error {
	remedy := "the person can say how to go on"
	if strings.Contains(fmt.Sprintf(format, args...), "(limits.") { // the others are fixed
		remedy = "the person can raise the limit in team.yaml"
	}
	refusal := schema.Refuse(limitCode, remedy, format, args...)
	if _, err := tx.Try(s.request(schema.Limit, id, refusal.Error())); err != nil {
		return err
	}
	return refusal
}

// current returns the task that the seat's model is working on, or "".
func (s *Seat) current() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trail.task
}
