package setup

// This file holds the doctor's look at the commands that it does not run.

import (
	"context"
	"regexp"
	"slices"
	"sync"

	"baton/schema"
)

// firstProgram finds the program that a command starts with. It passes over one that is named by a path, which setup may make.
var firstProgram = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:cd \S+ && )?(?:\w+=[^\s'"$]* +)*(\w[\w.+-]*)(?:\s|$)`)
})

// findProgram reports whether a check's program may be there, and says so if it is not.
func (d *doctor) findProgram(ctx context.Context, command string) bool {
	match := firstProgram().FindStringSubmatch(command)
	if match == nil {
		return true
	}
	program := match[1]
	if found, looked := d.programs[program]; looked {
		return found
	}
	result, err := d.service.Worktrees.Shell(d.service.Team.Team, schema.Baton).Run(ctx, "/", "command -v "+program, "")
	d.programs[program] = err != nil || result.Fault == ""
	if !d.programs[program] {
		d.say("check", fail, "`%s` needs %s, which is not on the PATH; install it, or change that check", command, program)
	}
	return d.programs[program]
}

// unrehearsed looks at the checks that may rightly fail today, which are those of open tasks, rules and skills.
func (d *doctor) unrehearsed(ctx context.Context) {
	team := d.service.Team
	lib := team.Library()
	var checks []string
	for _, rule := range lib.Rules {
		checks = append(checks, rule.Checks...)
	}
	for _, skill := range lib.Skills {
		checks = append(checks, skill.Checks...)
	}
	for _, t := range d.openTasks(ctx) {
		checks = append(checks, t.Checks...)
	}
	slices.Sort(checks)
	for _, check := range checks {
		d.findProgram(ctx, check)
	}
}

func (d *doctor) openTasks(ctx context.Context) []*schema.Task {
	view, err := d.service.Ledger.Read(ctx)
	if err != nil { // which has been said
		return nil
	}
	return view.Board.Unfinished()
}
