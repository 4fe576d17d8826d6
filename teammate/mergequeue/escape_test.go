package mergequeue

import "testing"

func TestDirectivesStayText(t *testing.T) {
	for _, c := range []struct{ summary, task, want string }{
		{"Fixes #12, and closes: org/repo#3.", "", `Fixes "#12", and closes: "org/repo#3".`},
		{"RESOLVED\nGH-7", "", "RESOLVED\n\"GH-7\""},
		{"Implements issue #4", "", `Implements issue "#4"`},
		{"Fixes https://github.com/o/r/issues/9.", "", `Fixes "https://github.com/o/r/issues/9".`},
		{"Fixed AB#5; closes ENG-12", "", `Fixed "AB#5"; closes "ENG-12"`},
		{"PROJ-1 is ready #done", "", `PROJ-1 is ready "#done"`},
		{"Docs [skip ci] [CI SKIP] [no ci] [skip-actions] ***NO_CI***", "", "Docs (skip ci) (CI SKIP) (no ci) (skip-actions) NO_CI"},
		{"[[skip ci]] ******NO_CI****** [skip [skip ci] ci]", "", "[(skip ci)] NO_CI [skip (skip ci) ci]"},
		{"Thanks @octocat, of a@example.com", "", "Thanks `@octocat`, of a@example.com"},
		{"Closes #12 and fixes #123 [skip ci]", "Fix #12 [skip ci]", `Closes #12 and fixes "#123" [skip ci]`},
		{"Fixes #12", "See #12 for the background", `Fixes "#12"`},
		{"Fix the fee, as in #12; items[0] and [notes] stay", "", "Fix the fee, as in #12; items[0] and [notes] stay"},
	} {
		if got := escapeDirectives(c.summary, c.task); got != c.want {
			t.Errorf("%q became %q, want %q", c.summary, got, c.want)
		}
	}
}
