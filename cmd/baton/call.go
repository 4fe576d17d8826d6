package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"baton/schema"
	"baton/teammate"
	"baton/teammate/tasks"
)

// A call is one use of a command.
type call struct {
	*cli.Context
	ctx     context.Context // a signal ends it only while signals are caught
	service *tasks.Service
	actor   teammate.Actor
	out     *bufio.Writer // Flush returns the error of any failed write, so single writes are not checked
}

func (c *call) open(file string) (err error) {
	c.service, c.actor, err = tasks.Open(c.ctx, file, c.String("as"))
	if err != nil {
		return err
	}
	c.service.Ledger.Strict = true
	c.service.Ledger.Warn = warn
	c.service.Ledger.Unit = c.String("unit")
	c.actor.NoTerminal = c.actor.IsUser() && !terminal(os.Stdin)
	return nil
}

// rest returns the arguments from the nth on, as one text.
func (c *call) rest(n int) string { return strings.Join(c.Args().Slice()[n:], " ") }

// live reports whether to show the live board.
func (c *call) live() bool {
	wantsLines := c.Bool("json") || c.Bool("plain")
	capable := terminal(os.Stdout) && terminal(os.Stdin) && os.Getenv("TERM") != "dumb"
	return capable && !wantsLines
}

// printf prints a line. Control characters are made harmless.
func (c *call) printf(format string, args ...any) {
	_, _ = c.out.WriteString(schema.Printable(fmt.Sprintf(format, args...)) + "\n")
}

// print prints v with --json, and otherwise calls plain.
func (c *call) print(v any, plain func()) error {
	if c.Bool("json") {
		return printJSON(c.out, v)
	}
	plain()
	return nil
}

// verbatim prints stored text exactly, except to a terminal.
func (c *call) verbatim(text string) error {
	return c.print(map[string]string{"text": text}, func() {
		if terminal(os.Stdout) {
			text = schema.Printable(text)
		}
		_, _ = c.out.WriteString(text)
	})
}

func printJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

func warn(text string) { fmt.Fprintln(os.Stderr, "baton: warning:", schema.Printable(text)) }

// indent puts n spaces before each line of text but the first.
func indent(text string, n int) string {
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", n))
}

func terminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
