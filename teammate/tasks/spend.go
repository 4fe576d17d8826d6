package tasks

// This file holds the limits on what models may use, and sums up what they have used.

import (
	"maps"
	"slices"
	"strings"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/seat"
)

// Usage is what the models have used and cost.
type Usage struct {
	Total  schema.Usage            `json:"total"`
	Run    schema.Usage            `json:"run"`
	Budget float64                 `json:"budget,omitempty"` // dollars for a run
	ByTask map[string]schema.Usage `json:"by_task"`
}

func usage(b *schema.Board, limits config.Limits) Usage {
	used := Usage{Total: b.Usage, Run: b.RunUsage, Budget: float64(limits.Run.Cost), ByTask: map[string]schema.Usage{}}
	for _, t := range b.Tasks {
		if t.Usage != (schema.Usage{}) {
			used.ByTask[t.ID] = t.Usage
		}
	}
	return used
}

const (
	maxExhausted = 3 // tasks in a row that reach a limit, with no landing between
	maxUnpriced  = 2 // turns in a row of one model with no known cost; a single one may have been interrupted
)

// RunSpent reports whether the latest run must spend no more, and why.
func RunSpent(b *schema.Board, limits config.Limits) (_ seat.Reached, spent bool) {
	switch {
	case limits.Run.Tokens > 0 && b.Spent >= limits.Run.Tokens:
		return seat.Past(config.LimitRunTokens, "the run has used %d tokens", b.Spent), true
	case !limits.Run.Cost.Covers(b.RunUsage.Dollars):
		return seat.Past(config.LimitRunCost, "the run has cost %s", b.RunUsage.Cost()), true
	case len(b.Spending.Exhausted) >= maxExhausted:
		return seat.Past("", "%s each reached a limit, and nothing landed in between, so the run stops", strings.Join(b.Spending.Exhausted, ", ")), true
	case limits.LimitCost():
		return costUnknown(b)
	}
	return seat.Reached{}, false
}

// costUnknown reports a model that a limit on cost cannot stop. A run checks prices before it starts,
// but cannot know then the model of a joined machine, or that a server reports no usage.
func costUnknown(b *schema.Board) (_ seat.Reached, found bool) {
	for _, model := range slices.Sorted(maps.Keys(b.Spending.Unpriced)) {
		if b.Spending.Unpriced[model] >= maxUnpriced {
			return seat.Past("", "the limit on cost cannot be applied, since %s has no price in team.yaml or reports no usage", model), true
		}
	}
	return seat.Reached{}, false
}

// taskSpent is [RunSpent] for a task, since the person's last answer. t may be nil.
func taskSpent(t *schema.Task, limits config.Limits) (_ seat.Reached, spent bool) {
	if t == nil {
		return seat.Reached{}, false
	}
	tokens := t.Tokens - t.TokensAtReset
	switch {
	case limits.Task.Tokens > 0 && tokens >= limits.Task.Tokens:
		return seat.Past(config.LimitTaskTokens, "it has used %d tokens", tokens), true
	case !limits.Task.Cost.Covers(t.Usage.Dollars - t.DollarsAtReset):
		return seat.Past(config.LimitTaskCost, "it has cost %s", t.Usage.Cost()), true
	}
	return seat.Reached{}, false
}
