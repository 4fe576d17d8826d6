package schema

import (
	"fmt"
	"math"
)

// Usage is what models have read and written, in tokens, and what that has cost.
type Usage struct {
	Input      int     `json:"input,omitempty"`       // neither read from a cache nor written to one
	Cached     int     `json:"cached,omitempty"`      // input that was read from a cache
	CacheWrite int     `json:"cache_write,omitempty"` // input that was written to one
	Output     int     `json:"output,omitempty"`      // reasoning included
	Dollars    float64 `json:"dollars,omitempty"`     // for all that had a price
	Unpriced   int     `json:"unpriced,omitempty"`    // how many turns had none
}

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	const billion = 1e9 // rounding to billionths keeps a long sum short
	return Usage{
		Input:      u.Input + v.Input,
		Cached:     u.Cached + v.Cached,
		CacheWrite: u.CacheWrite + v.CacheWrite,
		Output:     u.Output + v.Output,
		Dollars:    math.Round((u.Dollars+v.Dollars)*billion) / billion,
		Unpriced:   u.Unpriced + v.Unpriced,
	}
}

// Prompt returns all the input, cached or not.
func (u Usage) Prompt() int { return u.Input + u.Cached + u.CacheWrite }

// Tokens returns what counts against a limit on tokens: all but what was read from a cache.
func (u Usage) Tokens() int { return u.Input + u.CacheWrite + u.Output }

// Cost says what u has cost, as far as that is known.
func (u Usage) Cost() string {
	amount := fmt.Sprintf("$%.2f", u.Dollars)
	if u.Dollars > 0 && u.Dollars < 0.1 {
		amount = fmt.Sprintf("$%.4f", u.Dollars)
	}
	switch {
	case !u.Known():
		return "unknown"
	case u.Unpriced > 0:
		return "at least " + amount
	}
	return amount
}

// Known reports whether anything is known of the cost.
func (u Usage) Known() bool { return u.Dollars > 0 || u.Unpriced == 0 && u.recorded() }

// String gives the cost, and the tokens of each kind.
func (u Usage) String() string {
	if u.Prompt()+u.Output == 0 {
		return u.Cost()
	}
	return fmt.Sprintf("%s (tokens: %d input, %d cached, %d written to a cache, %d output)", u.Cost(), u.Input, u.Cached, u.CacheWrite, u.Output)
}
