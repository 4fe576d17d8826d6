package tool

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"baton/teammate/prose"
)

type runInput struct {
	Command string `json:"command" about:""`
	Stop    bool   `json:"stop,omitempty" about:""` // first ends what earlier commands left running
}

func (k *Toolset) runCommand(ctx context.Context, in runInput) (Result, error) {
	if err := k.job.Attempt.MayRun(ctx, in.Command); err != nil {
		return Result{}, err
	}
	if k.copiesMask(ctx, "", in.Command) {
		return Result{}, refuseMask("nothing was run")
	}
	if in.Stop {
		k.endBackground()
	}
	shell := k.job.Shell()
	result, end, err := shell.RunLasting(ctx, k.job.Dir, in.Command)
	if err != nil {
		return Result{}, err
	}
	k.background = append(k.background, end)
	parts := []string{strings.Trim(clipMiddle(result.Output, k.page()/2), "\n")}
	if err := k.logDenials(ctx, result.Denials); err != nil {
		return Result{}, err
	}
	switch {
	case result.TimedOut:
		parts = append(parts, "[to leave a server running, end its command with &]")
	case inBackground(in.Command):
		k.serving = true
		parts = append(parts, "[what this left running lives until you submit, or call run with stop true]")
	case result.Fault != "":
		parts = append(parts, shell.Explain(result))
	}
	text := strings.TrimRight(strings.Join(parts, "\n"), "\n")
	return Result{Text: fmt.Sprintf("%s\n[%s]", text, cmp.Or(result.Fault, "exit status 0")), Unexpected: result.Fault != ""}, nil
}

// logDenials logs each of the sandbox's denials once, for the user.
func (k *Toolset) logDenials(ctx context.Context, denials []string) error {
	for _, denial := range denials {
		if slices.Contains(k.denials, denial) {
			continue
		}
		k.denials = append(k.denials, denial)
		if err := k.job.Attempt.Log(ctx, denial); err != nil {
			return err
		}
	}
	return nil
}

// inBackground reports whether a command looks as if it leaves something running. That decides only what the model is told.
func inBackground(command string) bool {
	return regexp.MustCompile(`[^&>|]&(\s|\)|$)`).MatchString(command)
}

// clipMiddle keeps the start of a long output, and more of its end, where a failure is summed up.
func clipMiddle(output string, size int) string {
	if len(output) <= size {
		return output
	}
	head := output[:boundary(output, size/3)]
	tail := prose.Tail(output, size-len(head))
	return fmt.Sprintf("%s\n[… %d bytes left out; to see them, send the output to a file]\n%s", head, len(output)-size, tail)
}

// endBackground ends all that commands have left running.
func (k *Toolset) endBackground() {
	for _, end := range k.background {
		end()
	}
	k.background = nil
	k.serving = false
}
