//go:build unix

package main

// Each of these is a way in which a small trained model went astray.

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const callCue = "Reply with a tool call, and no prose."

func TestAnOpeningEndsByAskingForACall(t *testing.T) {
	p := parallel(t, one)
	p.script(diligent)
	p.run(0)
	for _, opening := range []string{"Do task T1", "Review this now"} {
		p.equal(strings.HasSuffix(p.asked(opening)[0].Last(), callCue), true)
	}
}

func TestCodeInAReplyIsSentToTheFile(t *testing.T) {
	p := parallel(t, one)
	told := p.results(reply{Text: "Here it is:\n```\nx = 1\n```"}, reply{Text: "That is all."}, shell("true"))
	p.holds(told[0], "call edit_file", "!call submit", callCue)
	p.holds(told[1], "call submit", callCue)
	p.holds(told[2], callCue)
}

func TestAnEditShowsWhatTheModelLacks(t *testing.T) {
	p := parallel(t, one+"-- a.py --\nif x:\n    suffix = 'th'\n")
	told := p.results(replace("a.py", "3nd", "3rd"), read("a.py"), replace("a.py", "'th'", "'rd'"), write("a.py", "suffix = 'rd'\n"))
	p.holds(told[0], "nothing there is like it", "if x:\n    suffix = 'th'")
	p.holds(told[2], "2|    suffix = 'rd'", "!if x", "is submit", "!"+callCue)
	p.holds(told[3], "Wrote a.py", "!not read", "!submit")
}

func action(name, arguments string) reply {
	return reply{Text: `{"name": "` + name + `", "arguments": ` + arguments + `}`}
}

func TestAModelWithNoToolsCanAddTheTestThatItIsAskedFor(t *testing.T) {
	skipMediumIfShort(t)
	const project = "- [ ] Write a.sh\n  - check: ´sh tests/all.sh´\n  - review: checks\n-- tests/all.sh --\ntrue\n" +
		"-- .baton/team.yaml --\nactions: schema\n"
	for test, grade := range map[string]string{"true\ngrep right a.sh\n": "proven", "true\n": "unbroken"} {
		t.Run(grade, func(t *testing.T) {
			p := parallel(t, project)
			p.scriptAll(func(r request) reply {
				switch {
				case strings.Contains(r.Last(), "Deal with that in tests/all.sh"):
					return reply{Text: "```\n" + test + "```"}
				case strings.Contains(r.Last(), "in one code block"):
					return reply{Text: "```\necho right\n```"}
				case strings.Contains(r.Last(), "- submit("):
					return action("submit", `{"summary": "Done."}`)
				}
				return action("write_file", `{"path": "tests/all.sh"}`)
			})
			p.run(0)
			p.equal(p.task("T1").Grade, grade)
			p.holds(p.asked("add a test that fails")[0].Body, `"pattern"`, `!"enum"`)
		})
	}
}

func TestAFileThatRanOnIsNotShownAgain(t *testing.T) {
	p := parallel(t, "- [ ] Write a.txt\n  - review: human\n-- .baton/team.yaml --\nactions: schema\n")
	whole := p.server(func(r request) reply {
		return r.Steps(reply{Text: "```\n" + eachLine(500, "case %d")}, reply{Text: "```\nshort\n```"}, action("submit", `{"summary": "Done."}`))
	})
	p.write(".baton/team.yaml", "actions: schema\nmodel: scripted\nhosts: [{url: "+cutting(t, whole.URL, "case 500")+"/v1}]\n")
	p.run(exitUnfinished)
	p.holds(p.asked("cut off")[0].Text(), "case 1\n", "!case 500")
	p.holds(p.baton("show", "T1", "--transcript"), "case 500")
}

// cutting returns the URL of a server that says of each reply which holds a text that it reached the limit on its length.
func cutting(t *testing.T, server, text string) string {
	shared := shareReplies(t, server)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := shared.replyTo(r)
		body := reply.Body.String()
		if strings.Contains(body, text) {
			body = strings.ReplaceAll(body, `"stop"`, `"length"`)
		}
		maps.Copy(w.Header(), reply.Header())
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestAPlannerWithNoToolsChoosesAmongTheTeamsChecks(t *testing.T) {
	p := parallel(t, "-- .baton/team.yaml --\nactions: schema\nchecks: [make test]\n")
	p.scriptAll(func(request) reply { return action("answer", `{"text": "Nothing has to change."}`) })
	p.baton("plan", "Tidy up")
	asked := p.asked("Tidy up")[0]
	p.holds(asked.Body, `"enum":["make test"]`)
	_, afterGoal, _ := strings.Cut(asked.Text(), "## The goal")
	p.holds(afterGoal, "accept holds whole sentences", "!Files in the repository")
}
