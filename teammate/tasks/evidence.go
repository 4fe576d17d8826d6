package tasks

// This file writes what a reviewer is told about a submission.

import (
	"context"
	"fmt"
	"strings"

	"baton/schema"
	"baton/teammate/prose"
)

// outputEach is how many bytes a reviewer gets from the end of each check's output.
const outputEach = 1200

// reviewBrief is what a reviewer gets besides the task: never the author's
// transcript, nor another reviewer's verdict. A bare one leaves it to the
// caller to show the change.
func (d *Desk) reviewBrief(ctx context.Context, t *schema.Task, bare bool) string {
	var doc prose.Document
	if schema.Find(t.Artifacts, schema.Diff).Hash != "" && !bare {
		doc.Section("What the author says", prose.Clip(d.site.Report(t), 2000))
	}
	doc.Section("Look closely", prose.Bullets(t.Flags))
	if t.Grading == nil {
		doc.Section("The checks, as baton ran them", prose.Tail(d.site.Object(t.Artifacts, schema.Output), 2000))
	} else {
		doc.Section("Its grade", strings.Join(t.Grading.Explain(), "\n"))
		doc.Section("The checks, as baton ran them", d.trials(t.Grading))
	}
	page, err := d.page(ctx, t, 1)
	if err != nil {
		page = err.Error()
	}
	if !bare {
		doc.Section("The change to review", page)
	}
	return schema.MaskKnown(doc.String())
}

// trials shows each check with its command, its verdict and its own output, and how it fails without the change.
func (d *Desk) trials(g *schema.Grading) string {
	var text strings.Builder
	for _, trial := range g.Trials {
		text.WriteString(d.output(trial.Check, trial.Change))
		if trial.NewTests.Verdict == schema.Red {
			text.WriteString("Without the change's code:\n" + d.output(trial.Check, trial.NewTests))
		}
		if trial.OldTests.Verdict == schema.Red {
			text.WriteString("With the old tests and harness:\n" + d.output(trial.Check, trial.OldTests))
		}
	}
	return text.String()
}

func (d *Desk) output(check string, run schema.Run) string {
	data, _ := d.site.Ledger.Object(run.Output) // verify tells of one that is missing
	heading := "$ " + check + "\n"
	return fmt.Sprintf("%s%s\n", heading, prose.Tail(strings.TrimPrefix(string(data), heading), outputEach))
}
