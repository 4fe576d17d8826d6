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
	p.write(".baton/team.yaml", "listen: "+address+`
triggers:
  - {webhook: github, secret_env: SECRET, event: issues.opened, task: Triage the issue}
  - {webhook: slack, secret_env: SECRET, task: Answer Slack}
`)
	p.script(func(request) reply { return done })
	p.env = append(p.env, "SECRET=hush")
	post := func(source, id, body string) int {
		return delivery{source: source, id: id, secret: "hush", body: body}.post(address)
	}
	form := func(payload string) string { return url.Values{"payload": {payload}}.Encode() }
	team := p.start("run", "--watch")
	p.eventually("it listens", func() bool { return post("github", "0", `{}`) == http.StatusOK })
	for n := range 70 {
		p.equal(post("github", fmt.Sprint(n), form(`{"action":"closed"}`)), http.StatusOK)
	}
	p.equal(post("github", "wanted", form(`{"action":"opened","issue":{"title":"Fees & fines"}}`)), http.StatusOK)
	for _, body := range []string{
		`{"token":"sesame","event_id":"E1","event":{"text":"Hello","bot_access_token":"sesame"}}`,
		"token=sesame&command=%2Fask&text=Hello&response_url=sesame",
		form(`{"token":"sesame","actions":[{"value":"Hello"}],"response_url":"sesame"}`),
	} {
		p.equal(post("slack", "", body), http.StatusOK)
	}
	p.baton("stop")
	_ = team.Wait() // whether all was done by then does not matter
	p.holds(p.task("T1").Body, "Fees & fines")
	for _, id := range []string{"T2", "T3", "T4"} {
		p.holds(p.task(id).Body, "Hello")
	}
	p.equal(p.sh("grep -rl sesame . || true"), "")
}

func TestAScheduleWithOnlyAZoneIsReported(t *testing.T) {
	p := parallel(t, one)
	for _, zone := range []string{"CRON_TZ=UTC", "TZ=UTC", "TZ=", "CRON_TZ=UTC\\t0"} {
		p.write(".baton/team.yaml", `triggers: [{cron: "`+zone+`", task: Tidy}]`+"\n")
		out, _ := p.command("baton", "lint").CombinedOutput()
		p.holds(string(out), "team.yaml:1", "is not a schedule", "!panic")
	}
}

func TestASkillForThePersonIsNotOffered(t *testing.T) {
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
	p.script(func(r request) reply { return r.Steps(use("skill", "name", "deploy"), write("made.txt", "x\n"), done) })
	p.run(0)
	p.holds(p.asked()[0].Text(), "How to write", "!Ship")
	p.holds(p.asked()[1].Last(), `no skill "deploy"`)
}
