package schema

// This file tells the ids of tasks from the words of a goal.

import (
	"slices"
	"strings"
	"unicode"
)

// joiningWords may stand between ids, as in "tasks 1 and 2".
var joiningWords = []string{"task", "tasks", "and", "to", "through", "&", "+", "-"}

// NamedTasks returns the tasks that a command's arguments name, or nil if the arguments are a goal.
// Arguments that look like ids are refused unless every word is one.
func (b *Board) NamedTasks(args []string) ([]string, error) {
	words := strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(",;，、", r)
	})
	if !b.looksLikeIDs(args, words) {
		return nil, nil
	}
	for _, word := range words {
		if b.Task(word) == nil {
			remedy := Suggest(word, b.IDs()) + ". If you meant a goal, write a whole sentence in quotes"
			return nil, Refuse(BadInput, remedy, "there is no task %q", word)
		}
	}
	return words, nil
}

// looksLikeIDs reports whether the words, which are those of args, could be meant as ids.
func (b *Board) looksLikeIDs(args, words []string) bool {
	var ids, numbers, others int
	for _, word := range words {
		switch {
		case b.hasFormOfID(word):
			ids++
		case hasDigit(word) && !isUnspacedText(word):
			numbers++
		case !slices.Contains(joiningWords, strings.ToLower(word)):
			others++
		}
	}
	switch {
	case ids > 0:
		return ids+numbers >= others || slices.ContainsFunc(args, b.hasFormOfID)
	case numbers > 0:
		return others == 0
	}
	return len(words) == 1 && Nearest(words[0], b.IDs()) != ""
}

// hasFormOfID reports whether a word is a task's id, or differs from one, or from T1, only in its number.
func (b *Board) hasFormOfID(word string) bool {
	if b.Task(word) != nil || Number(word) > 0 {
		return true
	}
	stem := idStem(word)
	return stem != "" && slices.ContainsFunc(b.Tasks, func(t *Task) bool { return idStem(t.ID) == stem })
}

// idStem returns what stands before the number that ends an id, as "PAY-" in PAY-12; or "".
func idStem(id string) string {
	stem := strings.TrimRight(id, "0123456789.")
	if !hasDigit(id[len(stem):]) {
		return ""
	}
	return idKey(stem)
}

func hasDigit(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }

// isUnspacedText reports whether a word may be a whole sentence, in a script that has no spaces.
func isUnspacedText(word string) bool {
	const longestLabel = 3 // as in タスク1
	letters := 0
	for _, r := range word {
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			letters++
		}
	}
	return letters > longestLabel
}
