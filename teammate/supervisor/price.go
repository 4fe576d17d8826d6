package supervisor

// This file refuses a limit on cost that could not be applied, before anything is spent.

import (
	"cmp"
	"fmt"

	"baton/schema"
	"baton/teammate/agent"
	"baton/teammate/config"
	"baton/teammate/model"
)

// noPriceError is the refusal of a model or an agent that a limit on cost could not stop. It ends a watching run too.
type noPriceError struct{ error }

func (e noPriceError) Unwrap() error { return e.error }

// checkModelPrice refuses a model with no price, if cost is limited.
func checkModelPrice(team *config.Team, client *model.Client) error {
	if client.ReportsCost() {
		return nil
	}
	return checkPrice(team, client.Name)
}

// checkAgentPrice refuses an agent with no price, if cost is limited. Whether an agent reports a charge shows only once it has spent.
func checkAgentPrice(team *config.Team, teammate config.Teammate) error {
	name := teammate.Agent
	reportsNothing := cmp.Or(teammate.Protocol, agent.Find(name).Protocol) == config.ProtocolStdin
	if !reportsNothing || !team.Limits.LimitCost() || team.IsFree(name) {
		return checkPrice(team, name)
	}
	remedy := fmt.Sprintf("use limits.run.time in place of the limit on cost, or if the agent costs you nothing, add to team.yaml: "+
		"prices: {%q: {input: 0, output: 0}}", name)
	return noPriceError{schema.Refuse(schema.BadInput, remedy, "team.yaml limits cost, and the agent %s reports no usage", name)}
}

func checkPrice(team *config.Team, name string) error {
	if !team.Limits.LimitCost() || team.HasPrice(name) {
		return nil
	}
	if err := config.Fatal(team.PriceFindings()); err != nil {
		return noPriceError{err}
	}
	remedy := fmt.Sprintf("remove the limit, or add its dollars for a million tokens (0 if it is free): prices: {%q: {input: 3, output: 15}}", name)
	return noPriceError{schema.Refuse(schema.BadInput, remedy, "team.yaml limits cost, and %s has no price", name)}
}
