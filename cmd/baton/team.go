package main

// This file holds the commands that run a team.

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"baton/cmd/baton/internal/board"
	"baton/cmd/baton/internal/demo"
	"baton/cmd/baton/internal/mcpserver"
	"baton/cmd/baton/internal/story"
	"baton/schema"
	"baton/teammate"
)

func (c *call) options() (teammate.Options, error) {
	self, err := os.Executable()
	o := teammate.Options{
		Command: []string{self, "teammate"}, Model: c.String("model"), Actions: c.String("actions"), Agent: c.String("agent"), Into: c.String("into"),
		Order: c.String("order"), Workers: c.Int("workers"), Optional: c.Bool("optional"), Watch: c.Bool("watch"),
		Say: func(text string) { fmt.Fprintln(os.Stderr, schema.Printable(text)) }, Progress: progress,
	}
	if terminal(os.Stdin) {
		o.Confirm = func(question string) bool { return confirm(c.ctx, question) }
	}
	if c.IsSet("workers") && (o.Workers < 1 || o.Workers > 256) {
		err = usage("give a number from 1 to 256", "a team cannot have %d workers", o.Workers)
	}
	return o, err
}

func confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, schema.Printable(question), " [y/N] ")
	reply := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		reply <- line
	}()
	select {
	case line := <-reply:
		return strings.HasPrefix(strings.ToLower(line), "y")
	case <-ctx.Done():
		return false
	}
}

func progress(done, total int64) {
	if total > 0 {
		fmt.Fprintf(os.Stderr, "\r%s %3d%% of %.1f GB ", board.Bar(int(done>>10), int(total>>10), 30), 100*done/total, float64(total)/1e9)
	}
}

func runTeam(c *call) error {
	o, err := c.options()
	o.Goal = strings.TrimSpace(c.rest(0))
	if err != nil {
		return err
	}
	return c.launch(o, c.live())
}

func runFlow(c *call) error {
	o, err := c.options()
	if o.Flow, o.Args = c.Args().First(), map[string]string{}; c.Bool("print") {
		source, err := c.seat.FlowSource(o.Flow)
		return cmp.Or(err, c.verbatim(source))
	}
	for _, arg := range c.Args().Tail() {
		key, value, ok := strings.Cut(arg, "=")
		if o.Args[key] = value; !ok || key == "" {
			return usage(`write it as KEY=VALUE, as in goal="…"`, "%q is not an argument for a flow", arg)
		}
	}
	if err != nil {
		return err
	}
	return c.launch(o, c.live())
}

// launch runs a team, on the live board or with a line for each transition.
func (c *call) launch(o teammate.Options, live bool) error {
	if c.Bool("dry-run") {
		return c.dryRun(o)
	}
	ctx, stop := context.WithCancel(c.ctx)
	defer stop()
	var showing sync.WaitGroup
	screen, closeScreen := context.WithCancel(c.ctx)
	notes := &board.Notes{}
	started := false
	o.Event = func(e schema.Event) {
		if started = started || e.Kind == schema.Start; !live && story.Notable(e) {
			c.printEvent(e)
			_ = c.out.Flush()
		} else if live && e.Kind == schema.Start { // any question has been asked by now
			notes.Divert()
			showing.Go(func() {
				defer stop()
				if err := board.Show(screen, c.seat, notes); err != nil {
					notes.Add(err.Error())
				}
			})
		}
	}
	o.Say, c.seat.Ledger.Warn = notes.Add, func(text string) { notes.Add("baton: warning: " + text) }
	summary, err := c.seat.Run(ctx, o)
	closeScreen()
	showing.Wait()
	notes.Flush()
	if !started {
		return err
	}
	if printErr := c.either(summary, func() { c.printSummary(summary) }); err != nil || printErr != nil {
		return cmp.Or(err, printErr)
	} else if summary.Unfinished > 0 || len(summary.Limits) > 0 {
		return exitCode(exitUnfinished)
	}
	return nil
}

func (c *call) printSummary(s teammate.Summary) {
	if len(s.Landed) > 0 {
		c.say("\nLanded:")
	}
	for _, t := range s.Landed {
		c.say("  %s %-7.7s %s", t.ID, cmp.Or(t.Landing, "-"), schema.Line(t.Title, 100))
	}
	c.printNeeds(s.Needs)
	for _, limit := range s.Limits {
		if !slices.ContainsFunc(s.Needs, func(n teammate.Need) bool { return strings.HasSuffix(n.Why, limit) }) {
			c.say("\nLimit reached: %s", schema.Line(limit, 600))
		}
	}
	if s.Result != "" {
		c.say("\n%s", s.Result)
	}
	c.say("\n%d landed, %d unfinished, %d tokens used.", len(s.Landed), s.Unfinished, s.Tokens)
}

func (c *call) dryRun(o teammate.Options) error {
	out, err := c.seat.DryRun(o)
	if err != nil {
		return err
	}
	return c.either(out, func() {
		c.say("Branch: %s\nTeam:   %s\nOrder:  %s", out.Branch, strings.Join(out.Team, ", "), out.Order)
		for _, command := range out.Commands {
			c.say("  %s", command)
		}
		if o.Goal+o.Flow != "" {
			c.say("More tasks would come from: %s", o.Goal+o.Flow)
		}
		for _, step := range out.Steps {
			when := fmt.Sprint(step.Round, ".")
			if step.Round == 0 {
				when, step.Title = "-.", step.Title+": "+step.Waits
			}
			c.say("%s %s %s (%s; review: %s)", when, step.ID, step.Title, step.Role, strings.Join(step.Review, ", "))
			for _, command := range step.Commands {
				c.say("     $ %s", command)
			}
		}
	})
}

func stop(c *call) error {
	was, err := c.seat.Stop(c.ctx)
	if err != nil {
		return err
	}
	return c.either(map[string]bool{"stopped": was}, func() {
		c.say("%s", map[bool]string{true: "The team has stopped, and its work is kept.", false: "No team is running."}[was])
	})
}

func plan(c *call) error {
	o, err := c.options()
	if o.Goal = strings.TrimSpace(c.rest(0)); err != nil || o.Goal == "" && !c.Bool("yes") {
		return cmp.Or(err, usage(`for example: baton plan "Add CSV export"`, "there is no goal to plan"))
	}
	p := teammate.Plan{Kind: "work"}
	if o.Goal != "" {
		if p, err = c.seat.Plan(c.ctx, o, c.Bool("flow")); err != nil {
			return err
		}
	}
	next := "The plan is held. Edit " + c.seat.Ledger.Name + ", then: baton plan --yes && baton run"
	if c.Bool("yes") && p.Kind == "work" {
		if p.Tasks, err = c.seat.ReleasePlan(c.ctx, p.Tasks...); err != nil {
			return err
		}
		next = fmt.Sprintf("%d tasks are released. Next: baton run", len(p.Tasks))
	}
	b, err := c.seat.Ledger.Board()
	if err != nil {
		return err
	}
	err = c.either(p, func() {
		switch p.Kind {
		case "flow":
			c.say("Wrote %s. It acts with your authority, so read it first. Then: baton flow %s", p.Path, p.Text)
		case "work":
			for _, id := range p.Tasks {
				c.describe(b, c.detail(b, b.Task(id)))
			}
			c.say("%s", strings.TrimSpace(p.Text+"\n"+next))
		default:
			c.say("%s", map[string]string{"question": "The lead asks: "}[p.Kind]+p.Text)
		}
	})
	if p.Kind == "question" && err == nil {
		return exitCode(exitUnfinished)
	}
	return err
}

// work is a teammate's process. Its launcher holds the other end of its input.
func work(c *call) error {
	ctx, stop := context.WithCancel(c.ctx)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	c.seat.Ledger.Strict = false
	return teammate.Work(ctx, c.seat, mcpserver.Serve)
}

func serveMCP(c *call) error {
	if socket := c.String("relay"); socket != "" {
		conn, err := net.Dial("unix", socket)
		if err != nil {
			return err
		}
		go func() {
			_, _ = io.Copy(conn, os.Stdin)
			_ = conn.Close()
		}()
		if _, err = io.Copy(os.Stdout, conn); errors.Is(err, net.ErrClosed) {
			return nil
		}
		return err
	}
	if err := c.open(c.String("file")); err != nil {
		return err
	}
	leave, err := c.seat.Join()
	if err != nil {
		return err
	}
	defer leave()
	return mcpserver.Serve(c.ctx, c.seat, struct {
		io.ReadCloser
		io.Writer
	}{os.Stdin, os.Stdout})
}

func runDemo(c *call) error {
	o, err := c.options()
	if err != nil {
		return err
	}
	d, err := demo.Prepare(c.ctx, c.Bool("scripted"), o.Model != "")
	if err != nil {
		return err
	}
	defer d.Close()
	o.Say(d.Introduction())
	if err := c.open(d.Ledger()); err != nil {
		return err
	}
	err = c.launch(o, false)
	if _, unfinished := errors.AsType[exitCode](err); err != nil && !unfinished || c.ctx.Err() != nil || c.Bool("json") {
		return err
	}
	subject := d.Subject()
	c.say("\n$ baton why %s", subject)
	s, whyErr := story.Why(c.seat.Ledger, subject)
	if whyErr == nil {
		c.say("%s\n\nLook around: cd %s && baton log", s.Text(), d.Dir)
	}
	return cmp.Or(whyErr, err)
}
