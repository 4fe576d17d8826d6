package board

// This file takes what the person types on the last line.

import (
	tea "charm.land/bubbletea/v2"

	"baton/schema"
)

const longestPaste = 4000

// A form asks some questions, and then acts on the answers.
type form struct {
	questions, answers []string
	input              []rune
	act                func(answers []string) (told string, _ error)
}

// An outcome says how a form's act ended.
type outcome string

func (m *model) ask(questions []string, act func(answers []string) error) {
	m.askAndTell(questions, func(answers []string) (string, error) { return "Done.", act(answers) })
}

func (m *model) askAndTell(questions []string, act func(answers []string) (told string, _ error)) {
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

// enter takes the input as an answer. After the last, it returns the form's
// act, to run beside the board: a landing may take a while.
func (m *model) enter() tea.Cmd {
	f := m.form
	f.answers = append(f.answers, string(f.input))
	f.input = nil
	if len(f.answers) < len(f.questions) {
		return nil
	}
	m.form = nil
	m.page = nil
	m.said = "…"
	return f.finish
}

func (f *form) finish() tea.Msg {
	told, err := f.act(f.answers)
	if err != nil {
		return outcome(err.Error())
	}
	return outcome(told)
}

func (f *form) paste(text string) {
	f.input = append(f.input, []rune(schema.Line(text, longestPaste))...)
}

// prompt returns the question in hand, what has been typed, and a cursor.
func (f *form) prompt() string {
	question := f.questions[len(f.answers)]
	return clean(question) + ": " + schema.Printable(string(f.input)) + "▏"
}
