package ledger

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"baton/schema"
)

// The index counts boxes as cmark-gfm does. These files have that many more, or fewer, tasks.
var corpusDifferences = map[string]int{
	"speckit-02.md":  -1,  // "[P] tasks = …" explains the mark
	"speckit-05.md":  -1,  // the same
	"obsidian-02.md": +8,  // cmark-gfm skips the tasks in quotes
	"obsidian-04.md": -1,  // inside an Obsidian comment
	"freeform-04.md": -3,  // a legend
	"freeform-05.md": -10, // a legend, and a definition of done
	"freeform-07.md": +43, // its tasks are headings
	"speckit-08.md":  +17, // the same, and its boxes are conditions
}

// TestCorpus runs on other people's task files, in the directory $BATON_CORPUS.
func TestCorpus(t *testing.T) {
	dir := os.Getenv("BATON_CORPUS")
	if dir == "" {
		t.Skip("BATON_CORPUS is not set")
	}
	for _, file := range readCorpusIndex(t, dir) {
		t.Run(file.name, func(t *testing.T) {
			raw, err := os.ReadFile(filepath.Join(dir, "files", file.name))
			if err != nil {
				t.Fatal(err)
			}
			f := start(t, string(raw))
			b := f.now()
			if want := file.boxes + corpusDifferences[file.name]; len(b.Tasks) != want {
				t.Fatalf("%d tasks, want %d", len(b.Tasks), want)
			}
			if file.boxes == 0 && len(b.Tasks) == 0 && !strings.Contains(f.outline(), "tasks.md:") {
				t.Fatal("it has no boxes, and nothing says so")
			}
			if ready := b.Startable(); len(ready) > 0 {
				f.bring(ready[0].ID, schema.InProgress)
			}
			f.keepsLinesOf(string(raw))

			// A save of what baton wrote, with one more blank line, must be no edit.
			seq := f.now().Seq
			f.save(f.read() + "\n")
			if f.now().Seq != seq {
				t.Fatalf("it does not read back: %v", f.warnings)
			}
			f.verify()
		})
	}
}

type corpusFile struct {
	name  string
	boxes int
}

// readCorpusIndex reads a table whose rows have a file's name, and then three counts of boxes.
func readCorpusIndex(t *testing.T, dir string) (files []corpusFile) {
	t.Helper()
	index, err := os.Open(filepath.Join(dir, "INDEX.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close()
	table := csv.NewReader(index)
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for _, row := range rows[1:] {
		file := corpusFile{name: row[0]}
		for _, count := range row[1:4] {
			n, _ := strconv.Atoi(count)
			file.boxes += n
		}
		files = append(files, file)
	}
	return files
}

// keepsLinesOf fails unless the file has every line of the original, in order, with at most an id added.
func (f *fixture) keepsLinesOf(original string) {
	f.Helper()
	if strings.Contains(f.read(), "\r\n") && !strings.HasSuffix(original, "\n") {
		original += "\r" // its last line has gained an ending
	}
	rest := strings.Split(f.read(), "\n")
	for line := range strings.SplitSeq(strings.TrimSuffix(original, "\n"), "\n") {
		i := slices.IndexFunc(rest, func(now string) bool { return now == line || withoutID(now) == line })
		if i < 0 {
			f.Fatalf("this line is gone or changed: %q", line)
		}
		rest = rest[i+1:]
	}
}

var givenID = regexp.MustCompile(`T\d+ `)

// withoutID returns a line without the first id in it.
func withoutID(line string) string {
	at := givenID.FindStringIndex(line)
	if at == nil {
		return line
	}
	return line[:at[0]] + line[at[1]:]
}
