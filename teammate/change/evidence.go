package change

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/prose"
)

// A citation is something in a piece of evidence that looks like a file's name.
type citation struct {
	name, extension string
	first, last     string // its lines, if it gives any
	call            bool   // a parenthesis follows it, as in a call
}

func citations(text string) (all []citation) {
	const (
		before = `(?:^|[\s(\[,;"'` + "`" + `])(?:\./)?`
		name   = `((?:[\pL\pN_.-]+/)*[\pL\pN_-][\pL\pN_.-]*\.(\pL\w*))`
		lines  = `(?:(?::|#L|` + "`?" + `,? lines? )(\d+)(?:-L?(\d+))?)?`
	)
	for _, m := range regexp.MustCompile(before+name+lines+`(\()?`).FindAllStringSubmatch(text, -1) {
		all = append(all, citation{name: m[1], extension: m[2], first: m[3], last: m[4], call: m[5] != ""})
	}
	return all
}

// meansFile reports whether c claims that a file exists. taskText is the text of the task.
func (c citation) meansFile(taskText string) bool {
	if slices.Contains([]string{"com", "org", "net", "io"}, c.extension) {
		return false
	}
	if c.first != "" {
		return true
	}
	product := c.extension == "js" && c.name[0] <= 'Z' && !strings.Contains(c.name, "/") // Node.js
	return !c.call && !product && !strings.Contains(taskText, c.name) && prose.IsFileExtension(c.extension)
}

// CheckCitations refuses evidence that cites a file or a line that t's submission lacks.
func CheckCitations(ctx context.Context, l *ledger.Ledger, t *schema.Task, evidence []string) error {
	taskText := t.Title + t.Body + strings.Join(t.Accept, " ")
	for _, c := range citations(strings.Join(evidence, "\n")) {
		if !c.meansFile(taskText) {
			continue
		}
		versions := versionsOf(ctx, l, t, c.name)
		if err := ctx.Err(); err != nil { // an interrupted lookup finds no file
			return err
		}
		if len(versions) == 0 {
			there := schema.Line(strings.Join(Paths(t.Artifacts), ", "), 200)
			return schema.Refuse(schema.CodeNoEvidence, "cite what is there: "+there, "the evidence cites %s, which does not exist", c.name)
		}
		lines := 0
		for _, text := range versions {
			lines = max(lines, strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1)
		}
		line, _ := strconv.Atoi(cmp.Or(c.last, c.first)) // 0 if it cites no line
		if line > lines || c.first == "0" {
			return schema.Refuse(schema.CodeNoEvidence, "cite a line that is there",
				"the evidence cites %s:%d, and that file has %d lines", c.name, line, lines)
		}
	}
	return nil
}

// means reports whether a cited name can mean a path. A diff's header puts a/ or b/ before one.
func means(name, path string) bool {
	return path == name || strings.HasSuffix(path, "/"+name) || name == "a/"+path || name == "b/"+path
}

// versionsOf returns the text of each file that a name can mean in what t submitted.
func versionsOf(ctx context.Context, l *ledger.Ledger, t *schema.Task, name string) (texts []string) {
	for _, a := range t.Artifacts {
		if a.Kind != schema.File || !means(name, a.Paths[0]) {
			continue
		}
		if data, err := l.Object(a.Hash); err == nil {
			texts = append(texts, string(data))
		}
	}
	commit := schema.Find(t.Artifacts, schema.Commit)
	for _, rev := range []string{commit.Hash, cmp.Or(commit.Base, t.Base)} { // a deleted file may be cited too
		if rev != "" && len(texts) == 0 {
			texts = versionsAt(ctx, l, rev, name)
		}
	}
	if len(texts) > 0 || commit.Hash != "" {
		return texts
	}
	if data, err := disk.ReadFS(os.DirFS(l.Root), name, disk.MaxData); err == nil {
		return []string{string(data)}
	}
	return nil
}

func versionsAt(ctx context.Context, l *ledger.Ledger, rev, name string) (texts []string) {
	const enough = 16
	paths, _ := l.Repo.Paths(ctx, rev) // what cannot be read cannot be cited
	paths = slices.DeleteFunc(paths, func(path string) bool { return !means(name, path) })
	for _, path := range paths[:min(len(paths), enough)] {
		if text, err := l.Repo.Blob(ctx, rev+":"+path); err == nil {
			texts = append(texts, text)
		}
	}
	return texts
}
