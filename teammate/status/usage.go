package status

import (
	"baton/schema"
	"baton/teammate/config"
)

// This file sums up what the models have used.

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

// Tokens is what the models have used.
type Tokens struct {
	Total        int            `json:"total"`
	Run          int            `json:"run"`
	Budget       int            `json:"budget,omitempty"` // for a run
	Coordination int            `json:"coordination"`     // on mail and planning
	ByRole       map[string]int `json:"by_role"`
	ByTask       map[string]int `json:"by_task"`
}

func tokens(b *schema.Board, budget int) Tokens {
	used := Tokens{Run: b.Spent, Budget: budget, Coordination: b.CoordinationTokens, ByRole: map[string]int{}, ByTask: map[string]int{}}
	for _, t := range b.Tasks {
		if t.Tokens > 0 {
			used.ByTask[t.ID] = t.Tokens
		}
	}
	for role, n := range b.Costs {
		used.ByRole[role] = n
		used.Total += n
	}
	return used
}
