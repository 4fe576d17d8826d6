package taskfile

// This file holds what other tools' task files say about ids, nesting and order.

import (
	"encoding/json"
	"fmt"
	"strings"

	"baton/schema"
)

// readHead reads a task's first line.
func (it *Item) readHead() {
	it.lead, it.Title = leadID(it.text)
	title := it.Title
	rest, parallel := strings.CutPrefix(strings.TrimPrefix(title, `\`), "[P]")
	if it.parallel = parallel || it.Mark == 'P' || it.lead != "" && strings.Contains(title, "] [P] "); parallel {
		title = strings.TrimSpace(rest)
	}
	if strings.Contains(title, "epends on") {
		if m := dependsOn().FindStringSubmatch(title); m != nil {
			for _, id := range idInProse().FindAllString(m[1], -1) {
				it.After = append(it.After, expand(id)...)
			}
		}
	}
	if strings.ContainsAny(title, "🆔⛔") {
		if m := obsidianID().FindStringSubmatch(title); m != nil {
			it.named = m[1]
		}
		if m := obsidianDep().FindStringSubmatch(title); m != nil {
			it.After = append(it.After, words(m[1])...)
		}
		title = obsidianDep().ReplaceAllString(obsidianID().ReplaceAllString(title, ""), "")
	}
	if strings.Contains(title, "(@") {
		if m := takenBy().FindStringSubmatch(title); m != nil {
			it.Taken, title = m[1], strings.TrimSuffix(title, m[0])
		}
	}
	if it.Title = plain(strings.TrimSpace(title)); it.Title == "" {
		it.Title = it.text
	}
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
