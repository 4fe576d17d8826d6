package teammate

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"baton/ledger"
	"baton/schema"
)

// Approve approves a task's submission, with one piece of evidence for each
// criterion. If that was the last approval needed, the task lands.
func (s *Seat) Approve(ctx context.Context, id string, evidence []string) (*schema.Task, error) {
	t, err := s.task(id)
	if err != nil { // it may be new in the file; then the write says what is wrong
		t = &schema.Task{}
	}
	e, digest := s.request(schema.Approve, id, ""), schema.Digest(t.Artifacts)
	e.Items, e.Artifacts = evidence, []schema.Artifact{{Kind: schema.Submission, Hash: digest}}
	var hollow error
	if t.State == schema.Review {
		hollow = s.grounded(t, evidence)
	}
	if s.live {
		diff, _ := s.Diff(t)
		s.mu.Lock()
		seen := len(s.shown[digest])
		s.mu.Unlock()
		if e.Meta = map[string]string{"pages": fmt.Sprintf("%d of %d", seen, len(paginate(diff, pageSize)))}; seen == 0 {
			hollow = schema.Refuse("unseen", "claim its review, and read the change", "%s has been shown none of the change for %s", s.Name, id)
		}
	}
	err = s.write(ctx, func(tx *ledger.Tx) error {
		_, err := schema.Decide(tx.Board, e)
		if err = cmp.Or(err, hollow, s.steered(tx.Board.Task(id))); err != nil {
			return tx.Refuse(e, err)
		}
		_, err = tx.Do(e)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.finish(ctx, id)
}

// finish lands a task if it is ready to, and returns it.
func (s *Seat) finish(ctx context.Context, id string) (*schema.Task, error) {
	if !s.worker && s.Running() { // otherwise it has been seen to, or is about to be
		if err := s.land(ctx, id); err != nil {
			return nil, err
		}
	}
	return s.task(id)
}

// Reject sends a task back with a list of issues.
func (s *Seat) Reject(ctx context.Context, id string, issues []string) (*schema.Task, error) {
	e := s.request(schema.Reject, id, "")
	e.Items = issues
	return s.do(ctx, e)
}

// Endings by which a bare word is known to be a file's name.
var fileEndings = strings.Fields("go py js jsx ts tsx rs java kt rb php c h cc cpp cs swift sh md txt json yaml yml toml html css sql")

// grounded refuses evidence that cites a file or a line that does not exist.
func (s *Seat) grounded(t *schema.Task, evidence []string) error {
	citation := regexp.MustCompile(`(?:^|[\s(\[,;"'` + "`" + `])(?:\./)?((?:[\pL\pN_.-]+/)*[\pL\pN_-][\pL\pN_.-]*\.(\pL\w*))(?:(?::|#L|` + "`?" + `,? lines? )(\d+)(?:-L?(\d+))?)?(\()?`)
	asked := t.Title + t.Body + strings.Join(t.Accept, " ")
	for _, m := range citation.FindAllStringSubmatch(strings.Join(evidence, "\n"), -1) {
		name, ending := m[1], m[2]
		line, _ := strconv.Atoi(cmp.Or(m[4], m[3]))
		product := ending == "js" && name[0] <= 'Z' && !strings.Contains(name, "/") // Node.js
		plain := m[3] == "" && (product || strings.Contains(asked, name) || !slices.Contains(fileEndings, ending))
		if plain || m[5] != "" && m[3] == "" || slices.Contains([]string{"com", "org", "net", "io"}, ending) {
			continue
		}
		switch lines := s.linesIn(t, name); {
		case lines < 0:
			return schema.Refuse("no_evidence", "cite what is there: "+schema.Line(strings.Join(pathsOf(t.Artifacts), ", "), 200), "the evidence cites %s, which does not exist", name)
		case line > lines || m[3] == "0":
			return schema.Refuse("no_evidence", "cite a line that is there", "the evidence cites %s:%d, and that file has %d lines", name, line, lines)
		}
	}
	return nil
}

// linesIn returns the length of the longest file of that name, or that ending
// of a path, in what t submitted; or -1 if there is none.
func (s *Seat) linesIn(t *schema.Task, name string) int {
	most := -1
	matches := func(path string) bool { // a diff's header puts a/ or b/ before a path
		return path == name || strings.HasSuffix(path, "/"+name) || name == "a/"+path || name == "b/"+path
	}
	count := func(text string, err error) {
		if err == nil {
			most = max(most, strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1)
		}
	}
	for _, a := range t.Artifacts {
		if a.Kind == schema.File && matches(a.Paths[0]) {
			data, err := s.Ledger.Object(a.Hash)
			count(string(data), err)
		}
	}
	commit, repo := schema.Find(t.Artifacts, schema.Commit), s.Ledger.Repo
	for _, rev := range []string{commit.Hash, cmp.Or(commit.Base, t.Base)} { // a deleted file may be cited too
		if rev == "" || most >= 0 {
			continue
		}
		paths, _ := repo.List("ls-tree", "-r", "-z", "--name-only", rev)
		paths = slices.DeleteFunc(paths, func(path string) bool { return !matches(path) })
		for _, path := range paths[:min(len(paths), 16)] {
			count(repo.Pipe("", "cat-file", "blob", rev+":"+path))
		}
	}
	if most < 0 && commit.Hash == "" {
		data, err := fs.ReadFile(os.DirFS(s.Ledger.Root), name)
		count(string(data), err)
	}
	return most
}
