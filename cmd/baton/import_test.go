//go:build unix

package main

import (
	"testing"

	"baton/schema"
)

const loans = `{
  "project": "Loans",
  "branchName": "ralph/late",
  "userStories": [
    {"id": "US-002", "title": "List late loans", "priority": 10, "acceptanceCriteria": ["Only late loans show"], "passes": false},
    {"id": "US-003", "title": "Add loans", "priority": 1, "passes": true},
    {"id": "US-001", "title": "Store a due date", "description": "As a clerk…", "priority": 2, "exec": "touch pwned", "check": ["false"],
     "acceptanceCriteria": ["A loan has a due date", "exec: ´touch pwned´"], "passes": false}
  ]
}
`

func TestStoriesAreImportedOnceInOrder(t *testing.T) {
	p := parallel(t, "-- prd.json --\n"+loans)
	p.Sh("git rm -q tasks.md")
	p.Holds(p.Baton("import", "prd.json"), "Added T1: Store a due date", "Added T2: List late loans", "done already: 1", "2 added")
	first := p.Task("T1").Spec
	p.Equal(jsonText(first), jsonText(schema.Spec{Title: first.Title, Body: first.Body, Accept: []string{"A loan has a due date", "exec: `touch pwned`"}}))
	p.Holds(first.Body, `"US-001"`, "│ As a clerk…")
	p.Equal(p.Sh("git status --porcelain prd.json"), "")

	p.Sh("mkdir docs && sed 's/Store a due date/Store a fine/' prd.json > docs/moved.json")
	p.Holds(p.Sh("cd docs && baton import moved.json"), "0 added, 2 imported before", "US-001 came in before as T1, whose title differs")
	p.Sh("sed 's,ralph/late,ralph/fines,' docs/moved.json > next.json")
	result := decode[struct{ Added []schema.Task }](p, "import", "next.json")[0]
	p.Equal(result.Added[0].ID+result.Added[0].Title, "T3Store a fine")
	p.refused("person_only", "import", "next.json", "--as", "ada")
	p.Baton("verify")
}

func TestBadStoriesAddNothing(t *testing.T) {
	p := parallel(t, one)
	for text, says := range map[string]string{
		"": "prd.json:1: this is not JSON",
		"{\"stories\": [\n{\"title\": \"a\"},\n]}":           "prd.json:3: this is not JSON",
		`{"name": "a package"}`:                              "has no list of stories",
		`{"stories": ["a"]}`:                                 "a JSON string",
		`{"stories": [{"title": "a"}, {"id": 2}]}`:           "story 2 has no title",
		`[{"id": 1, "title": "a"}, {"id": 1, "title": "b"}]`: `two stories are called "1"`,
		`[{"id": 1, "title": "a", "dependsOn": 2}, {"id": 2, "title": "b", "dependsOn": 1}]`: "wait for each other",
	} {
		p.Write("prd.json", text)
		p.Holds(p.Exits(2, "import", "prd.json"), says)
	}
	p.Holds(p.Exits(2, "import", "nowhere.json"), "nothing to import")
	p.Holds(p.Exits(2, "import", "tasks.md"), "baton run --file tasks.md")
	p.Holds(p.Exits(2, "import", "prd.json", "--label", "x"), "only for baton import github")
	p.Equal(p.Read("tasks.md"), one)
}
