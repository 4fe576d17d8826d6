package taskfile

// This file holds what other tools' task files say about ids, nesting and order.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"baton/schema"
)

// readHead reads a task's first paragraph, given the lines after its first. A
// formatter may have wrapped any of its markers onto those.
func (it *Item) readHead(more string) {
	var text string
	it.lead, text = leadID(it.text)
	for last := it.text; more != ""; {
		next, rest, _ := strings.Cut(more, "\n")
		if next = strings.TrimSpace(next); strings.Trim(text, `[P]\ `) != "" && !wrapped(last, next) {
			text += "\n" + more
			break
		}
		text, last, more = strings.TrimSpace(text+" "+next), next, rest
	}
	rest, parallel := strings.CutPrefix(strings.TrimPrefix(text, `\`), "[P]")
	if it.parallel = parallel || it.Mark == 'P' || it.lead != "" && strings.Contains(text, "] [P] "); parallel {
		text = strings.TrimSpace(rest)
	}
	if strings.Contains(text, "epends") {
		if m := dependsOn().FindStringSubmatch(text); m != nil {
			for _, id := range idInProse().FindAllString(m[1], -1) {
				it.After = append(it.After, expand(id)...)
			}
		}
	}
	if strings.Contains(text, "🆔") || strings.Contains(text, "⛔") {
		if m := obsidianID().FindStringSubmatch(text); m != nil {
			it.named = m[1]
		}
		if m := obsidianDep().FindStringSubmatch(text); m != nil {
			it.After = append(it.After, words(m[1])...)
		}
		text = obsidianDep().ReplaceAllString(obsidianID().ReplaceAllString(text, ""), "")
	}
	if strings.Contains(text, "(@") {
		if m := takenBy().FindStringSubmatch(text); m != nil {
			it.Taken, text = m[1], strings.Replace(text, m[0], "", 1)
		}
	}
	title, body, _ := strings.Cut(plain(text), "\n")
	it.Title, it.Body = cmp.Or(strings.TrimSpace(title), it.text), body
}

// wrapped reports whether a title's line goes on in the next: it stops in the
// middle of a sentence, where the next word would not have fitted.
func wrapped(line, next string) bool {
	word, _, _ := strings.Cut(next, " ")
	return word != "" && word[0] != '\\' && len(line)+len(word) > 68 && !strings.ContainsAny(line[len(line)-1:], ".!?:") && !unicode.IsUpper([]rune(word)[0])
}

// expand turns a range such as T012-T014 into its ids.
func expand(id string) []string {
	first, last, _ := strings.Cut(strings.Replace(id, "–", "-", 1), "-")
	from, to := schema.Number(first), schema.Number(last)
	ids := []string{first}
	for n := from + 1; n <= to && from > 0 && to-from < 1000; n++ {
		ids = append(ids, fmt.Sprintf("T%0*d", len(first)-1, n))
	}
	return ids
}

// readWaves takes Kiro's graph from a fenced block, if that is what it holds.
func (d *Doc) readWaves(lines []string) {
	var graph struct {
		Waves []struct{ Tasks []json.RawMessage }
	}
	source := strings.Join(lines, "")
	if !strings.Contains(source, `"waves"`) || json.Unmarshal([]byte(source), &graph) != nil {
		return
	}
	d.waves = map[string]int{}
	for i, wave := range graph.Waves {
		for _, id := range wave.Tasks {
			d.waves[strings.Trim(string(id), `"`)] = i + 1
		}
	}
}

// Arrange works out each item's Place, once every item has its id.
func (d *Doc) Arrange() {
	latest := map[string]*Item{} // by the id that opens its text
	previous := map[string]*Item{}
	padded := false
	for _, it := range d.Items {
		dotted := it.lead != "" && it.lead[0] <= '9'
		parent := it.parent
		if i := strings.LastIndex(it.lead, "."); parent == nil && dotted && i > 0 {
			if parent = latest[it.lead[:i]]; parent == nil {
				parent = latest[it.lead[:i]+".0"]
			}
			if parent != nil && parent.lead == it.lead {
				parent = nil
			}
		}
		if dotted {
			latest[it.lead] = it
		}
		if it.Parent = ""; parent != nil {
			it.Parent = parent.ID
		}
		// T001 is a step of a plan. T100 is one only among such steps.
		padded = padded || strings.HasPrefix(it.lead, "T0")
		it.Numbered = it.ordered || dotted || padded && len(it.lead) > 3 && it.lead[0] == 'T' && it.lead[1] <= '9'
		it.Wave, it.Step = d.waves[it.lead], ""
		if it.parallel {
			it.Step = it.ID
			if last := previous[it.Parent]; last != nil && last.parallel && last.phase == it.phase {
				it.Step = last.Step
			}
		}
		previous[it.Parent] = it
	}
}
