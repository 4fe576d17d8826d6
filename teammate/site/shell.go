package site

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"baton/schema"
	"baton/teammate/sandbox"
	"baton/teammate/workspace"
)

// The variables that tell a process where it stands.
const (
	AsVariable   = "BATON_AS"   // the member that it belongs to
	FileVariable = "BATON_FILE" // the ledger
	RunVariable  = "BATON_RUN"  // marks every process of one run
)

// Shell returns the shell for the commands that are run for a member.
func (s *Site) Shell(member string) sandbox.Shell {
	if member == schema.Human || member == schema.Baton {
		member = "check" // a check is nobody, least of all the person
	}
	l := s.Ledger
	policy := s.Team.Policy()
	policy.Checkout = l.Root
	policy.Read = slices.Concat(policy.Read, s.Home.Objects())
	policy.Hide = []string{l.Root, filepath.Dir(l.Dir), filepath.Dir(s.Home.Dir)}
	policy.Env = slices.Concat(policy.Env, []string{RunVariable, FileVariable + "=" + l.Path, AsVariable + "=" + member})
	if l.Repo != nil {
		policy.Hide = append(policy.Hide, l.Repo.Common)
		for _, checkout := range l.Repo.Checkouts() {
			policy.Hide = append(policy.Hide, checkout.Root)
		}
	}
	return sandbox.Shell{Policy: policy, Time: s.Team.Limits.Command.Time, Output: s.Team.Limits.Command.Output}
}

// InCheckout returns a shell for commands that run in the user's own directory, as they must outside git.
// Unless they are trusted, they can write nothing there, and read all but its secrets.
func (s *Site) InCheckout(shell sandbox.Shell, trusted bool) sandbox.Shell {
	root := s.Ledger.Root
	secrets, _ := fs.Glob(os.DirFS(root), ".env*") // the pattern is valid
	for _, name := range secrets {
		shell.Hide = append(slices.Clip(shell.Hide), filepath.Join(root, name))
	}
	shell.Read = append(slices.Clip(shell.Read), root)
	shell.Off = shell.Off || trusted
	return shell
}

// Unconfined returns why commands are not confined, or nil if they are.
func (s *Site) Unconfined() error { return s.Team.Policy().Unconfined() }

// Fittings returns what a worktree that is prepared for a member gets besides its files.
func (s *Site) Fittings(member string) workspace.SetupConfig {
	return workspace.SetupConfig{Copy: s.Team.Copy, Setup: s.Team.Setup, Shell: s.Shell(member)}
}

// Hook runs one of the person's own commands in their checkout, unconfined.
// What it is told comes in variables and on its input, never in its text.
func (s *Site) Hook(ctx context.Context, command string, t *schema.Task, text string, env ...string) error {
	told := []string{"BATON_TASK=" + t.ID, "BATON_TITLE=" + schema.MaskKnown(t.Title), "BATON_TEXT=" + schema.Line(text, 4000)}
	shell := s.Shell(schema.Human)
	shell.Policy = sandbox.Policy{Trusted: true, Env: slices.Concat(env, told)}
	result, err := shell.Run(ctx, s.Ledger.Root, command, text+"\n")
	if err != nil {
		return err
	}
	if result.Fault != "" {
		return fmt.Errorf("%s: %s: %s", command, result.Fault, schema.Line(result.Output, 300))
	}
	return nil
}
