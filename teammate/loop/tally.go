package loop

import (
	"regexp"

	"baton/schema"
	"baton/teammate/model"
)

const (
	maxRepeats  = 7 // of one call, with nothing new between
	maxFailures = 4 // of the checks, with the same output
	maxBadTasks = 4 // corrections of a plan
)

// A tally counts the ways in which a model goes round in circles.
type tally struct {
	repeats map[string]int // of each call
	strikes map[string]int // refusals, by tool and kind
}

// made counts a call, and returns how often it has been made with nothing new between.
func (t *tally) made(call model.Call) int {
	if t.repeats == nil {
		t.repeats = map[string]int{}
	}
	key := call.Name + string(call.Args)
	if t.repeats[key] == 0 { // something new: what went before may now turn out differently
		for earlier := range t.repeats {
			t.repeats[earlier] = 1
		}
	}
	t.repeats[key]++
	return t.repeats[key]
}

// refused counts a refusal, and returns how often the tool has been refused like that.
func (t *tally) refused(call model.Call, refusal error) int {
	kind := schema.Code(refusal)
	if kind == "" {
		return 0
	}
	if kind == schema.CodeCheckFailed { // one that fails in a new way is progress, but not one that only takes another time
		kind = regexp.MustCompile(`\d+\.\d+ ?m?s`).ReplaceAllString(refusal.Error(), "")
	}
	if t.strikes == nil {
		t.strikes = map[string]int{}
	}
	t.strikes[call.Name+kind]++
	return t.strikes[call.Name+kind]
}
