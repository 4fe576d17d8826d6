package story

import (
	"fmt"
	"strings"

	"baton/schema"
)

func (s *Story) heading() string {
	return fmt.Sprintf("%s %s (%s, in %s)", s.Task, schema.Line(s.Title, 200), s.State, s.Ledger)
}

// Text returns the story for a terminal.
func (s *Story) Text() string {
	var out strings.Builder
	fmt.Fprintln(&out, s.Subject)
	if s.Task != "" {
		fmt.Fprintln(&out, s.heading())
	}
	day := ""
	for _, step := range s.Steps {
		if d := step.Time.Local().Format("Mon 2 Jan 2006"); d != day {
			day = d
			fmt.Fprintln(&out, "\n"+day)
		}
		line, details := step.What, step.Details
		if len(details) == 1 && len(line)+len(details[0]) < 84 {
			line, details = line+": "+details[0], nil
		}
		fmt.Fprintf(&out, "  %s e%-4d %s\n", step.Time.Local().Format("15:04"), step.Seq, schema.Line(line, 200))
		for _, detail := range details {
			fmt.Fprintf(&out, "%16s%s\n", "", schema.Line(detail, 300))
		}
	}
	s.lists(func(title string, items []string) {
		fmt.Fprintf(&out, "\n%s:\n", title)
		for _, item := range items {
			fmt.Fprintf(&out, "  - %s\n", schema.Line(item, 300))
		}
	})
	return schema.Printable(strings.TrimSpace(out.String()))
}

func (s *Story) lists(write func(title string, items []string)) {
	if len(s.Weak) > 0 {
		write("Weak", s.Weak)
	}
	if s.Impact != nil && len(s.Impact) == 0 {
		write("Built on it", []string{"nothing"})
	} else if s.Impact != nil {
		write("Built on it", s.Impact)
	}
}

// Markdown returns the story for a post-mortem.
func (s *Story) Markdown() string {
	escape := func(text string) string {
		var out strings.Builder
		for _, r := range schema.Line(text, 600) {
			if strings.ContainsRune("\\`*_[]<>|&#~$", r) {
				out.WriteByte('\\')
			}
			out.WriteRune(r)
		}
		return out.String()
	}
	var out strings.Builder
	if s.Task == "" {
		return "Subject: " + escape(s.Subject)
	}
	fmt.Fprintf(&out, "## %s\n\n", escape(s.heading()))
	if s.Subject != "" {
		fmt.Fprintf(&out, "Subject: %s\n\n", escape(s.Subject))
	}
	out.WriteString("| Time (UTC) | Event | What happened | Details |\n|---|---|---|---|\n")
	for _, step := range s.Steps {
		fmt.Fprintf(&out, "| %s | e%d | %s | %s |\n", step.Time.Format("2006-01-02 15:04"), step.Seq, escape(step.What), escape(strings.Join(step.Details, "; ")))
	}
	s.lists(func(title string, items []string) {
		fmt.Fprintf(&out, "\n**%s**\n\n", title)
		for _, item := range items {
			fmt.Fprintf(&out, "- %s\n", escape(item))
		}
	})
	return strings.TrimSpace(out.String())
}

// Mermaid returns the story as a graph of causes.
func (s *Story) Mermaid() string {
	label := func(text string) string {
		var out strings.Builder
		for _, r := range schema.Line(text, 120) {
			if strings.ContainsRune("\"#<>&`%\\$", r) {
				fmt.Fprintf(&out, "#%d;", r)
			} else {
				out.WriteRune(r)
			}
		}
		return `["` + out.String() + `"]`
	}
	out := "flowchart TD"
	if s.Task == "" {
		return out + "\n  none" + label(s.Subject)
	}
	for _, step := range s.Steps {
		out += fmt.Sprintf("\n  e%d%s", step.Seq, label(strings.TrimSuffix(step.What+": "+strings.Join(step.Details, "; "), ": ")))
		for _, cause := range step.Causes {
			out += fmt.Sprintf("\n  e%d --> e%d", cause, step.Seq)
		}
	}
	return out
}
