package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// completion prints a script that knows every command and flag, and never runs baton.
func completion(c *call) error {
	shell := c.Args().First()
	switch shell {
	case "bash":
		return c.verbatim(bashCompletions(c.App))
	case "zsh":
		return c.verbatim("autoload -U +X bashcompinit && bashcompinit\n" + bashCompletions(c.App))
	case "fish":
		return c.verbatim(fishCompletions(c.App))
	}
	return usage("use bash, zsh or fish", "there are no completions for %q", shell)
}

// bashScript takes the names of the commands, and a case for each command's flags.
const bashScript = `_baton() {
  local known=%q
  [ "$COMP_CWORD" -gt 1 ] && case ${COMP_WORDS[1]} in
%s  esac
  COMPREPLY=($(compgen -W "$known" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _baton baton
`

func bashCompletions(app *cli.App) string {
	var cases strings.Builder
	for _, cmd := range app.VisibleCommands() {
		var flags []string
		for _, f := range cmd.VisibleFlags() {
			flags = append(flags, "--"+f.Names()[0])
		}
		fmt.Fprintf(&cases, "    %s) known=%q ;;\n", cmd.Name, strings.Join(flags, " "))
	}
	return fmt.Sprintf(bashScript, strings.Join(commandNames(app), " "), &cases)
}

func fishCompletions(app *cli.App) string {
	var script strings.Builder
	for _, cmd := range app.VisibleCommands() {
		fmt.Fprintf(&script, "complete -c baton -f -n __fish_use_subcommand -a %s -d %q\n", cmd.Name, cmd.Usage)
		for _, f := range cmd.VisibleFlags() {
			fmt.Fprintf(&script, "complete -c baton -n '__fish_seen_subcommand_from %s' -l %s\n", cmd.Name, f.Names()[0])
		}
	}
	return script.String()
}
