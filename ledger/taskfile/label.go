package taskfile

// This file holds the words by which plans name their parts. It needs no regexp, since every command that writes comes here.

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"baton/schema"
)

// The words that, with a number, open the title of one task, or of a stage that holds several.
var (
	taskWords  = setOf("task iteration story unit u tarea tarefa tâche aufgabe задача 任务 任務 タスク 작업")
	stageWords = setOf("phase stage step priority milestone sprint part chunk wave week day epic " +
		"fase etapa étape schritt этап фаза шаг 阶段 階段 步骤 フェーズ ステップ 단계")
)

// criteriaTitles are the titles under which boxes are conditions, as [titleWords] gives them.
var criteriaTitles = []string{
	"definition of done", "definition of ready", "dod", "done when", "qa results",
	"acceptance", "success metrics", "quality gate", "quality gates", "automated verification",
	"criterios de aceptación", "critérios de aceitação", "critérios de aceite", "critères d acceptation", "akzeptanzkriterien",
	"критерии приемки", "критерии приёмки", "验收标准", "完成定义", "成功标准", "完了条件", "受け入れ基準", "検証チェックリスト", "완료 조건",
}

// A title that ends in one of these, and then in "criteria" or "checklist", is one of criteria too.
var criteriaKinds = setOf("acceptance success exit completion done dod verification validation review quality")

// Once a plan has shown stages, these titles are of criteria too. In a backlog they could name a feature.
var planCriteriaTitles = []string{"verification", "validation", "verify", "checkpoint"}

// stepsTitles are the titles under which headings such as "1. Parse" are the parts of a plan.
var stepsTitles = []string{"steps", "tasks", "implementation", "implementation steps", "implementation plan", "实现步骤", "实施步骤", "実装手順"}

// manualTitles are those of criteria that only the user can try.
var manualTitles = []string{"manual", "manual verification", "manual checks"}

// moreTasks is the heading under which boxes are independent tasks, whatever else the file is.
const moreTasks = "More tasks"

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func notInWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// titleWords returns a title in lower case, without its number, its marks or a remark at its end.
func titleWords(title string) string {
	title = strings.TrimLeftFunc(narrow(title), func(r rune) bool { return !unicode.IsLetter(r) })
	if end := strings.IndexAny(title, "([—–"); end > 0 {
		title = title[:end]
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(title), notInWord), " ")
}

// namesCriteria reports whether the words of a title are those of a list of conditions.
func namesCriteria(words string) bool {
	const longest = 4 // words
	all := strings.Fields(words)
	if n := len(all); n >= 2 && n <= longest && (all[n-1] == "criteria" || all[n-1] == "checklist") {
		isVerb := all[0] == "verify" || all[0] == "add"
		labelled := taskWords[all[0]] || stageWords[all[0]] && all[n-1] == "checklist"
		return words == "definition of done checklist" || criteriaKinds[all[n-2]] && !isVerb && !labelled
	}
	return slices.Contains(criteriaTitles, words)
}

// A label is what opens a title such as "Task 3: Parse it".
type label struct {
	word   string // in lower case
	number string // as "3", "3a", "1.2" or "B"; "" if a colon follows the word
	title  string // what follows
	parted bool   // punctuation stands before the title
}

const labelPunctuation = ":：.)-—–|"

// readLabel returns the label that opens a text, or the zero label.
func readLabel(text string) label {
	rest := strings.TrimLeftFunc(text, notInWord)
	opening := text[:len(text)-len(rest)]
	afterWord := strings.TrimLeftFunc(rest, unicode.IsLetter)
	word := strings.ToLower(rest[:len(rest)-len(afterWord)])
	if !taskWords[word] && !stageWords[word] {
		return label{}
	}
	number, rest := cutNumber(strings.TrimLeftFunc(afterWord, opensHeading))
	title := strings.TrimLeftFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(labelPunctuation, r) })
	if closed, ok := strings.CutPrefix(title, "**"); ok && strings.Contains(opening, "**") {
		opening = ""
		title = strings.TrimLeft(closed, " :-")
	}
	between := rest[:len(rest)-len(title)]
	if strings.Contains(opening, "**") {
		title = strings.Replace(title, "**", "", 1)
	}
	l := label{word: word, number: number, title: title, parted: strings.ContainsAny(between, labelPunctuation)}
	isNumbered := number != "" && (isDigit(number[0]) || l.parted)
	if !isNumbered && !strings.ContainsAny(between, ":：") {
		return label{}
	}
	return l
}

// cutNumber splits the number of a label from what follows it.
func cutNumber(s string) (number, rest string) {
	n := 0
	if s != "" && 'A' <= s[0] && s[0] <= 'Z' {
		n++
	}
	n += len(strings.TrimRight(s[n:n+leading(s[n:], digits+".")], "."))
	if n > 0 && n < len(s) && isDigit(s[n-1]) && isLetter(s[n]) {
		n++
	}
	if next, _ := utf8.DecodeRuneInString(s[n:]); inWord(next) {
		return "", s
	}
	return s[:n], s[n:]
}

// id returns the id that a label's number stands for, or "".
func (l label) id() string {
	switch {
	case l.number == "" || !isDigit(l.number[0]):
		return ""
	case strings.Contains(l.number, "."):
		return l.number
	}
	return "T" + strings.ToLower(l.number)
}

// opensWithNumber reports whether a title opens as "2. Parse" or "2.1 Parse" does, and which.
func opensWithNumber(title string) (numbered, dotted bool) {
	word := strings.TrimLeft(title, "*")
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word = word[:end]
	}
	major, minor, found := strings.Cut(strings.Replace(word, ")", ".", 1), ".")
	minor = strings.TrimSuffix(minor, ".")
	isShortNumber := func(s string) bool { return s != "" && len(s) <= 2 && leading(s, digits) == len(s) }
	numbered = found && isShortNumber(major) && (minor == "" || isShortNumber(minor))
	return numbered, numbered && minor != ""
}

// saysDone reports whether a title or a status says that its work is finished, as in "Parse it ✅" or "Parse it (done)".
func saysDone(text string) bool {
	text = strings.Trim(text, " *_")
	if strings.HasPrefix(text, "✅") || strings.HasSuffix(text, "✅") {
		return true
	}
	start := strings.LastIndexAny(text, "([—–-✅")
	return start >= 0 && readState(text[start:]) == schema.Completed
}

// namedTasks returns the ids in the words of a dependency such as "Tasks 1 and 2 (the types)".
func namedTasks(words []string) []string {
	isLabel := func(word string) bool {
		word = strings.TrimSuffix(strings.ToLower(word), "s")
		return taskWords[word] || stageWords[word]
	}
	if !slices.ContainsFunc(words, isLabel) {
		return words
	}
	var ids []string
	for _, word := range words {
		first, last, isRange := strings.Cut(strings.Replace(word, "–", "-", 1), "-")
		number, _ := cutNumber(first)
		switch id := (label{number: number}).id(); {
		case id != "" && isRange:
			ids = append(ids, expand(id+"-T"+last)...)
		case id != "":
			ids = append(ids, id)
		case asID(word) != "":
			ids = append(ids, word)
		}
	}
	return ids
}
