package board

// This file reads what the user types on the last line.

import (
	tea "charm.land/bubbletea/v2"

	"baton/schema"
)

const (
	longestPaste = 4000
	done         = "Done." // the result of an action that has nothing more to report
)

// A form asks some questions, and then acts on the answers.
type form struct {
	questions, answers []string
	input              []rune
	act                func(answers []string) (result string, _ error)
}

// An outcome is the message with which a form's action ended.
type outcome string

func (m *model) ask(questions []string, act func(answers []string) (result string, _ error)) {
	m.form = &form{questions: questions, act: act}
}

func (m *model) fill(key tea.KeyPressMsg) tea.Cmd {
	f := m.form
	switch key.String() {
	case "esc":
		m.form = nil
	case "backspace":
		f.input = f.input[:max(0, len(f.input)-1)]
	case "enter":
		return m.enter()
	default:
		f.input = append(f.input, []rune(key.Text)...)
	}
	return nil
}

// enter takes the input as an answer. After the last answer, it returns the form's
// action, to run in the background: a landing may take a while.
func (m *model) enter() tea.Cmd {
	f := m.form
	f.answers = append(f.answers, string(f.input))
	f.input = nil
	if len(f.answers) < len(f.questions) {
		return nil
	}
	m.form = nil
	m.page = nil
	m.message = "…"
	return f.finish
}

func (f *form) finish() tea.Msg {
	result, err := f.act(f.answers)
	if err != nil {
		return outcome(err.Error())
	}
	return outcome(result)
}

func (f *form) paste(text string) {
	f.input = append(f.input, []rune(schema.Line(text, longestPaste))...)
}

// prompt returns the current question, what has been typed, and a cursor.
func (f *form) prompt() string {
	question := f.questions[len(f.answers)]
	return clean(question) + ": " + schema.Printable(string(f.input)) + "▏"
}
