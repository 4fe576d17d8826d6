// Baton runs a team of AI teammates in a repository, from one shared tasks.md.
//
// This package turns flags into calls on a [tasks.Service], and their results
// into text. It holds no rules. Run "baton help" for the commands.
package main

import (
	"os"
	"runtime/debug"

	"github.com/urfave/cli/v2"
)

var version string // set when a release is built

func main() { os.Exit(run(os.Args[1:])) }

// run runs one command line, and returns its exit code.
func run(args []string) int {
	app := newApp()
	ordered, err := reorder(app, args)
	if err == nil {
		err = app.Run(append([]string{"baton"}, ordered...))
	}
	return explain(err, wantsJSON(args))
}

func newApp() *cli.App {
	cli.VersionFlag = toggle("version", "print the version")
	return &cli.App{
		Name:                      "baton",
		Usage:                     "run a team of AI teammates from one tasks.md",
		UsageText:                 "baton COMMAND [ARGS] [FLAGS]",
		Description:               "Write tasks in tasks.md, then: baton run\nTo see it work first: baton demo",
		Version:                   currentVersion(),
		Commands:                  commands(),
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // run reports the error
		OnUsageError:              usageError,
	}
}

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}
