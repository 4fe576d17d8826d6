package watch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"baton/schema"
)

// Kind is the kind of a line.
type Kind string

// The kinds of line.
const (
	Said     Kind = "said"     // a model's or an agent's words
	Call     Kind = "call"     // a tool call
	Result   Kind = "result"   // a tool's result, shortened
	Checking Kind = "checking" // a check that has begun
	Event    Kind = "event"    // anything else that the journal has
)

// Line is one step of a conversation.
type Line struct {
	Time   time.Time `json:"time"`
	Member string    `json:"member"`
	Task   string    `json:"task"`
	Kind   Kind      `json:"kind"`
	Text   string    `json:"text"`
}

const (
	maxSaidLines = 12  // lines
	lineWidth    = 160 // characters, of a call or a result
)

// A message is a line of a transcript.
type message struct {
	Role, Content string
	Calls         []struct {
		Name      string
		Arguments json.RawMessage
	}
}

// transcriptLines returns the lines of a turn's transcript. The prompts are left out, since the events show them.
func transcriptLines(turn Line, transcript string) (lines []Line) {
	add := func(kind Kind, text string) {
		turn.Kind = kind
		turn.Text = text
		lines = append(lines, turn)
	}
	for entry := range strings.Lines(transcript) {
		var m message
		_ = json.Unmarshal([]byte(entry), &m) // an unreadable entry has no role, and is skipped
		words := strings.TrimSpace(m.Content)
		switch {
		case m.Role == "tool":
			add(Result, summarize(words))
		case m.Role == "assistant" && words != "":
			add(Said, words)
		}
		for _, call := range m.Calls {
			add(Call, schema.Line(call.Name+" "+mainArgument(call.Arguments), lineWidth))
		}
	}
	return lines
}

// mainArguments lists the arguments that say most about a call, the best first.
var mainArguments = strings.Fields("command pattern query url path filePath file_path title summary reason text note evidence issues name page")

func mainArgument(arguments json.RawMessage) string {
	var args map[string]any
	_ = json.Unmarshal(arguments, &args) // arguments that are not an object show nothing
	for _, name := range mainArguments {
		if list, ok := args[name].([]any); ok {
			return strings.Trim(fmt.Sprint(list), "[]")
		}
		if args[name] != nil {
			return fmt.Sprint(args[name])
		}
	}
	return ""
}

// summarize returns a result's first line, how many follow, and baton's closing note, such as an exit status.
func summarize(result string) string {
	lines := strings.Split(result, "\n")
	ending := ""
	if last := lines[len(lines)-1]; len(lines) > 1 && strings.HasPrefix(last, "[") && strings.HasSuffix(last, "]") {
		ending = " " + schema.Line(last, lineWidth/2)
		lines = lines[:len(lines)-1]
	}
	text := cmp.Or(schema.Line(lines[0], lineWidth-len(ending)/2), "(nothing)")
	if more := len(lines) - 1; more > 0 {
		text += " " + leftOut(more)
	}
	return text + ending
}

// leftOut counts the lines that are not shown.
func leftOut(n int) string {
	if n == 1 {
		return "(+1 line)"
	}
	return fmt.Sprintf("(+%d lines)", n)
}

// String returns the line for a terminal. It has no control characters, and a model's text cannot look like baton's own output.
func (l Line) String() string {
	const margin = "          " // under the time
	when := l.Time.Local().Format(time.TimeOnly)
	who := schema.Line(l.Member, 40)
	switch l.Kind {
	case Said:
		lines := strings.Split(schema.Printable(l.Text), "\n")
		if more := len(lines) - maxSaidLines; more > 0 {
			lines = append(lines[:maxSaidLines], leftOut(more))
		}
		return fmt.Sprintf("%s  %s │ %s", when, who, strings.Join(lines, "\n"+margin+strings.Repeat(" ", len(who))+" │ "))
	case Call:
		return fmt.Sprintf("%s  %s → %s", when, who, l.Text)
	case Result:
		return fmt.Sprintf("%s%s ← %s", margin, who, l.Text)
	case Checking:
		return fmt.Sprintf("%s  checking %s: %s …", when, cmp.Or(schema.Line(l.Task, 40), "the branch"), schema.Line(l.Text, lineWidth))
	}
	return when + "  " + l.Text
}
