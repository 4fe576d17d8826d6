package main

// This file is the model's part: an author and a reviewer.

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"baton/teammate/model/scripted"
)

// maxSubmits allows for a first submit that is refused only to ask for something, or to warn.
const maxSubmits = 2

// How a tool's result tells a model what happened.
const (
	errorPrefix   = "Error: "
	successSuffix = "[exit status 0]"
	badMessage    = "the commit-msg hook failed"
)

var pageFooter = regexp.MustCompile(`\[page (\d+) of (\d+) of the change[^\]\n]*\]$`)

// A model plays the author and the reviewer of one commit at a time.
type model struct {
	mu       sync.Mutex
	commit   commit
	calls    []scripted.Reply // that make the commit
	made     int              // calls in this conversation; a request cannot tell, since a long one is compacted
	reworded bool             // the commit-msg hook has refused the real subject
}

// assign sets the commit that the author makes from now on.
func (m *model) assign(c commit, calls []scripted.Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.commit = c
	m.reworded = false
	m.calls = calls
	m.made = 0
}

func (m *model) reply(r scripted.Request) scripted.Reply {
	switch {
	case offers(r, "approve"):
		return review(r)
	case offers(r, "submit"):
		return m.author(r)
	}
	return scripted.Reply{Text: "noted"}
}

func offers(r scripted.Request, name string) bool {
	for _, tool := range r.Tools {
		if tool.Function.Name == name {
			return true
		}
	}
	return false
}

// author makes its calls and submits. It blocks the task if a call fails, or if every submit is refused.
func (m *model) author(r scripted.Request) scripted.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Turn() == 0 {
		m.made = 0
	}
	next := m.made
	m.made++
	switch {
	case next > 0 && next <= len(m.calls) && failed(m.calls[next-1], r.Last()):
		return block(m.calls[next-1].Tool+" failed", r)
	case next < len(m.calls):
		return m.calls[next]
	case !m.reworded && strings.Contains(r.Last(), badMessage):
		m.reworded = true
		m.made = len(m.calls) + 1 // this is its first submit again
		return m.submit()
	case next < len(m.calls)+maxSubmits:
		return m.submit()
	}
	return block("submit was refused twice", r)
}

// submit hands the work in under the real subject, unless the project's hook has refused that.
// A commit that was made on the project's website has never met the hook.
func (m *model) submit() scripted.Reply {
	subject := title(m.commit)
	if m.reworded {
		subject = "chore: make a change again"
	}
	return scripted.Call("submit", "summary", subject+"\n\nMade the change of commit "+m.commit.hash+".")
}

func failed(call scripted.Reply, result string) bool {
	if call.Tool == "run" {
		return !strings.HasSuffix(result, successSuffix)
	}
	return strings.HasPrefix(result, errorPrefix)
}

// block stops the task, with the result of the last call as the reason.
func block(what string, r scripted.Request) scripted.Reply {
	return scripted.Call("block", "reason", what+": "+strings.TrimPrefix(r.Last(), errorPrefix))
}

// review reads each page of the change, and approves. A change of one page comes whole, with no read_diff.
func review(r scripted.Request) scripted.Reply {
	approve := scripted.Call("approve", "evidence", []string{"Every page of the change was read, by a script."})
	if r.Turn() == 0 && offers(r, "read_diff") {
		return scripted.Call("read_diff", "page", 1)
	}
	if r.Turn() == 0 {
		return approve
	}
	footer := pageFooter.FindStringSubmatch(r.Last())
	if footer == nil {
		return block("the review could not go on", r)
	}
	if footer[1] == footer[2] {
		return approve
	}
	page, _ := strconv.Atoi(footer[1]) // the pattern takes only digits
	return scripted.Call("read_diff", "page", page+1)
}
