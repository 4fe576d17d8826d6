//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"baton/schema"
)

// A client is a process that runs one command after another.
type client struct {
	*exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func (p *project) repeater(setup ...string) client {
	cmd := p.Command("sh", "-c", strings.Join(append(setup, "exec repeater"), "; "))
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	p.Must(cmd.Start())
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
		}
		if err != nil {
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
	p := parallel(t, bulleted(n, "Task"))
	var winners sync.Map
	each(16, func(i int) {
		name := fmt.Sprint("w", i)
		for {
			out, err := p.Command("baton", "claim", "--as", name, "--json").Output()
			if codeOf(err) == exitUnfinished {
				return
			}
			var task struct{ ID string }
			if err != nil || json.Unmarshal(out, &task) != nil {
				t.Errorf("%v: %s", err, out)
				return
			}
			if other, twice := winners.LoadOrStore(task.ID, name); twice {
				t.Errorf("%s went to %s and to %s", task.ID, other, name)
				return
			}
		}
	})
	claims := p.Events("claim")
	p.Equal(len(claims), n)
	for _, e := range claims {
		winner, _ := winners.Load(e.Task)
		p.Equal(e.Actor, winner)
	}
	p.Equal(strings.Count(p.Read("tasks.md"), "owner: w"), n)
	p.Baton("verify")
}

func TestThirtyTwoProcessesRaceForOneTask(t *testing.T) {
	p := parallel(t, one)
	var clients []client
	for range 32 {
		clients = append(clients, p.repeater())
	}
	var winners []string
	for round := range repeats(30, 200) {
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
		p.Equal(len(winners), round+1)
		clients[0].run("release", "T1", "--as", winners[round], "--reason", "again")
	}
	for i, e := range p.Events("claim") {
		p.Equal(e.Actor, winners[i])
	}
}

// A taskOp is a command that somebody gives about a task.
type taskOp struct{ verb, task, name string }

// What a taskOp gives, unless it shows a state.
const (
	opDone    = "ok"
	opRefused = "refused"
)

// run gives the command, and returns what came of it. unique is for a submission's summary.
func (op taskOp) run(c client, unique string) string {
	args := []string{op.verb, op.task, "--as", op.name, "--json"}
	switch op.verb {
	case "release":
		args = append(args, "--reason", "r")
	case "submit":
		args = append(args, "--summary", unique)
	case "reject":
		args = append(args, "--issue", "i")
	}
	code, out := c.run(args...)
	var shown struct{ State string }
	switch {
	case op.verb == "show" && json.Unmarshal([]byte(out), &shown) == nil:
		return shown.State
	case code == exitOK:
		return opDone
	case code == exitRefused:
		return opRefused
	}
	return fmt.Sprint("exit code ", code)
}

func randomOp(r *rand.Rand, name string) taskOp {
	verbs := []string{"show", "claim", "release", "submit", "reject"}
	op := taskOp{verb: verbs[r.IntN(len(verbs))], name: name}
	op.task = fmt.Sprint("T", 1+r.IntN(3))
	if op.verb == "reject" {
		op.name = "z" // who is never an author
	}
	return op
}

// A register is the model of a task. Each author's name is one letter.
type register struct {
	state          schema.State
	owner, authors string
}

// apply returns what an op must give, and the register after it.
func (was register) apply(op taskOp) (string, register) {
	free := was.state == schema.Pending || was.state == schema.Rejected
	mine := was.state == schema.InProgress && was.owner == op.name
	author := strings.Contains(was.authors, op.name)
	next := was
	switch {
	case op.verb == "show":
		return string(was.state), was
	case op.verb == "claim" && free:
		next.state = schema.InProgress
		next.owner = op.name
		if !author {
			next.authors += op.name
		}
	case op.verb == "release" && mine:
		next.state = schema.Pending
	case op.verb == "submit" && mine:
		next.state = schema.Review
	case op.verb == "reject" && was.state == schema.Review && !author:
		next.state = schema.Rejected
	default:
		return opRefused, was
	}
	return opDone, next
}

// registers says that each task behaves as a register of its own.
var registers = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byTask := map[string][]porcupine.Operation{}
		for _, op := range history {
			task := op.Input.(taskOp).task
			byTask[task] = append(byTask[task], op)
		}
		return slices.Collect(maps.Values(byTask))
	},
	Init: func() any { return register{state: schema.Pending} },
	Step: func(was, op, got any) (bool, any) {
		want, next := was.(register).apply(op.(taskOp))
		return got == want, next
	},
}

func TestHistoriesAreLinearizable(t *testing.T) {
	p := parallel(t, bulleted(3, "Task"))
	var mu sync.Mutex
	var history []porcupine.Operation
	began := time.Now()
	each(6, func(i int) {
		r := rand.New(rand.NewPCG(1, uint64(i)))
		c := p.repeater()
		for n := range scaled(200) + 30 {
			op := randomOp(r, string(rune('a'+i)))
			called := time.Since(began)
			output := op.run(c, fmt.Sprint(i, n))
			returned := time.Since(began)
			mu.Lock()
			history = append(history, porcupine.Operation{ClientId: i, Input: op, Call: int64(called), Return: int64(returned), Output: output})
			mu.Unlock()
		}
	})
	moves := 0
	for _, op := range history {
		if op.Output == opDone {
			moves++
		}
	}
	if !porcupine.CheckOperations(registers, history) || moves < 10 {
		t.Fatalf("a history of %d operations, %d of them moves, is not linearizable", len(history), moves)
	}
}

func TestTwentyWritersAndAStaleEditor(t *testing.T) {
	p := newProject(t, "# Plan\n\n"+one)
	p.Baton("claim", "--as", "ada")
	stale := p.Read("tasks.md")
	editor := func() {
		for n, file := range []string{"tasks.md", "saved", "tasks.md"} { // it saves in place, and by a rename
			stale = strings.Replace(stale, "thing\n", fmt.Sprintf("thing\n  - note: typed %d.\n", n), 1)
			p.Write(file, stale)
			p.Sh("sleep 0.1; ! test -f saved || mv saved tasks.md")
		}
	}
	each(21, func(i int) {
		if i == 0 {
			editor()
			return
		}
		for n := range 3 {
			p.Baton("add", fmt.Sprintf("Added %d.%d.", i, n), "--as", "ben")
		}
	})
	p.Baton("send", "ada", "any write")
	for i := range 60 {
		p.Equal(strings.Count(p.Read("tasks.md"), fmt.Sprintf("Added %d.%d.", 1+i/3, i%3)), 1)
	}
	p.Equal(p.Task("T1").Notes, []string{"typed 2.", "typed 1.", "typed 0."})
	p.Equal(p.Task("T1").Owner, "ada")
}
