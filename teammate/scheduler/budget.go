package scheduler

// This file holds the limits on what models may use.

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
)

const (
	maxExhausted = 3 // tasks in a row that reach a limit, with no landing between
	maxUnpriced  = 2 // turns in a row of one model with no known cost; a single one may have been interrupted
)

// RunSpent reports whether the latest run must spend no more, and why.
func RunSpent(b *schema.Board, limits config.Limits) (_ teammate.LimitReached, spent bool) {
	switch {
	case limits.Run.Tokens > 0 && b.Spent >= limits.Run.Tokens:
		return teammate.Exceeded(config.LimitRunTokens, "the run has used %d tokens", b.Spent), true
	case !limits.Run.Cost.Covers(b.RunUsage.Dollars):
		return teammate.Exceeded(config.LimitRunCost, "the run has cost %s", b.RunUsage.Cost()), true
	case len(b.Spending.Exhausted) >= maxExhausted:
		return teammate.Exceeded("", "%s each reached a limit, and nothing landed in between, so the run stops", strings.Join(b.Spending.Exhausted, ", ")), true
	}
	// A run checks prices before it starts, but cannot know then the model of a joined machine, or that a server reports no usage.
	for _, model := range slices.Sorted(maps.Keys(b.Spending.Unpriced)) {
		if limits.LimitCost() && b.Spending.Unpriced[model] >= maxUnpriced {
			return teammate.Exceeded("", "the limit on cost cannot be applied, since %s has no price in team.yaml or reports no usage", model), true
		}
	}
	return teammate.LimitReached{}, false
}

// TaskSpent is [RunSpent] for a task, since the user's last answer. t may be nil.
func TaskSpent(t *schema.Task, limits config.Limits) (_ teammate.LimitReached, spent bool) {
	if t == nil {
		return teammate.LimitReached{}, false
	}
	tokens := t.Tokens - t.TokensAtReset
	switch {
	case limits.Task.Tokens > 0 && tokens >= limits.Task.Tokens:
		return teammate.Exceeded(config.LimitTaskTokens, "it has used %d tokens", tokens), true
	case !limits.Task.Cost.Covers(t.Usage.Dollars - t.DollarsAtReset):
		return teammate.Exceeded(config.LimitTaskCost, "it has cost %s", t.Usage.Cost()), true
	}
	return teammate.LimitReached{}, false
}

// A pause doubles with each try, within these bounds.
const (
	firstRetry = 3 * time.Second
	lastRetry  = 5 * time.Minute
)

// PauseLeft returns how much longer a paused team waits before it tries again.
func PauseLeft(b *schema.Board) time.Duration {
	age := time.Since(b.Pause.Since)
	if b.Pause.Why == "" || age < 0 {
		return 0
	}
	wait := firstRetry
	for try := 1; try < b.Pause.Tries && wait < lastRetry; try++ {
		wait *= 2
	}
	return min(wait, lastRetry) - age
}

// AttemptsSpent reports whether a task, as it has just been claimed, has had all its attempts or reviews.
func AttemptsSpent(t *schema.Task, limits config.Limits) (reached teammate.LimitReached, spent bool) {
	most := limits.Task.Attempts
	switch {
	case t.State == schema.InProgress && t.Attempts > most:
		reached = teammate.Exceeded(config.LimitTaskAttempts, "%d attempts were not enough", most)
		reached.Last = strings.TrimSuffix(cmp.Or(t.Reason, strings.Join(t.Issues, "; ")), ".")
	case t.State == schema.Review && t.ReviewsWithoutVerdict >= most:
		reached = teammate.Exceeded(config.LimitTaskAttempts, "%d reviews ended with no verdict", most)
		reached.Last = t.Reason
	}
	return reached, reached.Fact != ""
}
