//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"baton/schema"
)

type traceRecord struct {
	Version, ID, Timestamp string
	VCS                    struct{ Type, Revision string }
	Files                  []struct {
		Path          string
		Conversations []struct {
			Contributor map[string]string
			Ranges      []map[string]int
		}
	}
}

func TestExportSaysWhoWroteWhichLines(t *testing.T) {
	p := parallel(t, "- [ ] Edit\n"+makes("a")+"-- my notes --\n1\n2\n3\n4\n-- old --\nonly renamed\n")
	p.Script(func(r request) reply {
		return r.Steps(shell(`printf '1\nx\ny\n2\n3\nz\n4\n' > 'my notes'; mv old new`), done, done)
	})
	p.Run(0)
	model := p.Events("turn")[0].Meta[schema.MetaModel]
	// A squash moves the lines down, beside one of the user's own.
	p.Sh(`git reset -q --soft HEAD~2; { echo mine; cat 'my notes'; } > n; mv n 'my notes'; git add 'my notes'; git commit -qm all`)
	commit := p.Sh("git rev-parse HEAD")

	records := decode[traceRecord](p, "export", "--format", "agent-trace")
	p.Equal(len(records), 2)
	files := ""
	for _, r := range records {
		files += fmt.Sprint(r.Files)
		p.Equal(r.Version+" "+r.VCS.Type+" "+r.VCS.Revision, "0.1.0 git "+commit)
		p.Equal(regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12} \d{4}-.*Z$`).MatchString(r.ID+" "+r.Timestamp), true)
	}
	p.Holds(files, "[{my notes [{map[model_id:"+model+" type:ai] [map[end_line:4 start_line:3] map[end_line:7 start_line:7]]}]}]",
		"[{a [{map[type:unknown] [map[end_line:1 start_line:1]]}]}]")

	p.Holds(p.Baton("export", "--format", "git-ai"), "wrote 1 notes")
	note := p.Sh("git notes --ref ai show HEAD")
	lines, text, _ := strings.Cut(note, "\n---\n")
	key := regexp.MustCompile(`^"my notes"\n  (s_[0-9a-f]{14})::t_[0-9a-f]{14} 3-4,7$`).FindStringSubmatch(lines)
	if key == nil {
		t.Fatal(note)
	}
	var meta struct {
		Sessions map[string]struct {
			Agent struct{ Tool, ID, Model string } `json:"agent_id"`
		}
	}
	p.Must(json.Unmarshal([]byte(text), &meta))
	agent := meta.Sessions[key[1]].Agent
	p.Equal("s_"+schema.Sum([]byte(agent.Tool + ":" + agent.ID))[:14]+agent.Model, key[1]+model)
	p.Holds(text, `"schema_version": "authorship/3.0.0"`, `"base_commit_sha": "`+commit, `"prompts": {}`)

	p.Holds(p.Baton("export", "--format", "git-ai"), "wrote 0 notes", "left 1")
	p.Equal(p.Sh("git notes --ref ai show HEAD"), note)
	p.Exits(2, "export")
}
