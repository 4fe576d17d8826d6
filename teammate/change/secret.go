package change

// This file finds the secrets that a change adds, and the masks that stand for them.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
	"baton/teammate/secret"
)

const maxLeaks = 10 // the most lines that one hold names

// SecretHolds returns a hold if the change adds a secret or a token, and another if it adds the text that masks one.
// Text that the task's base already has does not count. No hold quotes the value.
func (c Change) SecretHolds(ctx context.Context, l *ledger.Ledger, t *schema.Task) (holds []schema.Hold, _ error) {
	patch, err := c.AsText(ctx, l.Repo)
	if err != nil {
		return nil, fmt.Errorf("searching the change for secrets: %w", err)
	}
	tracked := memoize(func(text string) bool {
		return secret.Tracked(ctx, l.Repo, t.Base, text, l.Name)
	})
	secrets := schema.Hold{Cause: schema.HoldSecret}
	masks := schema.Hold{Cause: schema.HoldMask}
	for _, file := range addedText(patch) {
		for _, m := range slices.Concat(schema.FindKnown(file.text), schema.FindTokens(file.text)) {
			if len(secrets.Lines) < maxLeaks && !tracked(file.text[m.Start:m.End]) {
				file.note(&secrets, m.Start, describeSecret(m))
			}
		}
		if at := strings.Index(file.text, schema.Masked); at >= 0 && !tracked(schema.Masked) {
			file.note(&masks, at, "holds "+schema.Masked)
		}
	}
	return slices.DeleteFunc([]schema.Hold{secrets, masks}, func(h schema.Hold) bool { return h.Lines == nil }), ctx.Err() // if interrupted, tracked text looks new
}

func describeSecret(m schema.SecretMatch) string {
	if m.Source == "" {
		return "holds what looks like a key or a token"
	}
	return "holds a secret from `" + m.Source + "`"
}

// An addition is the lines that a patch adds to one file, joined so that a key of several lines can be found.
type addition struct {
	path, text string
	numbers    []int // of each line, in the new file
}

func addedText(patch string) (files []addition) {
	var texts [][]string
	for line := range Lines(patch, Added) {
		if len(files) == 0 || files[len(files)-1].path != line.Path {
			files = append(files, addition{path: line.Path})
			texts = append(texts, nil)
		}
		last := len(files) - 1
		files[last].numbers = append(files[last].numbers, line.Number)
		texts[last] = append(texts[last], strings.ReplaceAll(line.Text, "\x00", "")) // UTF-16 has one after each ASCII character
	}
	for i := range files {
		files[i].text = strings.Join(texts[i], "\n")
	}
	return files
}

// note adds the line at an offset to a hold, unless the hold has that line.
func (a addition) note(hold *schema.Hold, offset int, what string) {
	path := schema.Mask(a.path)
	place := fmt.Sprintf("`%s:%d` ", schema.Line(path, 200), a.numbers[strings.Count(a.text[:offset], "\n")])
	if slices.ContainsFunc(hold.Lines, func(line string) bool { return strings.HasPrefix(line, place) }) {
		return
	}
	hold.Lines = append(hold.Lines, place+what)
	if !slices.Contains(hold.Paths, path) {
		hold.Paths = append(hold.Paths, path)
	}
}
