package agent

import (
	"github.com/coder/acp-go-sdk"

	"baton/schema"
)

// usageOf normalises the usage of a turn. Agents differ in whether input includes cached tokens,
// and whether output includes thinking, so the total decides both.
func usageOf(u *acp.Usage) schema.Usage {
	if u == nil {
		return schema.Usage{}
	}
	usage := schema.Usage{
		Input:      int(max(0, u.InputTokens)),
		Cached:     count(u.CachedReadTokens),
		CacheWrite: count(u.CachedWriteTokens),
		Output:     int(max(0, u.OutputTokens)),
	}
	fresh := int(u.TotalTokens) - usage.Cached - usage.CacheWrite
	if fresh >= usage.Output && u.TotalTokens > 0 {
		usage.Input = min(usage.Input, fresh-usage.Output)
		usage.Output = fresh - usage.Input
	}
	return usage
}

func count(tokens *int64) int {
	if tokens == nil {
		return 0
	}
	return int(max(0, *tokens))
}

// noteCost records the session's total cost, and adds the increase to the turn.
func (s *Session) noteCost(cost *acp.Cost) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cost != nil && cost.Currency == "USD" && cost.Amount > s.dollars {
		s.turn.Usage.Dollars += cost.Amount - s.dollars
		s.dollars = cost.Amount
	}
}
