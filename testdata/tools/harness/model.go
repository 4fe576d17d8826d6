//go:build unix

package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"baton/teammate/model/scripted"
)

// A requestLog holds the requests that the scripted model has received.
type requestLog struct {
	mu       sync.Mutex
	requests []scripted.Request
}

// ForgetRequests empties the log of requests, which a long run would otherwise fill.
func (p *Project) ForgetRequests() {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	p.log.requests = nil
}

// Submit is the reply that submits the work.
var Submit = scripted.Call("submit", "summary", "Done.")

// Recording returns a script that also keeps each request, for Asked.
func (p *Project) Recording(script func(scripted.Request) scripted.Reply) func(scripted.Request) scripted.Reply {
	return func(r scripted.Request) scripted.Reply {
		p.log.mu.Lock()
		p.log.requests = append(p.log.requests, r)
		p.log.mu.Unlock()
		return script(r)
	}
}

// ServeModel starts a scripted model, which also keeps every request.
func (p *Project) ServeModel(script func(scripted.Request) scripted.Reply) *scripted.Server {
	server, err := scripted.Serve(p.Recording(script))
	p.Must(err)
	p.Cleanup(func() { _ = server.Close() })
	return server
}

// Script scripts the authors. Reviewers approve, and mail is noted.
func (p *Project) Script(author func(scripted.Request) scripted.Reply) {
	p.ScriptAll(func(r scripted.Request) scripted.Reply {
		if r.Reviewing() {
			return Approval(r)
		} else if r.Task() == "" {
			return scripted.Reply{Text: "noted"}
		}
		return author(r)
	})
}

// ScriptAll scripts the model for every member.
func (p *Project) ScriptAll(script func(scripted.Request) scripted.Reply) {
	p.Env = append(p.Env, "OLLAMA_HOST="+p.ServeModel(script).URL)
}

// Asked returns the requests that hold all of the parts.
func (p *Project) Asked(parts ...string) []scripted.Request {
	p.log.mu.Lock()
	defer p.log.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.log.requests), func(r scripted.Request) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(r.Text(), part) })
	})
}

// WriteFile returns the reply that writes a file.
func WriteFile(path, content string) scripted.Reply {
	return scripted.Call("write_file", "path", path, "content", content)
}

// Shell returns the reply that runs a command.
func Shell(command string) scripted.Reply { return scripted.Call("run", "command", command) }

var pageMark = regexp.MustCompile(`\[page (\d+) of (\d+) of the change`)

// Approval approves a change, after reading each of its pages.
func Approval(r scripted.Request) scripted.Reply {
	var n int
	_, unread, _ := strings.Cut(r.Last(), "these are unread: page ")
	if _, err := fmt.Sscanf(unread, "%d", &n); err == nil {
		return scripted.Call("read_diff", "page", n)
	}
	if page := pageMark.FindStringSubmatch(r.Last()); r.Turn() > 0 && page != nil && page[1] != page[2] {
		_, _ = fmt.Sscan(page[1], &n)
		return scripted.Call("read_diff", "page", n+1)
	}
	_, count, _ := strings.Cut(r.Text(), "approve, giving ")
	_, _ = fmt.Sscan(count, &n)
	return scripted.Call("approve", "evidence", slices.Repeat([]string{"the change shows it"}, n))
}

// Diligent writes a file named after its task, and submits it.
func Diligent(r scripted.Request) scripted.Reply {
	return r.Steps(WriteFile(r.Task()+".txt", r.Title()+"\n"), Submit)
}
