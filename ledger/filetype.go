package ledger

// This file refuses files that are not task lists, since writing to them would damage them.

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

func (f *taskFile) hasExtension(list string) bool {
	return slices.Contains(strings.Fields(list), strings.ToLower(path.Ext(f.name)))
}

// wrongName returns a refusal if the file's name is that of data or of code, whatever it holds.
func (f *taskFile) wrongName() error {
	switch {
	case f.hasExtension(jsonExtensions):
		return f.isJSON()
	case f.hasExtension(programExtensions):
		return f.isNoTaskList()
	}
	return nil
}

// wrongContent returns a refusal if the file holds something else than a task list.
// Only a file that is named as Markdown may have text and no tasks.
func (f *taskFile) wrongContent(doc *taskfile.Doc) error {
	text := bytes.TrimSpace([]byte(doc.String()))
	opensAsJSON := bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("["))
	onlyText := len(text) > 0 && len(doc.Items) == 0 && doc.Stamp.Seq == 0
	switch {
	case opensAsJSON && json.Valid(text):
		return f.isJSON()
	case bytes.HasPrefix(text, []byte("#!/")):
		return f.isNoTaskList()
	case onlyText && !f.hasExtension(markdownExtensions):
		return f.isNoTaskList()
	}
	return nil
}

func (f *taskFile) isJSON() error {
	remedy := "baton import " + f.name + " adds its stories to tasks.md, and leaves it as it is"
	return schema.Refuse(schema.BadInput, remedy, "%s is JSON, not a Markdown task list", f.name)
}

func (f *taskFile) isNoTaskList() error {
	const remedy = `name a .md file, with lines such as "- [ ] Fix the login bug"`
	return schema.Refuse(schema.BadInput, remedy, "%s is not a Markdown task list", f.name)
}
