package setup

// This file looks for the programs of the checks that the doctor does not run.

import (
	"context"
	"regexp"
	"slices"

	"baton/schema"
)

// firstProgram matches the program that a command starts with. It skips a path, since setup may create that file.
const firstProgram = `^\s*(?:cd \S+ && )?(?:\w+=[^\s'"$]* +)*(\w[\w.+-]*)(?:\s|$)`

// findProgram reports whether a check's program may be installed, and adds a failure if it is not.
func (d *doctor) findProgram(ctx context.Context, command string) bool {
	match := regexp.MustCompile(firstProgram).FindStringSubmatch(command)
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
		d.add("check", Fail, "`%s` needs %s, which is not on the PATH; install it, or change that check", command, program)
	}
	return d.programs[program]
}

// otherChecks looks for the programs of the checks that may rightly fail today: those of open tasks, rules and skills.
func (d *doctor) otherChecks(ctx context.Context) {
	checks := d.service.Team.Library().Checks()
	if view, err := d.service.Ledger.Read(ctx); err == nil { // an error already has a diagnosis
		for _, t := range view.Unfinished() {
			checks = append(checks, t.Checks...)
		}
	}
	slices.Sort(checks)
	for _, check := range checks {
		d.findProgram(ctx, check)
	}
}
