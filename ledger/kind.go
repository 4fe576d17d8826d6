package ledger

// This file tells a task list from a file that writing to would damage.

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"baton/ledger/taskfile"
	"baton/schema"
)

// What the extension of a file's name says that it holds.
const (
	markdownExtensions = ".md .markdown .mdown .mkd .mdx .mdc .qmd .rmd"
	jsonExtensions     = ".json .jsonc .json5 .jsonl .ndjson"
	programExtensions  = ".yaml .yml .toml .ini .cfg .conf .env .lock .xml .html .svg .csv .tsv .ipynb .sql .diff .patch .tex " +
		".sh .ps1 .go .py .rb .php .js .jsx .mjs .ts .tsx .rs .java .kt .swift .c .h .cc .cpp .cs .lua"
)

func (l *Ledger) hasExtension(list string) bool {
	return slices.Contains(strings.Fields(list), strings.ToLower(path.Ext(l.Name)))
}

// wrongName returns a refusal if the file's name is that of data or of code, whatever it holds.
func (l *Ledger) wrongName() error {
	switch {
	case l.hasExtension(jsonExtensions):
		return l.isJSON()
	case l.hasExtension(programExtensions):
		return l.isNoTaskList()
	}
	return nil
}

// wrongContent returns a refusal if the file holds something else than a task list.
// Only one that is named as Markdown may have text and no tasks.
func (l *Ledger) wrongContent(doc *taskfile.Doc) error {
	text := bytes.TrimSpace([]byte(doc.String()))
	opensAsJSON := bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("["))
	onlyText := len(text) > 0 && len(doc.Items) == 0 && doc.Stamp.Seq == 0
	switch {
	case opensAsJSON && json.Valid(text):
		return l.isJSON()
	case bytes.HasPrefix(text, []byte("#!/")):
		return l.isNoTaskList()
	case onlyText && !l.hasExtension(markdownExtensions):
		return l.isNoTaskList()
	}
	return nil
}

func (l *Ledger) isJSON() error {
	remedy := "baton import " + l.Name + " adds its stories to tasks.md, and leaves it as it is"
	return schema.Refuse(schema.BadInput, remedy, "%s is JSON, not a Markdown task list", l.Name)
}

func (l *Ledger) isNoTaskList() error {
	const remedy = `name a .md file, with lines such as "- [ ] Fix the login bug"`
	return schema.Refuse(schema.BadInput, remedy, "%s is not a Markdown task list", l.Name)
}
