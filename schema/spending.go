package schema

// This file keeps count of what a run spends without result, or at no known cost.

import (
	"maps"
	"slices"
)

// Spending is what stops a run whatever its budget is. The start and the end of a run clear it.
type Spending struct {
	AtLimit   []string       // the tasks that have reached a limit, and are not blocked for it yet
	Exhausted []string       // the tasks that a limit has blocked since the last landing
	Unpriced  map[string]int // for each model or agent, how many of its latest turns in a row had no known cost
}

// follow updates s for an event. It replaces its slices and its map, which clones of a board share.
func (s *Spending) follow(e *Event) {
	switch {
	case e.Kind == Turn:
		s.countTurn(e.Meta[MetaModel], e.Usage)
	case e.Kind == Limit && e.Task != "":
		s.AtLimit = append(without(s.AtLimit, e.Task), e.Task)
	case e.Kind == Land, e.Kind == Landing && e.Branch != "": // the second leaves the task on a branch of its own
		s.Exhausted = nil
	case e.Kind == Answer:
		s.Exhausted = without(s.Exhausted, e.Task)
	case e.Kind == Block && slices.Contains(s.AtLimit, e.Task):
		s.Exhausted = append(without(s.Exhausted, e.Task), e.Task)
	}
	if isVerb(e.Kind) {
		s.AtLimit = without(s.AtLimit, e.Task)
	}
}

func (s *Spending) countTurn(model string, used Usage) {
	isStep := used == Usage{} // an agent's usage comes with the end of its turn
	if isStep || used.Unpriced == 0 && s.Unpriced[model] == 0 {
		return
	}
	counts := map[string]int{}
	maps.Copy(counts, s.Unpriced)
	counts[model]++
	if used.Unpriced == 0 {
		delete(counts, model)
	}
	s.Unpriced = counts
}

func without(ids []string, id string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(other string) bool { return other == id })
}
