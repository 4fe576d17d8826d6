package main

// This file reads the command line before the library does.

import (
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"baton/schema"
)

const endOfFlags = "--"

// wantsJSON reports whether --json is given, even on a line that cannot be parsed.
func wantsJSON(args []string) bool {
	if end := slices.Index(args, endOfFlags); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json")
}

// reorder puts the command first, then the flags, then the arguments. The
// library would stop reading flags at the first argument, without a warning.
func reorder(app *cli.App, args []string) ([]string, error) {
	line := commandLine{app: app, unread: args}
	for len(line.unread) > 0 {
		if err := line.readWord(); err != nil {
			return nil, err
		}
	}
	if line.command == nil {
		return line.flags, nil
	}
	if slices.Contains(line.flags, "--help") || slices.Contains(line.flags, "-h") {
		return []string{line.command.Name, "--help"}, nil
	}
	return slices.Concat([]string{line.command.Name}, line.flags, []string{endOfFlags}, line.args), nil
}

// A commandLine is sorted, a word at a time, into its three parts.
type commandLine struct {
	app    *cli.App
	unread []string

	command *cli.Command
	flags   []string // with their values
	args    []string
}

func (l *commandLine) next() string {
	word := l.unread[0]
	l.unread = l.unread[1:]
	return word
}

func (l *commandLine) readWord() error {
	word := l.next()
	switch {
	case word == endOfFlags:
		l.args = append(l.args, l.unread...)
		l.unread = nil
	case isFlag(word):
		return l.readFlag(word)
	case l.command != nil:
		l.args = append(l.args, word)
	case word == "help":
		l.flags = append(l.flags, "--help")
	default:
		return l.readCommand(word)
	}
	return nil
}

func (l *commandLine) readCommand(name string) error {
	l.command = l.app.Command(name)
	if l.command == nil {
		return usage(schema.Suggest(name, commandNames(l.app))+" (baton help)", "there is no command %q", name)
	}
	return nil
}

func (l *commandLine) readFlag(word string) error {
	l.flags = append(l.flags, word)
	name, hasValue := flagName(word)
	if hasValue || !l.takesValue(name) {
		return nil
	}
	if len(l.unread) == 0 {
		return usage("put the value after the flag", "%s needs a value", word)
	}
	l.flags = append(l.flags, l.next())
	return nil
}

// takesValue looks a flag up in the command, or in all commands if the command is not known yet.
func (l *commandLine) takesValue(name string) bool {
	candidates := l.app.Commands
	if l.command != nil {
		candidates = []*cli.Command{l.command}
	}
	for _, cmd := range candidates {
		for _, f := range cmd.Flags {
			_, isToggle := f.(*cli.BoolFlag)
			if !isToggle && slices.Contains(f.Names(), name) {
				return true
			}
		}
	}
	return false
}

// isFlag distinguishes a flag from text that only starts with a dash, such as "-1" or "- a bullet".
func isFlag(word string) bool {
	name, _ := flagName(word)
	if !strings.HasPrefix(word, "-") || name == "" {
		return false
	}
	return unicode.IsLetter(rune(name[0])) && !strings.ContainsFunc(name, unicode.IsSpace)
}

func flagName(word string) (name string, hasValue bool) {
	name, _, hasValue = strings.Cut(strings.TrimLeft(word, "-"), "=")
	return name, hasValue
}

func commandNames(app *cli.App) []string {
	var names []string
	for _, c := range app.VisibleCommands() {
		names = append(names, c.Name)
	}
	return names
}
