package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/sandbox"
)

// This file says how commands run for a ledger: in its worktrees, and in the user's checkout.

// The variables that tell a process where it stands.
const (
	AsVariable   = "BATON_AS"   // the member that it belongs to
	FileVariable = "BATON_FILE" // the ledger
	RunVariable  = "BATON_RUN"  // marks every process of one run
)

// Shell returns the shell for the commands that are run for a member.
func (h Manager) Shell(team *config.Team, member string) sandbox.Shell {
	if member == schema.Human || member == schema.Baton {
		member = "check" // a check is nobody, least of all the user
	}
	policy := team.Policy()
	policy.Checkout = h.root()
	policy.Read = slices.Concat(policy.Read, h.Objects())
	policy.Hide = []string{h.root(), filepath.Dir(h.state), filepath.Dir(h.Dir)}
	policy.Env = slices.Concat(policy.Env, []string{RunVariable, FileVariable + "=" + h.ledger, AsVariable + "=" + member})
	if h.repo != nil {
		policy.Hide = append(policy.Hide, h.repo.Common)
		for _, checkout := range h.repo.Checkouts() {
			policy.Hide = append(policy.Hide, checkout.Root)
		}
	}
	return sandbox.Shell{Policy: policy, Time: team.Limits.Command.Time, Output: team.Limits.Command.Output}
}

// InCheckout returns a shell for commands that run in the user's own directory, as they must outside git.
// Unless they are trusted, they can write nothing there, and read all but its secrets.
func (h Manager) InCheckout(shell sandbox.Shell, trusted bool) sandbox.Shell {
	root := h.root()
	secrets, _ := fs.Glob(os.DirFS(root), ".env*") // the pattern is valid
	for _, name := range secrets {
		shell.Hide = append(slices.Clip(shell.Hide), filepath.Join(root, name))
	}
	shell.Read = append(slices.Clip(shell.Read), root)
	shell.Off = shell.Off || trusted
	return shell
}

// SetupConfig returns what a worktree that is prepared for a member gets besides its files.
func (h Manager) SetupConfig(team *config.Team, member string) SetupConfig {
	return SetupConfig{Copy: team.Copy, Setup: team.Setup, Shell: h.Shell(team, member)}
}

// Hook runs one of the user's own commands in their checkout, unconfined.
// What it is told comes in variables and on its input, never in its text.
func (h Manager) Hook(ctx context.Context, team *config.Team, command string, t *schema.Task, text string, env ...string) error {
	told := []string{"BATON_TASK=" + t.ID, "BATON_TITLE=" + schema.MaskKnown(t.Title), "BATON_TEXT=" + schema.Line(text, 4000)}
	shell := h.Shell(team, schema.Human)
	shell.Policy = sandbox.Policy{Trusted: true, Env: slices.Concat(env, told)}
	result, err := shell.Run(ctx, h.root(), command, text+"\n")
	if err != nil {
		return err
	}
	if result.Fault != "" {
		return fmt.Errorf("%s: %s: %s", command, result.Fault, schema.Line(result.Output, 300))
	}
	return nil
}

// root returns the user's checkout, or outside git the directory of the task file.
func (h Manager) root() string {
	if h.repo == nil {
		return filepath.Dir(h.ledger)
	}
	return h.repo.Root
}
