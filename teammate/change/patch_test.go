package change

import (
	"slices"
	"testing"
)

func TestLinesHaveTheirPathAndNumber(t *testing.T) {
	const patch = "# code: a\ndiff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -3,3 +7,3 @@ f\n same\n--- a comment\n" +
		"\\ No newline at end of file\n+++ a counter\r\n+last\n" +
		"diff --git a/gone b/gone\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n" +
		"diff --git x y\n--- /dev/null\n+++ \"b/caf\\303\\251 1\"\t\n@@ -0,0 +1,40 @@\n+a masked hunk is shorter than its header says\n"
	want := []Line{
		{Removed, "a", "-- a comment", 8},
		{Added, "a", "++ a counter", 8},
		{Added, "a", "last", 9},
		{Removed, "gone", "old", 0},
		{Added, "café 1", "a masked hunk is shorter than its header says", 1},
	}
	if got := slices.Collect(Lines(patch, Added|Removed)); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
