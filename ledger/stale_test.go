package ledger

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"baton/schema"
)

// A rivalry is a team that moves tasks, and a user whose buffer is reloaded only now and then.
type rivalry struct {
	*fixture
	r       *rand.Rand
	seed    uint64
	buffer  string
	typed   []string        // by either side, each once
	deleted map[string]bool // the tasks that the user deleted
}

// step has one side do one thing, to a task picked at random.
func (v *rivalry) step(step int) {
	before := v.now()
	task := before.Tasks[v.r.IntN(len(before.Tasks))]
	word := schema.Sum(fmt.Append(nil, v.seed, step))[:20]
	switch roll := v.r.IntN(10); roll {
	case 0, 1, 2, 3:
		v.advance(task)
	case 4:
		v.add(schema.Spec{Title: "Added " + word})
		v.typed = append(v.typed, "Added "+word)
	case 5:
		v.buffer = v.read()
	default:
		v.edit(roll, task.ID, word)
		v.save(v.buffer)
		v.checkOnlyDeletionsMoved(step, before)
	}
}

func (v *rivalry) advance(task *schema.Task) {
	switch task.State {
	case schema.Pending:
		v.must(v.try(schema.Claim, "ada", task.ID))
	case schema.InProgress:
		v.must(v.try(schema.Submit, "ada", task.ID))
	}
}

// edit types word in the buffer, as a task, a note or part of a title, or else deletes the task id.
func (v *rivalry) edit(roll int, id, word string) {
	head := `^(- \[.\] ` + id + ` .*)\n`
	visible := strings.Contains(v.buffer, "] "+id+" ")
	switch {
	case roll == 6 || !visible:
		v.buffer = v.replace(v.buffer, "# Plan\n\n", "# Plan\n\n- [ ] "+word+"\n")
	case roll == 7:
		v.buffer = v.replace(v.buffer, head, "$1\n  - note: "+word+"\n")
	case roll == 8 || v.r.IntN(2) == 0:
		v.buffer = v.replace(v.buffer, head, "$1 "+word+"\n")
	default:
		v.buffer = v.replace(v.buffer, head+`(  .*\n)*`, "")
		v.deleted[id] = true
		return
	}
	v.typed = append(v.typed, word)
}

// checkOnlyDeletionsMoved checks that a save has cancelled the deleted tasks, and left the rest as they were.
func (v *rivalry) checkOnlyDeletionsMoved(step int, before *schema.Board) {
	for _, was := range before.Tasks {
		now := v.now().Task(was.ID)
		right := now.State == schema.Cancelled
		if !v.deleted[was.ID] {
			right = now.State != schema.Cancelled && now.State == was.State && now.Owner == was.Owner
		}
		if !right {
			v.Fatalf("seed %d, step %d: %s went from %s to %s:\n%s\n%v", v.seed, step, was.ID, was.State, now.State, v.read(), v.warnings)
		}
	}
}

// checkKept checks that word is in one task, and in the file unless that task was deleted.
func (v *rivalry) checkKept(word string) {
	var holders []string
	for _, t := range v.now().Tasks {
		if strings.Contains(t.Title+strings.Join(t.Notes, " "), word) {
			holders = append(holders, t.ID)
		}
	}
	inFile := strings.Contains(v.read(), word)
	if len(holders) != 1 || v.deleted[holders[0]] == inFile {
		v.Fatalf("seed %d: %q is in %d tasks:\n%s", v.seed, word, len(holders), v.read())
	}
}

func TestBothSidesSurviveStaleSaves(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	t.Parallel()
	for seed := range uint64(12) {
		f := start(t, two+"- [ ] T3 Third thing\n")
		v := rivalry{fixture: f, r: rand.New(rand.NewPCG(seed, 1)), seed: seed, buffer: f.read(), deleted: map[string]bool{}}
		for step := range 60 {
			v.step(step)
		}
		for _, word := range v.typed {
			v.checkKept(word)
		}
		f.verify()
	}
}
