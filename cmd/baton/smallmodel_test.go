//go:build unix

package main

// Each of these is a way in which a small trained model went astray.

import (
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
	told := p.results(reply{Text: "Here it is:\n```\nx = 1\n```"}, reply{Text: "That is all."})
	p.holds(told[0], "call edit_file", "!call submit", callCue)
	p.holds(told[1], "call submit", callCue)
}

func TestAnEditShowsWhatTheModelLacks(t *testing.T) {
	p := parallel(t, one+"-- a.py --\nif x:\n    suffix = 'th'\n")
	told := p.results(replace("a.py", "3nd", "3rd"), read("a.py"), replace("a.py", "'th'", "'rd'"), write("a.py", "suffix = 'rd'\n"))
	p.holds(told[0], "nothing there is like it", "if x:\n    suffix = 'th'")
	p.holds(told[2], "2|    suffix = 'rd'", "!if x", "call submit")
	p.holds(told[3], "Wrote a.py", "!not read", "!call submit")
}
