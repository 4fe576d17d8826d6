package prose

import (
	"strings"

	"github.com/kballard/go-shellquote"
)

// ShellQuote returns text as one word of a command.
func ShellQuote(text string) string {
	word := shellquote.Join(text)
	if strings.HasPrefix(word, "#") { // the library leaves this unescaped, and it would start a comment
		return `\` + word
	}
	return word
}

// ShellSplit splits a command into words, and removes their quotes. It stops at a quote that is never closed.
func ShellSplit(command string) []string {
	words, _ := shellquote.Split(command) // the words before the error are returned, and the shell reports the rest
	return words
}

// ShellProgram returns the name that the shell looks up on PATH to start a command.
// It returns "" if the command starts with a path, an assignment or other shell syntax.
func ShellProgram(command string) string {
	words := ShellSplit(command)
	if len(words) == 0 || strings.ContainsAny(words[0], "/=$`;|&<>()") {
		return ""
	}
	return words[0]
}

// ShellWords lists everything in a command that may name a file or a program. Unlike [ShellSplit],
// it also looks inside quotes and options, as in sh -c './test.sh' or --config=ci.toml.
func ShellWords(command string) []string {
	return strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>'\"`=", r) })
}
