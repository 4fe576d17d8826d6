package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/ledger"
	"baton/schema"
)

const header = "diff --git a/run.sh b/run.sh\nindex 1234567..89abcde 100644\n--- a/run.sh\n+++ b/run.sh\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// submitted returns a ledger in which ada has submitted a diff for T1.
func submitted(t *testing.T, file, diff string) *ledger.Ledger {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tasks.md")
	must(t, os.WriteFile(path, []byte(file), 0o644))
	l, err := ledger.Open(t.Context(), path)
	must(t, err)
	must(t, l.Update(t.Context(), func(tx *ledger.Tx) error {
		put := func(kind, text string) schema.Artifact {
			a, err := tx.Put(kind, []byte(text))
			must(t, err)
			return a
		}
		_, err := tx.Do(schema.Event{Kind: schema.Claim, Actor: "ada", Task: "T1", Artifacts: []schema.Artifact{put(schema.Brief, "brief")}})
		must(t, err)
		work := []schema.Artifact{put(schema.Report, "report"), put(schema.Diff, diff)}
		_, err = tx.Do(schema.Event{Kind: schema.Submit, Actor: "ada", Task: "T1", Artifacts: work})
		return err
	}))
	return l
}

func TestAPageCountsTasksAndOrdersThemByDependency(t *testing.T) {
	p, err := newPage(submitted(t, "- [ ] One\n- [ ] Two\n  - after: T1\n- [x] Three\n", header))
	must(t, err)
	if p.Done != 1 || p.Total != 3 || len(p.Lanes) != 1 || len(p.Lanes["ada"]) == 0 {
		t.Errorf("%d of %d are done, in %d lanes", p.Done, p.Total, len(p.Lanes))
	}
	nodes := p.Graph.Nodes
	if len(nodes) != 3 || len(p.Graph.Edges) != 1 || nodes[0].X >= nodes[1].X || nodes[2].Y <= nodes[0].Y {
		t.Errorf("the graph is %+v", p.Graph)
	}
}

func TestAReportKeepsTextAsTextAndMasksTokens(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3x", 9)
	l := submitted(t, "- [ ] Remove <script>title</script> "+token+"\n", header+"@@ -0,0 +1 @@\n+<script>code</script>\n")
	var page strings.Builder
	must(t, Write(&page, l))
	for text, want := range map[string]bool{"<script": false, token: false, "&lt;script&gt;title": true, "&lt;script&gt;code": true} {
		if strings.Contains(page.String(), text) != want {
			t.Errorf("the page contains %q: %v", text, !want)
		}
	}
}

func TestAChangeThatCannotBeReadIsNotShownAsEmpty(t *testing.T) {
	l := submitted(t, "- [ ] One\n", header)
	missing := &schema.Task{ID: "T1", Artifacts: []schema.Artifact{{Kind: schema.Diff, Hash: schema.Sum([]byte("absent"))}}}
	if len(diffOf(l, missing)) != 1 || diffOf(l, &schema.Task{ID: "T1"}) != nil {
		t.Error("only a task whose diff is missing must get a note")
	}
}

func TestHighlightDropsHeadersAndNoLineOfTheChange(t *testing.T) {
	const hunk = "@@ -1,9 +1,9 @@\n" // masking can leave fewer lines than a hunk declares
	got := highlight("T1", header+hunk+" same\n--- a/comment\n+make > /dev/null\n+++ b/counter\n"+header)
	want := []diffBlock{
		{classFile, "run.sh\n"}, {classHunk, hunk}, {classContext, " same\n"}, {classRemoved, "--- a/comment\n"},
		{classAdded, "+make > /dev/null\n+++ b/counter\n"}, {classFile, "run.sh\n"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestHighlightClipsALargeDiff(t *testing.T) {
	got := highlight("T1", "@@ -1 +1 @@\n+"+strings.Repeat("x", 9*maxLineBytes)+"\n"+strings.Repeat("-x\n", 2*maxDiffLines))
	if len(got) != 4 || len(got[1].Text) > 2*maxLineBytes || strings.Count(got[2].Text, "\n") != maxDiffLines-2 || got[3].Class != classHunk {
		t.Errorf("got %d blocks: %.80q", len(got), got)
	}
}

func TestATimelineShortensIdleTime(t *testing.T) {
	var events []schema.Event
	for _, start := range []time.Time{time.Unix(1e9, 0), time.Unix(1e9, 0).AddDate(0, 0, 7)} {
		events = append(events,
			schema.Event{Time: start, Kind: schema.Claim, Actor: "ada", Task: "T1", To: schema.InProgress},
			schema.Event{Time: start.Add(time.Minute), Kind: schema.Release, Actor: "ada", Task: "T1", To: schema.Pending})
	}
	spans := newTimeline(events, map[string]*task{"T1": {}}).spans
	if len(spans) != 2 {
		t.Fatalf("got %d spans", len(spans))
	}
	for _, s := range spans {
		if s.Took != time.Minute || s.Width < 45 {
			t.Errorf("got %+v", s)
		}
	}
}
