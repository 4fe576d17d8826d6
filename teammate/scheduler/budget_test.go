package scheduler

import (
	"testing"
	"time"

	"baton/schema"
	"baton/teammate"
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

func TestLimitsOfATaskAndARun(t *testing.T) {
	var limits config.Limits
	limits.Run.Tokens, limits.Task.Tokens, limits.Task.Attempts = 100, 10, 2
	limit := func(reached teammate.LimitReached, spent bool) config.Limit {
		if spent != (reached.Fact != "") {
			t.Errorf("spent is %v for %+v", spent, reached)
		}
		return reached.Limit
	}
	for name, c := range map[string]struct{ got, want config.Limit }{
		"run below":    {limit(RunSpent(&schema.Board{Spent: 99}, limits)), ""},
		"run at":       {limit(RunSpent(&schema.Board{Spent: 100}, limits)), config.LimitRunTokens},
		"no task":      {limit(TaskSpent(nil, limits)), ""},
		"task at":      {limit(TaskSpent(&schema.Task{Tokens: 10}, limits)), config.LimitTaskTokens},
		"task reset":   {limit(TaskSpent(&schema.Task{Tokens: 15, TokensAtReset: 10}, limits)), ""},
		"last attempt": {limit(AttemptsSpent(&schema.Task{State: schema.InProgress, Attempts: 2}, limits)), ""},
		"one too many": {limit(AttemptsSpent(&schema.Task{State: schema.InProgress, Attempts: 3}, limits)), config.LimitTaskAttempts},
		"no verdict":   {limit(AttemptsSpent(&schema.Task{State: schema.Review, ReviewsWithoutVerdict: 2}, limits)), config.LimitTaskAttempts},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}

func TestAPauseDoublesUpToABound(t *testing.T) {
	if left := PauseLeft(&schema.Board{}); left != 0 {
		t.Errorf("a team that is not paused waits %s", left)
	}
	for tries, want := range map[int]time.Duration{1: firstRetry, 3: 4 * firstRetry, 1000: lastRetry} {
		since := time.Now()
		left := PauseLeft(&schema.Board{Pause: schema.Paused{Why: "fault", Since: since, Tries: tries}})
		if left > want || left < want-time.Since(since) {
			t.Errorf("after %d tries: got %s, want %s", tries, left, want)
		}
	}
}
