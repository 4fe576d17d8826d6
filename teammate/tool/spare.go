package tool

// This file decides which tools are worth their bytes in a job.

import (
	"slices"

	"baton/teammate/seat"
)

// Sight is how much of the repository a job's opening shows.
type Sight struct {
	Listed bool // every file is named
	Whole  bool // every file is shown in full
	Prose  bool // the change under review holds nothing that could be run
}

// Useless lists the tools that can be of no use in the job. Those that the person has listed for a role never are.
func (k *Toolset) Useless(scope seat.Scope, sight Sight) []string {
	job := k.job
	if job.Task == nil || scope.OwnTools {
		return nil
	}
	reviews := job.Mode == Reviewing
	hasShell := slices.Contains(Names(k.Tools), Run)
	alone := scope.OpenTasks <= 1 && len(job.Charter.Role.Publishes) == 0
	useless := map[string]bool{
		ListFiles: sight.Listed && (hasShell || reviews),
		Search:    sight.Whole && (hasShell || reviews),
		ReadFile:  sight.Whole && reviews,
		Run:       sight.Whole && sight.Prose,
		Handoff:   scope.Authors <= 1,
		Send:      alone,
		Remember:  alone,
	}
	return slices.DeleteFunc(Names(k.Tools), func(name string) bool { return !useless[name] })
}

// Spare stops offering tools. A call of one still works.
func (k *Toolset) Spare(names []string) {
	for i, t := range k.Tools {
		k.Tools[i].spare = slices.Contains(names, t.Name)
	}
}

// Offered returns the tools that the model is told of.
func (k *Toolset) Offered() []Tool {
	return slices.DeleteFunc(slices.Clone(k.Tools), func(t Tool) bool { return t.spare })
}
