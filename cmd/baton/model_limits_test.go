//go:build unix

package main

import (
	"net/http"
	"testing"

	"baton/schema"
)

func TestARunningTeammateTakesUpNewModelLimits(t *testing.T) {
	p := parallel(t, one+"-- .baton/team.yaml --\nsettle: 0s\nlimits: {model: {retries: 3}}\n")
	p.Script(func(r request) reply {
		if r.Task() == "T2" {
			return reply{Status: http.StatusServiceUnavailable, Text: "down"}
		}
		return diligent(r)
	})
	p.Start("run", "--watch", "--workers", "1")
	p.becomes("T1", schema.Completed)

	p.Write(".baton/team.yaml", "settle: 0s\nlimits: {model: {retries: 0}}\n")
	p.Baton("add", "Second")
	p.Eventually("the coder gives up", func() bool { return p.Member("coder-1").State == "down" })
	p.Equal(len(p.Asked("# Task T2")), 1)
}
