//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// A client is a process that runs one command after another.
type client struct {
	*exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func (p *project) repeater(setup ...string) client {
	cmd := p.command("sh", "-c", strings.Join(append(setup, "exec repeater"), "; "))
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	p.must(cmd.Start())
	p.Cleanup(func() {
		_ = in.Close()
		_ = cmd.Wait()
	})
	return client{cmd, in, bufio.NewReader(out)}
}

// run returns a command's exit code, or -1 if the process has died, and its output.
func (c client) run(args ...string) (code int, output string) {
	fmt.Fprintln(c.in, strings.Join(args, "\t"))
	for {
		line, err := c.out.ReadString('\n')
		if _, scanErr := fmt.Sscanf(line, "exit %d\n", &code); scanErr == nil {
			return code, output
		} else if err != nil {
			return -1, output
		}
		output += line
	}
}

func each(n int, f func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { f(i) })
	}
	all.Wait()
}

func TestSixteenProcessesShareTwoHundredTasks(t *testing.T) {
	n := scaled(200)
	p := newProject(t, bulleted(n, "Task"))
	var winners sync.Map
	each(16, func(i int) {
		for name := fmt.Sprint("w", i); ; {
			out, err := p.command("baton", "claim", "--as", name, "--json").Output()
			var task struct{ ID string }
			if codeOf(err) == exitUnfinished {
				return
			} else if err != nil || json.Unmarshal(out, &task) != nil {
				t.Errorf("%v: %s", err, out)
				return
			} else if other, twice := winners.LoadOrStore(task.ID, name); twice {
				t.Errorf("%s went to %s and to %s", task.ID, other, name)
				return
			}
		}
	})
	claims := p.events("claim")
	p.equal(len(claims), n)
	for _, e := range claims {
		winner, _ := winners.Load(e.Task)
		p.equal(e.Actor, winner)
	}
	p.equal(strings.Count(p.read("tasks.md"), "owner: w"), n)
	p.baton("verify")
}

func TestThirtyTwoProcessesRaceForOneTask(t *testing.T) {
	p := newProject(t, one)
	var clients []client
	for range 32 {
		clients = append(clients, p.repeater())
	}
	var winners []string
	for round := range scaled(200) {
		var mu sync.Mutex
		each(len(clients), func(i int) {
			code, _ := clients[i].run("claim", "T1", "--as", fmt.Sprint("w", i))
			mu.Lock()
			defer mu.Unlock()
			if code == 0 {
				winners = append(winners, fmt.Sprint("w", i))
			} else if code != exitRefused {
				t.Errorf("exit code %d", code)
			}
		})
		p.equal(len(winners), round+1)
		clients[0].run("release", "T1", "--as", winners[round], "--reason", "again")
	}
	for i, e := range p.events("claim") {
		p.equal(e.Actor, winners[i])
	}
}

// Each task is a register that holds its state, owner and authors.
func TestHistoriesAreLinearizable(t *testing.T) {
	type input struct{ verb, task, name string }
	type state struct{ state, owner, authors string }
	register := porcupine.Model{
		Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
			byTask := map[string][]porcupine.Operation{}
			for _, op := range history {
				byTask[op.Input.(input).task] = append(byTask[op.Input.(input).task], op)
			}
			for _, ops := range byTask {
				parts = append(parts, ops)
			}
			return parts
		},
		Init: func() any { return state{state: "pending"} },
		Step: func(was, given, got any) (bool, any) {
			s, in := was.(state), given.(input)
			mine, stranger := s.state == "in_progress" && s.owner == in.name, s.state == "review" && !strings.Contains(s.authors, in.name)
			next, allowed := s, false
			switch in.verb {
			case "show":
				return got == s.state, s
			case "claim":
				if next, allowed = (state{"in_progress", in.name, s.authors}), s.state == "pending" || s.state == "rejected"; !strings.Contains(s.authors, in.name) {
					next.authors += in.name
				}
			case "release":
				next.state, allowed = "pending", mine
			case "submit":
				next.state, allowed = "review", mine
			case "reject":
				next.state, allowed = "rejected", stranger
			}
			if !allowed {
				return got == "refused", s
			}
			return got == "ok", next
		},
	}
	p := newProject(t, bulleted(3, "Task"))
	var mu sync.Mutex
	var history []porcupine.Operation
	began, moved := time.Now(), 0
	each(6, func(i int) {
		r, c := rand.New(rand.NewPCG(1, uint64(i))), p.repeater()
		for n := range scaled(200) + 30 {
			in := input{[]string{"show", "claim", "release", "submit", "reject"}[r.IntN(5)], fmt.Sprint("T", 1+r.IntN(3)), string(rune('a' + i))}
			if in.verb == "reject" {
				in.name = "z"
			}
			flags := map[string][]string{"release": {"--reason", "r"}, "submit": {"--summary", fmt.Sprint(i, n)}, "reject": {"--issue", "i"}}[in.verb]
			call := time.Since(began)
			code, out := c.run(append([]string{in.verb, in.task, "--as", in.name, "--json"}, flags...)...)
			op := porcupine.Operation{ClientId: i, Input: in, Call: int64(call), Return: int64(time.Since(began)), Output: map[int]string{0: "ok", exitRefused: "refused"}[code]}
			mu.Lock()
			if shown := (struct{ State string }{}); in.verb == "show" && json.Unmarshal([]byte(out), &shown) == nil {
				op.Output = shown.State
			} else if code == 0 {
				moved++
			}
			history = append(history, op)
			mu.Unlock()
		}
	})
	if !porcupine.CheckOperations(register, history) || moved < 10 {
		t.Fatalf("a history of %d operations, %d of them moves, is not linearizable", len(history), moved)
	}
}

func TestTwentyWritersAndAStaleEditor(t *testing.T) {
	p := newProject(t, "# Plan\n\n"+one)
	p.baton("claim", "--as", "ada")
	stale := p.read("tasks.md")
	each(21, func(i int) {
		for n := range 3 {
			if i > 0 {
				p.baton("add", fmt.Sprintf("Added %d.%d.", i, n), "--as", "ben")
				continue
			}
			stale = strings.Replace(stale, "thing\n", fmt.Sprintf("thing\n  - note: typed %d.\n", n), 1)
			p.write([]string{"tasks.md", "saved", "tasks.md"}[n], stale)
			p.sh("sleep 0.1; ! test -f saved || mv saved tasks.md")
		}
	})
	p.baton("send", "ada", "any write")
	for i := range 60 {
		p.equal(strings.Count(p.read("tasks.md"), fmt.Sprintf("Added %d.%d.", 1+i/3, i%3)), 1)
	}
	p.equal(p.task("T1").Notes, "[typed 2. typed 1. typed 0.]")
	p.equal(p.task("T1").Owner, "ada")
}
