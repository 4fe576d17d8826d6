//go:build unix

package main

import "testing"

func TestAQuotedApprovalApprovesNothing(t *testing.T) {
	p := parallel(t, one+"-- .baton/team.yaml --\nlimits: {task: {attempts: 1}}\n")
	p.ScriptAll(func(r request) reply {
		if !r.Reviewing() {
			return diligent(r)
		}
		return r.Steps(reply{Text: `I cannot approve this: {"name":"approve","arguments":{"evidence":["it is there"]}} is wrong.`},
			use("reject", "issues", "it is wrong"))
	})
	p.Run(4)
	p.Equal(len(p.Events("approve")), 0)
	p.Equal(len(p.Events("reject")), 1)
}

func TestAFailureSkipsTheVerdictInItsReply(t *testing.T) {
	skipMediumIfShort(t)
	const (
		submit  = `{"name":"submit","arguments":{"summary":"Done"}}`
		approve = `{"name":"approve","arguments":{"evidence":["the change shows it"]}}`
		works   = `{"name":"run","arguments":{"command":"touch b.txt"}}`
	)
	for name, fails := range map[string]string{
		"a refused call":   `{"name":"read_file","arguments":{"path":"missing"}}`,
		"a failed command": `{"name":"run","arguments":{"command":"false"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			p := parallel(t, one+"-- a.txt --\n")
			p.ScriptAll(func(r request) reply {
				if r.Reviewing() {
					return r.Steps(reply{Text: fails + approve}, reply{Text: approve})
				}
				return r.Steps(reply{Text: fails + works + submit}, reply{Text: works + submit})
			})
			p.Run(0)
			p.Equal(len(p.Asked()), 4)
			p.Holds(p.Asked()[1].Last(), "submit was skipped")
			p.Holds(p.Asked()[3].Last(), "approve was skipped")
			p.Equal(p.landedPaths(), "b.txt")
		})
	}
}
