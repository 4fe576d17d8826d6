//go:build unix

package main

import (
	"net/http"
	"testing"

	"baton/schema"
)

func TestARunningTeammateTakesUpNewModelLimits(t *testing.T) {
	p := parallel(t, one+"-- .baton/team.yaml --\nsettle: 0s\nlimits: {model: {retries: 3}}\n")
	p.script(func(r request) reply {
		if r.Task() == "T2" {
			return reply{Status: http.StatusServiceUnavailable, Text: "down"}
		}
		return diligent(r)
	})
	p.start("run", "--watch", "--workers", "1")
	p.becomes("T1", schema.Completed)

	p.write(".baton/team.yaml", "settle: 0s\nlimits: {model: {retries: 0}}\n")
	p.baton("add", "Second")
	p.eventually("the coder gives up", func() bool { return p.member("coder-1").State == "down" })
	p.equal(len(p.asked("# Task T2")), 1)
}
