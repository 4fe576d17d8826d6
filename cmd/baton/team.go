package main

// This file holds the commands that start and stop a team.

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"baton/cmd/baton/internal/board"
	"baton/cmd/baton/internal/demo"
	"baton/cmd/baton/internal/story"
	"baton/schema"
	"baton/teammate/plan/flow"
	"baton/teammate/setup"
	"baton/teammate/supervisor"
)

const maxWorkers = 256

// options returns the options for a run, from the flags.
func (c *call) options() (supervisor.Options, error) {
	workers := c.Int("workers")
	noWorkers := c.IsSet("workers") && workers == 0 && c.String("serve") != ""
	if c.IsSet("workers") && !noWorkers && (workers < 1 || workers > maxWorkers) {
		return supervisor.Options{}, usage(fmt.Sprint("give a number from 1 to ", maxWorkers), "a team cannot have %d workers", workers)
	}
	self, err := os.Executable()
	if err != nil {
		return supervisor.Options{}, fmt.Errorf("finding the baton executable: %w", err)
	}
	o := supervisor.Options{
		Command:  []string{self, "teammate"},
		Model:    c.String("model"),
		Actions:  c.String("actions"),
		Agent:    c.String("agent"),
		Into:     c.String("into"),
		Order:    c.String("order"),
		Workers:  workers,
		Optional: c.Bool("optional"),
		Watch:    c.Bool("watch"),
		Say:      inform,
		Progress: progress,

		Serve:     c.String("serve"),
		NoWorkers: noWorkers,
		Version:   currentVersion(),
	}
	if terminal(os.Stdin) {
		o.Confirm = func(question string) bool { return confirm(c.ctx, question) }
	}
	return o, nil
}

func inform(text string) { fmt.Fprintln(os.Stderr, schema.Printable(text)) }

func confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, schema.Printable(question), " [y/N] ")
	reply := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer means no
		reply <- line
	}()
	select {
	case line := <-reply:
		return strings.HasPrefix(strings.ToLower(line), "y")
	case <-ctx.Done():
		return false
	}
}

// progress shows how many bytes of a model have been pulled.
func progress(done, total int64) {
	if total <= 0 {
		return
	}
	const barWidth = 30
	bar := board.Bar(int(done>>10), int(total>>10), barWidth) // in KiB, to fit any int
	fmt.Fprintf(os.Stderr, "\r%s %3d%% of %.1f GB ", bar, 100*done/total, float64(total)/1e9)
}

func runTeam(c *call) error {
	o, err := c.options()
	if err != nil {
		return err
	}
	o.Only, err = supervisor.NamedTasks(c.ctx, c.service, c.Args().Slice())
	if err != nil {
		return err
	}
	if len(o.Only) == 0 {
		o.Goal = strings.TrimSpace(c.rest(0))
	}
	return c.runOrOutline(o)
}

func runFlow(c *call) error {
	name := c.Args().First()
	if c.Bool("print") {
		script, err := flow.Load(c.service.Ledger.Root, name)
		if err != nil {
			return err
		}
		return c.verbatim(script.Source)
	}
	args, err := flowArgs(c.Args().Tail())
	if err != nil {
		return err
	}
	o, err := c.options()
	if err != nil {
		return err
	}
	o.Flow = name
	o.Args = args
	return c.runOrOutline(o)
}

func flowArgs(words []string) (map[string]string, error) {
	args := map[string]string{}
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		if !ok || key == "" {
			return nil, usage(`write it as KEY=VALUE, as in goal="…"`, "%q is not an argument for a flow", word)
		}
		args[key] = value
	}
	return args, nil
}

// runOrOutline runs a team, or with --dry-run prints what would run.
func (c *call) runOrOutline(o supervisor.Options) error {
	if c.Bool("dry-run") {
		return c.dryRun(o)
	}
	release := c.catchSignals()
	defer release()
	return c.launch(o, c.live())
}

func (c *call) dryRun(o supervisor.Options) error {
	outline, err := setup.DryRun(c.ctx, c.service, c.actor, o)
	if err != nil {
		return err
	}
	return c.print(outline, func() {
		c.printf("Branch: %s", outline.Branch)
		c.printf("Team:   %s", strings.Join(outline.Team, ", "))
		c.printf("Order:  %s", outline.Order)
		for _, command := range outline.Commands {
			c.printf("  %s", command)
		}
		if source := o.Goal + o.Flow; source != "" {
			c.printf("More tasks would come from: %s", source)
		}
		for _, step := range outline.Steps {
			c.printOutlineStep(step)
		}
	})
}

func (c *call) printOutlineStep(step setup.OutlineStep) {
	round := fmt.Sprint(step.Round)
	title := step.Title
	if cannotRun := step.Round == 0; cannotRun {
		round = "-"
		title += ": " + step.Waits
	}
	c.printf("%s. %s %s (%s; review: %s)", round, step.ID, title, step.Role, strings.Join(step.Review, ", "))
	for _, command := range step.Commands {
		c.printf("     $ %s", command)
	}
}

func stop(c *call) error {
	wasRunning, err := supervisor.Stop(c.ctx, c.service, c.actor)
	if err != nil {
		return err
	}
	return c.print(map[string]bool{"stopped": wasRunning}, func() {
		if wasRunning {
			c.printf("The team has stopped, and its work is kept.")
		} else {
			c.printf("No team is running.")
		}
	})
}

func runDemo(c *call) error {
	release := c.catchSignals()
	defer release()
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
	outcome := c.launch(o, false)
	_, unfinished := errors.AsType[exitCode](outcome)
	failed := outcome != nil && !unfinished
	interrupted := c.ctx.Err() != nil
	if failed || interrupted || c.Bool("json") {
		return outcome
	}
	if err := c.tellDemoStory(d); err != nil {
		return err
	}
	return outcome
}

func (c *call) tellDemoStory(d *demo.Demo) error {
	subject := d.Subject()
	c.printf("\n$ baton why %s", subject)
	s, err := story.Why(c.ctx, c.service.Ledger, subject)
	if err != nil {
		return err
	}
	c.printf("%s\n\nLook around: cd %s && baton log", s.Text(), d.Dir)
	return nil
}
