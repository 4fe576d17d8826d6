// Baton runs a team of AI teammates in a repository, from one shared tasks.md.
//
// This package turns flags into calls on a [teammate.Seat], and their results
// into text. It holds no rules. Run "baton help" for the commands.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/urfave/cli/v2"

	"baton/schema"
)

// The exit codes.
const (
	exitOK = iota
	exitFailed
	exitUsage
	exitRefused
	exitUnfinished
)

// An exitCode ends the program with that code, when all has been said.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

var version string // set when a release is built

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	cli.VersionFlag = &cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true}
	app := &cli.App{
		Name: "baton", Usage: "run a team of AI teammates from one tasks.md", Version: version,
		UsageText:   "baton COMMAND [ARGS] [FLAGS]",
		Description: "Write tasks in tasks.md, then: baton run\nTo see it work first: baton demo",
		Commands:    commands(), DisableSliceFlagSeparator: true,
		ExitErrHandler: func(*cli.Context, error) {}, OnUsageError: usageError,
	}
	ordered, err := reorder(app, args)
	if err == nil {
		err = app.Run(append([]string{"baton"}, ordered...))
	}
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return explain(err, slices.Contains(args, "--json"))
}

func usage(remedy, format string, args ...any) error {
	return schema.Refuse(schema.BadInput, remedy, format, args...)
}

func usageError(c *cli.Context, err error, _ bool) error {
	return usage("see "+c.Command.HelpName+" --help", "%v", err)
}

// explain prints an error, and returns the exit code for it.
func explain(err error, asJSON bool) int {
	if code, said := errors.AsType[exitCode](err); said || err == nil {
		return int(code)
	}
	refusal, code := &schema.Refusal{Code: "failed", Message: err.Error()}, exitFailed
	if r, ok := errors.AsType[*schema.Refusal](err); ok {
		refusal, code = r, exitRefused
	} else if errors.Is(err, syscall.ENOSPC) {
		refusal.Remedy = "free some disk space, and try again"
		err = refusal
	}
	switch refusal.Code {
	case schema.BadInput:
		code = exitUsage
	case schema.NothingReady:
		code = exitUnfinished
	}
	if asJSON {
		_ = printJSON(os.Stdout, map[string]any{"error": refusal})
	}
	fmt.Fprintln(os.Stderr, "baton:", schema.Printable(err.Error()))
	return code
}

// reorder puts the command first, then the flags, then the arguments. The
// library would stop reading flags at the first argument, and not say so.
func reorder(app *cli.App, args []string) ([]string, error) {
	var command *cli.Command
	var flags, rest []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case arg == "--":
			rest, i = append(rest, args[i+1:]...), len(args)
		case strings.HasPrefix(arg, "-") && name != "" && unicode.IsLetter(rune(name[0])) && !strings.ContainsFunc(name, unicode.IsSpace):
			if flags = append(flags, arg); hasValue || !takesValue(app, command, name) {
				continue
			} else if i++; i == len(args) {
				return nil, usage("give it one", "%s needs a value", arg)
			}
			flags = append(flags, args[i])
		case command != nil:
			rest = append(rest, arg)
		case arg == "help":
			flags = append(flags, "--help")
		default:
			if command = app.Command(arg); command == nil {
				return nil, usage(schema.Suggest(arg, commandNames(app))+" (baton help)", "there is no command %q", arg)
			}
		}
	}
	if command == nil {
		return flags, nil
	} else if slices.Contains(flags, "--help") || slices.Contains(flags, "-h") {
		return []string{command.Name, "--help"}, nil
	}
	return slices.Concat([]string{command.Name}, flags, []string{"--"}, rest), nil
}

// takesValue looks a flag up in a command, or in all if that is not known yet.
func takesValue(app *cli.App, command *cli.Command, name string) bool {
	return slices.ContainsFunc(app.Commands, func(c *cli.Command) bool {
		return (command == nil || c == command) && slices.ContainsFunc(c.Flags, func(f cli.Flag) bool {
			_, isBool := f.(*cli.BoolFlag)
			return !isBool && slices.Contains(f.Names(), name)
		})
	})
}

func commandNames(app *cli.App) (names []string) {
	for _, c := range app.VisibleCommands() {
		names = append(names, c.Name)
	}
	return names
}
