package story

// This file finds, in a task's transcripts, the call that wrote a line.

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"baton/ledger"
	"baton/schema"
)

// A lineWrite is the turn that wrote a line, or 0, and the call that it used.
type lineWrite struct {
	turn int
	how  string
}

// findLineWrite finds the turn that wrote a line. Without a transcript,
// it takes the last turn that wrote to the file.
func findLineWrite(l *ledger.Ledger, events []schema.Event, line origin) lineWrite {
	if line.text == "" {
		return lineWrite{}
	}
	var found lineWrite
	for _, e := range events {
		if e.Kind != schema.Turn {
			continue
		}
		hash := schema.Find(e.Artifacts, schema.Transcript).Hash
		transcript, err := l.Object(hash)
		if err != nil && wroteTo(e, line.path) {
			found = lineWrite{turn: e.Seq, how: e.Text + " (its last write to that file; the transcript is not here)"}
		}
		for _, call := range callsIn(transcript, line.path) {
			writes := call.writes(line.text)
			switch {
			case writes && (found.turn == 0 || call.introduces(line.text)):
				found = lineWrite{turn: e.Seq, how: fmt.Sprintf("%s %s; transcript: baton show %.10s", call.Name, line.path, hash)}
			case !writes && call.overwrites(line.text): // it was taken out again
				found = lineWrite{}
			}
		}
	}
	return found
}

// wroteTo reports whether a turn wrote to a file, judging by the turn's text.
// The text lists the calls as "TOOL PATH", and is all that a clone receives.
func wroteTo(turn schema.Event, path string) bool {
	return strings.Contains(turn.Text, "_file "+path) && !strings.HasPrefix(turn.Text, "read_file")
}

// A toolCall is a model's or an agent's, as a transcript has it.
type toolCall struct {
	Name      string
	Arguments map[string]any
}

// writtenArguments are those in which baton's tools, and agents', take what they write.
var writtenArguments = []string{"content", "new", "newString", "new_string", "command"}

// callsIn lists the calls in a transcript that mention a path.
func callsIn(transcript []byte, path string) []toolCall {
	var calls []toolCall
	for entry := range strings.Lines(string(transcript)) {
		var message struct{ Calls []toolCall }
		_ = json.Unmarshal([]byte(entry), &message) // what cannot be read has no calls
		for _, call := range message.Calls {
			if strings.Contains(fmt.Sprint(call.Arguments), path) {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

func (c toolCall) argument(name string) string {
	text, _ := c.Arguments[name].(string)
	return text
}

// writes reports whether the call writes the line, or edits a part of it in.
func (c toolCall) writes(line string) bool {
	whole := slices.ContainsFunc(writtenArguments, func(name string) bool { return strings.Contains(c.argument(name), line) })
	part := strings.TrimSpace(c.argument("new"))
	return whole || part != "" && strings.Contains(line, part)
}

// introduces reports whether the call is an edit of text that did not have the line.
func (c toolCall) introduces(line string) bool {
	return c.argument("new") != "" && !strings.Contains(c.argument("old"), line)
}

// overwrites reports whether the call replaces the line, or the whole of its file.
func (c toolCall) overwrites(line string) bool {
	return c.Name == "write_file" || strings.Contains(c.argument("old"), line)
}
