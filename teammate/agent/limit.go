package agent

import "baton/teammate/config"

// LimitError says that an agent was stopped at one of the team's limits.
type LimitError struct {
	Limit config.Limit
	Fact  string
}

func (e LimitError) Error() string { return e.Fact + " (" + string(e.Limit) + ")" }
