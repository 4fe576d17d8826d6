package taskfile

import "testing"

func TestAJournalThatNamesNoUnitTakesEveryBox(t *testing.T) {
	const labelled = "- [ ] Task 1: a\n- [ ] Task 2: b\n"
	for text, want := range map[string]int{stepPlan: 4, storyPlan: 6, phasePlan: 2, stagePlan: 3, labelled: 2} {
		d := mustParse(t, ReadingOf(""), text)
		d.Arrange()
		if len(d.Items) != want || d.Conditions() != 0 {
			t.Errorf("%.30q has %d tasks and %d conditions, want %d and none", text, len(d.Items), d.Conditions(), want)
		}
		for _, it := range d.Items {
			if it.Numbered {
				t.Errorf("%q is ordered by a heading or a label", it.Title)
			}
		}
	}
}
