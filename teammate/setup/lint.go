package setup

import (
	"context"
	"slices"

	"baton/schema"
	"baton/teammate/plan/flow"
	"baton/teammate/tasks"
)

// Lint lists every problem in the ledger and the settings, and says how the file's order was read.
func Lint(ctx context.Context, s *tasks.Service) (findings []schema.Finding, order string, err error) {
	lib := s.Team.Library()
	findings = slices.Concat(s.Team.Findings, s.Team.PriceFindings(), lib.Findings)
	for _, name := range flow.Names(s.Ledger.Root) {
		_, err := flow.Load(s.Ledger.Root, name)
		if finding, placed := schema.FindingOf(err); placed {
			findings = append(findings, finding)
		}
	}
	view, err := s.Ledger.Read(ctx)
	if err == nil {
		err = view.Problem
	}
	if finding, placed := schema.FindingOf(err); placed {
		return append(findings, finding), "", nil
	}
	if err != nil {
		return findings, "", err
	}
	view.TeamChecks = s.Team.HasChecks()
	return append(findings, view.Lint(lib.RoleNames(), s.Members.Names())...), view.OrderRead(), nil
}
