package scheduler

import (
	"testing"

	"baton/schema"
	"baton/teammate/config"
)

func TestTurnsOfUnknownCostStopALimitedRun(t *testing.T) {
	var limited config.Limits
	limited.Task.Cost = 1
	unknown, known := schema.Usage{Unpriced: 1}, schema.Usage{Output: 1, Dollars: 0.01}
	b := &schema.Board{}
	for i, turn := range []struct {
		model string
		used  schema.Usage
		stops bool
	}{{"a", unknown, false}, {"a", known, false}, {"a", unknown, false}, {"b", known, false}, {"a", schema.Usage{}, false}, {"a", unknown, true}} {
		b.Apply(schema.Event{Kind: schema.Turn, Usage: turn.used, Meta: map[string]string{schema.MetaModel: turn.model}})
		if _, stops := RunSpent(b, limited); stops != turn.stops {
			t.Errorf("after turn %d, the run stops: got %v, want %v", i+1, stops, turn.stops)
		}
	}
	if reached, stops := RunSpent(b, config.Limits{}); stops {
		t.Errorf("a run with no limit on cost stops: %s", reached)
	}
}
