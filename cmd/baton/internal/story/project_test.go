package story

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"baton/ledger"
	"baton/schema"
)

// A project is a real repository with a ledger.
type project struct {
	*testing.T
	dir    string
	ledger *ledger.Ledger
}

func newProject(t *testing.T, tasks string) *project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	p := &project{T: t, dir: dir}
	p.must(err)
	p.sh("git init -qb main; git config user.name Ann; git config user.email ann@example.com")
	p.commit("own.txt", "the user's line", "Start")
	p.write("tasks.md", tasks)
	p.ledger, err = ledger.Open(t.Context(), filepath.Join(dir, "tasks.md"))
	p.must(err)
	p.must(p.ledger.Update(t.Context(), func(*ledger.Tx) error { return nil }))
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) sh(script string, args ...string) string {
	p.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) write(file, text string) {
	p.must(os.WriteFile(filepath.Join(p.dir, file), []byte(text), 0o644))
}

// commit commits a file of one line, and returns the commit.
func (p *project) commit(file, line, message string) string {
	p.write(file, line+"\n")
	return p.sh(`git add "$1"; git commit -qm "$2"; git rev-parse HEAD`, file, message)
}

func (p *project) do(request schema.Event, artifacts ...schema.Artifact) (e schema.Event) {
	p.Helper()
	request.Artifacts = artifacts
	p.must(p.ledger.Update(p.Context(), func(tx *ledger.Tx) (err error) {
		e, err = tx.Do(request)
		return err
	}))
	return e
}

func (p *project) put(kind, text string) schema.Artifact {
	a, err := p.ledger.Put(kind, []byte(text))
	p.must(err)
	return a
}

// land has ada write a file of one line for a task, has bob approve that, and lands it. It returns the turn and the commit.
func (p *project) land(id, file, line string) (turn schema.Event, commit string) {
	p.Helper()
	base := p.sh("git rev-parse HEAD")
	p.do(schema.Event{Kind: schema.Claim, Actor: "ada", Task: id, Branch: "main"}, p.put(schema.Brief, "Write "+file))
	transcript, err := json.Marshal(map[string][]toolCall{"calls": {{Name: "write_file", Arguments: map[string]any{"path": file, "content": line}}}})
	p.must(err)
	turn = p.do(schema.Event{Kind: schema.Turn, Actor: "ada", Task: id, Usage: schema.Usage{Output: 7}}, p.put(schema.Transcript, string(transcript)))

	work := schema.Artifact{Kind: schema.Commit, Hash: p.commit(file, line, "Work"), Base: base, Paths: []string{file}}
	submitted := p.do(schema.Event{Kind: schema.Submit, Actor: "ada", Task: id, Text: "done"}, work)
	submission := schema.Artifact{Kind: schema.Submission, Hash: schema.Digest(submitted.Artifacts)}
	approval := p.do(schema.Event{Kind: schema.Approve, Actor: "bob", Task: id, Items: []string{"read it"}}, submission)

	message := id + ": Work\n\nBaton-Ledger: tasks.md\nBaton-Task: " + id + "\nBaton-Approval: " + approval.Hash
	work.Hash = p.sh(`git commit -q --amend -m "$1"; git rev-parse HEAD`, message)
	p.do(schema.Event{Kind: schema.Land, Actor: schema.Baton, Task: id, Branch: "main"}, work)
	return turn, work.Hash
}

func (p *project) why(subject string) *Story {
	p.Helper()
	s, err := Why(p.Context(), p.ledger, subject)
	p.must(err)
	return s
}
