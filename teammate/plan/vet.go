package plan

// This file tells a plan that is about its goal from one that only has the form of a plan.

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"baton/schema"
)

// A text repeats the prompt if that has this share of its runs of so many words.
const (
	runLength = 3
	echoShare = 0.6
)

// A critic judges the tasks of one plan.
type critic struct {
	goal        string
	prompt      map[string]bool // the runs of words that the lead was told whatever its goal
	roles       []string
	wantsChecks bool // a check can be run here
}

func newCritic(goal string, prompt, roles []string, wantsChecks bool) *critic {
	c := &critic{goal: goal, prompt: map[string]bool{}, roles: roles, wantsChecks: wantsChecks}
	for _, text := range prompt {
		for _, run := range runsOf(text) {
			c.prompt[run] = true
		}
	}
	for _, run := range runsOf(goal) {
		delete(c.prompt, run)
	}
	return c
}

func runsOf(text string) (runs []string) {
	words := wordsOf(text)
	for i := runLength; i <= len(words); i++ {
		runs = append(runs, strings.Join(words[i-runLength:i], " "))
	}
	return runs
}

func sameWords(a, b string) bool { return slices.Equal(wordsOf(a), wordsOf(b)) }

// echoes reports whether a text is the prompt's own words, or only the name of a role.
func (c *critic) echoes(text string) bool {
	runs := runsOf(text)
	if len(runs) == 0 {
		return slices.ContainsFunc(c.roles, func(role string) bool { return sameWords(role, text) })
	}
	told := 0
	for _, run := range runs {
		if c.prompt[run] {
			told++
		}
	}
	return float64(told) >= echoShare*float64(len(runs))
}

// vet refuses a task that could be of no use, given those of the plan so far.
func (c *critic) vet(spec schema.Spec, plan []*schema.Task) error {
	remedy := "say what a reviewer will see in the code once this is done: " + schema.Line(c.goal, 200)
	for _, text := range append([]string{spec.Title}, spec.Accept...) {
		if c.echoes(text) {
			return schema.Refuse(schema.BadInput, remedy, "%q only repeats your instructions", schema.Line(text, 80))
		}
	}
	if c.onlyRestatesGoal(spec) {
		return schema.Refuse(schema.BadInput, "name its files, and "+remedy, "this task only repeats the goal")
	}
	for _, t := range plan {
		if sameWords(t.Title, spec.Title) {
			return schema.Refuse(schema.BadInput, "add a different one, or call submit", "the plan has this task already, as %s", t.ID)
		}
	}
	if i := slices.IndexFunc(spec.Checks, isSentence); i >= 0 {
		const remedy = "give a shell command that runs the tests, and put the sentence among the criteria"
		return schema.Refuse(schema.BadInput, remedy, "the check %q is no command", schema.Line(spec.Checks[i], 80))
	}
	return nil
}

func (c *critic) onlyRestatesGoal(spec schema.Spec) bool {
	saysMore := slices.ContainsFunc(spec.Accept, func(criterion string) bool { return !sameWords(criterion, c.goal) })
	return len(spec.Accept) > 0 && !saysMore && len(spec.Files)+len(spec.Checks) == 0
}

// isSentence reports whether a check opens with a capitalised word that is no program.
func isSentence(check string) bool {
	word, _, _ := strings.Cut(strings.TrimSpace(check), " ")
	first, _ := utf8.DecodeRuneInString(word)
	if !unicode.IsUpper(first) || strings.ContainsAny(word, "=/") {
		return false
	}
	_, err := exec.LookPath(word)
	return err != nil
}

// canFail reports whether a check does more than print something and exit 0.
func canFail(check string) bool {
	program, _, _ := strings.Cut(check, " ")
	harmless := slices.Contains([]string{"true", ":", "echo", "printf"}, program) || check == "exit 0"
	return !harmless || strings.ContainsAny(check, "|;&")
}

// gaps lists what the tasks of a plan lack. Some rightly do, such as one that only reports.
func (c *critic) gaps(plan []*schema.Task) (gaps []string) {
	for _, t := range plan {
		if len(t.Files) == 0 {
			gaps = append(gaps, t.ID+" names no files")
		}
		if c.wantsChecks && !slices.ContainsFunc(t.Checks, canFail) {
			gaps = append(gaps, t.ID+" has no check that can fail")
		}
	}
	return gaps
}

// vetOrder refuses a plan in which a task waits for one that is cancelled.
func vetOrder(b *schema.Board, plan []*schema.Task) error {
	for _, t := range plan {
		for _, id := range t.After {
			if u := b.Task(id); u != nil && b.State(u) == schema.Cancelled {
				remedy := fmt.Sprintf("cancel %s too, and add it again", t.ID)
				return schema.Refuse(schema.BadInput, remedy, "%s comes after %s, which is cancelled", t.ID, id)
			}
		}
	}
	return nil
}
