package main

// This file holds the commands that set a project up, and check it.

import (
	"fmt"
	"slices"
	"strings"

	"baton/ledger"
	"baton/teammate"
)

func initialize(c *call) error {
	setUp := c.seat.Init
	if c.IsSet("agent") {
		setUp = func() ([]string, error) { return c.seat.InitAgent(c.String("agent")) }
	}
	did, err := setUp()
	if err != nil {
		return err
	}
	return c.either(did, func() { c.say("%s", strings.Join(did, "\n")) })
}

func lint(c *call) error {
	c.seat.Ledger.Warn = nil // it is among the findings
	findings, order, err := c.seat.Lint()
	if err != nil {
		return err
	}
	err = c.either(struct {
		Findings []ledger.Finding `json:"findings"`
		Order    string           `json:"order"`
	}{findings, order}, func() {
		for _, f := range findings {
			c.say("%s", f)
		}
		if order != "" {
			c.say("Order of %s: %s.", c.seat.Ledger.Name, order)
		}
	})
	if err == nil && len(findings) > 0 {
		return exitCode(exitUsage)
	}
	return err
}

func doctor(c *call) error {
	c.seat.Ledger.Warn = nil
	all := c.seat.Doctor(c.ctx)
	err := c.either(all, func() {
		for _, d := range all {
			c.say("%-4s  %-11s  %s", d.Level, d.Topic, d.Detail)
		}
	})
	if err == nil && slices.ContainsFunc(all, func(d teammate.Diagnosis) bool { return d.Level == "fail" }) {
		return exitCode(exitFailed)
	}
	return err
}

// completion prints a script that knows every command and flag, and never runs baton.
func completion(c *call) error {
	var cases, fish strings.Builder
	for _, cmd := range c.App.VisibleCommands() {
		var flags []string
		fmt.Fprintf(&fish, "complete -c baton -f -n __fish_use_subcommand -a %s -d %q\n", cmd.Name, cmd.Usage)
		for _, f := range cmd.VisibleFlags() {
			flags = append(flags, "--"+f.Names()[0])
			fmt.Fprintf(&fish, "complete -c baton -n '__fish_seen_subcommand_from %s' -l %s\n", cmd.Name, f.Names()[0])
		}
		fmt.Fprintf(&cases, "    %s) known=%q ;;\n", cmd.Name, strings.Join(flags, " "))
	}
	bash := fmt.Sprintf(`_baton() {
  local known=%q
  [ "$COMP_CWORD" -gt 1 ] && case ${COMP_WORDS[1]} in
%s  esac
  COMPREPLY=($(compgen -W "$known" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _baton baton
`, strings.Join(commandNames(c.App), " "), &cases)
	script, ok := map[string]string{"bash": bash, "zsh": "autoload -U +X bashcompinit && bashcompinit\n" + bash, "fish": fish.String()}[c.Args().First()]
	if !ok {
		return usage("use bash, zsh or fish", "there are no completions for %q", c.Args().First())
	}
	return c.verbatim(script)
}
