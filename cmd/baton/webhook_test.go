//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
)

func TestWebhooksAsTheirSourcesSendThem(t *testing.T) {
	p := newProject(t, "")
	address := p.freeAddress()
	p.Write(".baton/team.yaml", "listen: "+address+`
triggers:
  - {webhook: github, secret_env: SECRET, event: issues.opened, task: Triage the issue}
  - {webhook: slack, secret_env: SECRET, task: Answer Slack}
`)
	p.Script(func(request) reply { return done })
	p.Env = append(p.Env, "SECRET=hush")
	post := func(source, id, body string) int {
		return delivery{source: source, id: id, secret: "hush", body: body}.post(address)
	}
	form := func(payload string) string { return url.Values{"payload": {payload}}.Encode() }
	team := p.Start("run", "--watch")
	p.Eventually("it listens", func() bool { return post("github", "0", `{}`) == http.StatusOK })
	for n := range 70 {
		p.Equal(post("github", fmt.Sprint(n), form(`{"action":"closed"}`)), http.StatusOK)
	}
	p.Equal(post("github", "wanted", form(`{"action":"opened","issue":{"title":"Fees & fines"}}`)), http.StatusOK)
	for _, body := range []string{
		`{"token":"sesame","event_id":"E1","event":{"text":"Hello","bot_access_token":"sesame"}}`,
		"token=sesame&command=%2Fask&text=Hello&response_url=sesame",
		form(`{"token":"sesame","actions":[{"value":"Hello"}],"response_url":"sesame"}`),
	} {
		p.Equal(post("slack", "", body), http.StatusOK)
	}
	p.Baton("stop")
	_ = team.Wait() // whether all was done by then does not matter
	p.Holds(p.Task("T1").Body, "Fees & fines")
	for _, id := range []string{"T2", "T3", "T4"} {
		p.Holds(p.Task(id).Body, "Hello")
	}
	p.Equal(p.Sh("grep -rl sesame . || true"), "")
}

func TestAScheduleWithOnlyAZoneIsReported(t *testing.T) {
	p := parallel(t, one)
	for _, zone := range []string{"CRON_TZ=UTC", "TZ=UTC", "TZ=", "CRON_TZ=UTC\\t0"} {
		p.Write(".baton/team.yaml", `triggers: [{cron: "`+zone+`", task: Tidy}]`+"\n")
		out, _ := p.Command("baton", "lint").CombinedOutput()
		p.Holds(string(out), "team.yaml:1", "is not a schedule", "!panic")
	}
}

func TestASkillForTheUserIsNotOffered(t *testing.T) {
	p := parallel(t, one+`-- .claude/skills/deploy/SKILL.md --
---
description: Ship to production.
disable-model-invocation: true
---
Ship it.
-- .claude/skills/style/SKILL.md --
---
description: How to write.
---
Plainly.
`)
	p.Script(func(r request) reply { return r.Steps(use("skill", "name", "deploy"), write("made.txt", "x\n"), done) })
	p.Run(0)
	p.Holds(p.Asked()[0].Text(), "How to write", "!Ship")
	p.Holds(p.Asked()[1].Last(), `no skill "deploy"`)
}
