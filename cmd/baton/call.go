package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"baton/schema"
	"baton/teammate"
)

// A call is one use of a command.
type call struct {
	*cli.Context
	ctx  context.Context
	seat *teammate.Seat
	out  *bufio.Writer
}

// A command is a row of the table in commands.go.
type command struct {
	use     string // its name and arguments: "[X]" is optional, and "X…" takes the rest
	about   string
	example string
	flags   []cli.Flag
	run     func(*call) error
	named   bool // with no terminal, it needs a name
	bare    bool // it opens no seat
	brief   bool // it ends before collecting garbage, or catching signals, could pay for itself
}

func (cmd command) build(category string) *cli.Command {
	name, args, _ := strings.Cut(cmd.use, " ")
	return &cli.Command{
		Name: name, Usage: cmd.about, UsageText: "baton " + cmd.use + " [FLAGS]", Category: category, Hidden: category == "",
		Description: "Example: baton " + cmd.example, HideHelpCommand: true, OnUsageError: usageError,
		Flags: append(cmd.flags,
			&cli.StringFlag{Name: "file", Usage: "the ledger, if it is not the nearest tasks.md", EnvVars: []string{"BATON_FILE"}},
			text("as", "act as the member `NAME` (default: $BATON_AS, else human)"), toggle("json", "print JSON")),
		Action: func(ctx *cli.Context) error {
			c := &call{Context: ctx, ctx: ctx.Context, out: bufio.NewWriterSize(os.Stdout, 64<<10)}
			words := strings.Fields(args)
			if n := c.NArg(); n < len(words)-strings.Count(args, "[") || n > len(words) && !strings.Contains(args, "…") {
				return usage("for example: baton "+cmd.example, "the form is: baton %s", cmd.use)
			}
			if cmd.brief && !c.Bool("worktree") {
				debug.SetGCPercent(800)
				debug.SetMemoryLimit(42 << 20)
			} else {
				var stop func()
				c.ctx, stop = signal.NotifyContext(c.ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
				defer stop()
			}
			if !cmd.bare {
				if err := c.open(c.String("file")); err != nil {
					return err
				}
			}
			if cmd.named && c.seat.Name == schema.Human && c.String("as")+os.Getenv("BATON_AS") == "" && !terminal(os.Stdin) {
				return usage("give --as NAME, or --as human if you are the person", "with no terminal, %s needs to know who you are", name)
			}
			return cmp.Or(cmd.run(c), c.out.Flush())
		},
	}
}

func text(name, about string) cli.Flag { return &cli.StringFlag{Name: name, Usage: about} }

func texts(name, about string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: about, KeepSpace: true}
}

func toggle(name, about string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: about, DisableDefaultText: true}
}

func terminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (c *call) open(file string) (err error) {
	if c.seat, err = teammate.Open(file, c.String("as")); err == nil {
		c.seat.Ledger.Strict, c.seat.Ledger.Warn = true, warn
	}
	return err
}

func warn(text string) { fmt.Fprintln(os.Stderr, "baton: warning:", schema.Printable(text)) }

// rest returns the arguments from the nth on, as one text.
func (c *call) rest(n int) string { return strings.Join(c.Args().Slice()[n:], " ") }

// say prints a line. Nothing in it can steer the terminal.
func (c *call) say(format string, args ...any) {
	_, _ = c.out.WriteString(schema.Printable(fmt.Sprintf(format, args...)) + "\n") // Flush tells of an error
}

// either prints v with --json, and otherwise calls plain.
func (c *call) either(v any, plain func()) error {
	if c.Bool("json") {
		return printJSON(c.out, v)
	}
	plain()
	return nil
}

func printJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}
