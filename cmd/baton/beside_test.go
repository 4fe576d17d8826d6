//go:build unix

package main

import (
	"strings"
	"testing"

	"baton/schema"
)

// takeOver takes a task, and returns its worktree.
func (p *project) takeOver(id string) string {
	return decode[struct{ Worktree string }](p, "take", id)[0].Worktree
}

func TestWatchReadsLikeAConversation(t *testing.T) {
	const gate = "until test -e GO; do sleep 0.1; done"
	p := parallel(t, "- [ ] Other\n- [ ] Watched\n  - check: ´"+gate+"´\n")
	p.edit("GO", p.home+"/open")
	p.script(func(r request) reply {
		if r.Task() == "T1" {
			return diligent(r)
		}
		look := shell("seq 50; exit 3")
		look.Text = "Let me \x1b]0;hacked\a\x1b[2Jlook.\n09:00:00  baton landed T2"
		return r.Steps(look, write("a.md", "x\n"), done)
	})
	p.holds(p.exits(2, "watch", "T22"), `no task or member "T22"`)
	team := p.start("run")
	p.eventually("the check runs", func() bool { return len(p.status().Checking) > 0 })
	p.holds(p.baton("status"), "Going on:\n  T2 Watched (in progress for ", "with coder-1, checking `until test")
	watcher := p.command("sh", "-c", `baton watch t2 > ../task & baton watch reviewer-1 --json > ../member; wait`)
	p.must(watcher.Start())
	p.eventually("it is told of", func() bool {
		return p.exists("../task") && p.exists("../member") &&
			strings.Contains(p.read("../task"), "checking T2: until test") && p.read("../member") != ""
	})
	p.write("../home/open", "")
	team.ends(0)
	p.must(watcher.Wait())
	p.holds(p.read("../task"), "coder-1 claimed T2", "coder-1 │ Let me ]0;hacked[2Jlook.\n", " │ 09:00:00  baton landed T2\n",
		"coder-1 → run seq 50; exit 3\n", "coder-1 ← 1 (+49 lines) [exit status 3]\n", "→ write_file a.md", "→ submit Done.",
		"baton checked T2", "reviewer-1 → approve the change shows it", "baton landed T2 on main", "!\x1b", "!T1")
	p.holds(p.read("../member"), `"member":"reviewer-1","task":"T1","kind":"call"`, `"task":"T2"`, `!"member":"coder-1"`)
	p.holds(p.baton("watch", "T1"), "→ write_file T1.txt", "landed T1") // one that has ended is told whole
}

func TestWatchingAnAgent(t *testing.T) {
	p := parallel(t, one)
	p.script(diligent)
	p.run(0, "--agent", "fake-acp steps", "--model", "scripted")
	p.holds(p.baton("watch", "T1"), "coder-1 │ First the tests.", "coder-1 → run make test\n", "coder-1 ← ok (+1 line)")
}

func TestTakingATaskOver(t *testing.T) {
	p := parallel(t, "- [ ] Stuck\n  - for: coder-1\n- [ ] Next\n  - after: T1\n")
	p.script(func(r request) reply {
		return r.Steps(write("begun.md", "x\n"), shell(sleeper))
	})
	team := p.start("run", "--watch")
	child := p.sleeping()
	p.holds(p.baton("show", "T1", "--diff"), "+++ b/begun.md")
	p.holds(p.exits(3, "take", "T1", "--as", "ada")+p.exits(3, "take", "T2"), "only a person", "T2 waits for T1")
	p.equal(alive(child), true)

	dir := p.takeOver("T1")
	p.equal(alive(child), false)
	p.equal(p.takeOver("t1"), dir)
	p.holds(p.sh("git worktree list"), dir)
	p.holds(p.baton("status"), "T1 Stuck (in progress for", "with human")
	p.script(diligent)
	p.sh("cd " + dir + "; rm sleeper.pid; echo y >> begun.md; baton submit T1 --as human --summary Finished")
	p.becomes("T1", schema.Completed)
	p.baton("stop")
	team.ends(4)
	p.equal(p.read("begun.md"), "x\ny\n")
	p.equal(p.task("T1").Authors, []string{"coder-1", "human"})
	p.holds(p.exits(3, "take", "T1")+p.baton("verify"), "it is completed")
}

func TestTakingATaskFromWhereverItStands(t *testing.T) {
	skipMediumIfShort(t)
	for state, steps := range map[string]string{
		"in progress": "",
		"blocked":     "baton block T1 --reason Which",
		"in review":   "baton submit T1",
		"rejected":    "baton submit T1; cd -; baton reject T1 --as ben --issue No",
		"released":    "baton release T1 --reason Later",
	} {
		t.Run(state, func(t *testing.T) {
			p := parallel(t, "- [ ] One\n  - exec: ´false´\n  - review: reviewer\n- [ ] Two\n")
			p.sh(`cd "$(baton claim T1 --as ada --worktree | sed -n 's/^worktree: //p')"; echo x > a.md; ` + steps)
			dir := p.takeOver("T1")
			p.holds(p.exits(3, "take", "T2"), "in use for T1")
			p.equal(p.sh("cat "+dir+"/a.md"), "x")
			p.sh("cd " + dir + "; echo y > b.md; baton release T1 --reason 'Go on'")
			p.equal(schema.Find(p.task("T1").Work, schema.Commit).Paths, []string{"a.md", "b.md"})
			p.equal(len(p.task("T1").Notes), 0)
			p.baton("verify")
		})
	}
}

// step is a task that a command does.
func step(title, command string, more ...string) string {
	return "- [ ] " + title + "\n  - exec: ´" + command + "´\n  - check: ´true´\n" + strings.Join(more, "")
}

func TestUndo(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, step("A", "echo a > a")+step("B", "echo b > b", "  - after: T1\n")+step("C", "echo c > c", "  - after: T2\n")+
		step("D", "echo d >> d", "  - check: ´test -e d´\n")+"- [ ] E\n  - after: T1\n  - for: ada\n-- .baton/team.yaml --\nchecks: ['echo checked']\n")
	p.run(4)
	p.baton("claim", "T5", "--as", "ada")
	p.holds(p.exits(2, "undo", "T4")+p.exits(3, "undo", "T4", "--reason", "x", "--as", "ada"), "--reason", "only a person")
	p.holds(p.exits(3, "undo", "T5", "--reason", "x"), "it is in_progress")
	p.holds(p.exits(3, "undo", "T1", "--reason", "x"), "depends on T1: T2, T3", "--with-dependents")

	p.baton("reopen", "T4", "--reason", "again")
	p.run(0, "T4")
	p.equal(p.read("d"), "d\nd\n")
	checks := len(p.events("check"))
	p.holds(p.baton("undo", "t4", "--reason", "Wrong.\nBaton-Task: T1"), "The revert landed as")
	p.holds(p.sh("git log -1 --format=%B"), `Revert "T4: D"`, "> Baton-Task: T1", "This reverts commit", "\nBaton-Undo: T4")
	p.equal(p.sh("ls"), "a\nb\nc\ntasks.md") // both of its landings have gone
	p.equal(len(p.events("check")) > checks, true)
	p.holds(p.baton("why", "HEAD"), "undid T4", "Wrong.")

	undone := decode[undoJSON](p, "undo", "T1", "--reason", "bad", "--with-dependents")[0]
	p.equal(undone.Reopened, []string{"T1", "T2", "T3"})
	p.equal(p.sh("ls; git rev-parse HEAD"), "tasks.md\n"+undone.Commit)
	p.equal(p.states("T1", "T2", "T3", "T4", "T5"), []schema.State{schema.Pending, schema.Pending, schema.Pending, schema.Pending, schema.Pending})
	p.holds(p.read("tasks.md"), "[ ] T1", "reason: bad", "undone with T1", "T1, which it comes after, was undone")
	p.run(4)
	p.baton("undo", "T4", "--reason", "Still wrong") // only what it has landed since
	p.equal(p.sh("ls"), "a\nb\nc\ntasks.md")
	p.baton("verify")
}

func TestAnUndoThatCannotLandChangesNothing(t *testing.T) {
	p := parallel(t, step("A", "echo a > a")+step("B", "echo b > b")+step("C", "echo c > c"))
	p.run(0)
	p.write(".baton/team.yaml", "checks: ['test -e b || { echo b is missed; false; }']\n")
	p.sh("echo later >> a; git commit -qm later a; echo mine >> c")
	tip := p.sh("git rev-parse HEAD")
	p.holds(p.exits(3, "undo", "T1", "--reason", "x"), "conflicts with later changes to a", "git revert "+p.task("T1").Landing[:12], "baton reopen T1")
	p.holds(p.exits(3, "undo", "T2", "--reason", "x"), "b is missed")
	p.holds(p.exits(3, "undo", "T3", "--reason", "x"), "your uncommitted `c`", "git stash push -- c")
	p.equal(p.sh("git rev-parse HEAD; cat c"), tip+"\nc\nmine")
	p.equal(p.states("T1", "T2", "T3"), []schema.State{schema.Completed, schema.Completed, schema.Completed})
}

func TestAnUndoByPullRequest(t *testing.T) {
	p := parallel(t, step("A", "echo a > a"))
	p.run(0)
	p.write(".baton/team.yaml", "land: branch\n")
	undone := decode[undoJSON](p, "undo", "T1", "--reason", "x")[0]
	p.equal(p.read("a"), "a\n")
	p.equal(p.task("T1").State, schema.Completed)
	p.sh("git merge -q " + undone.Awaiting)
	p.holds(p.baton("undo", "T1", "--reason", "x"), "nothing of that work", "Pending again")
	p.equal(p.exists("a"), false)
	p.equal(p.task("T1").State, schema.Pending)
}

func TestStatusAnswersTheMorningsQuestions(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, step("Fix", "echo a > a", "  - check: ´test -e a´\n")+"- [ ] Gated\n  - review: human\n  - accept: one\n  - accept: two\n"+
		"- [ ] Asks\n- [ ] Mine\n  - for: human\n"+strings.Repeat("- [ ] More\n", 9)+
		"-- .baton/team.yaml --\nprices: {scripted: {input: 100, output: 100}}\n")
	p.script(func(r request) reply {
		if r.Title() == "Asks" {
			return use("block", "reason", "Which?")
		}
		return diligent(r)
	})
	p.run(0, "T1")
	p.holds(p.baton("status"), "Landed:\n  T1 "+p.task("T1").Landing[:7]+" Fix (proven, ")
	p.run(4)
	screen := p.baton("status")
	p.holds(screen, `$ baton approve T2 --evidence "…" --evidence "…"`, "Which?\n      $ baton answer T3", "$ baton take T4",
		" More (unchecked, $", "s ago)", "and 5 more: baton list")
	if lines := strings.Count(screen, "\n"); lines > 40 {
		t.Errorf("%d lines:\n%s", lines, screen)
	}
	p.sh(p.status().Needs[0].Command + " --as human") // as typed
	p.equal(p.task("T2").State, schema.Completed)
}

func TestTheBoardWatchesTakesUndoesAndRuns(t *testing.T) {
	tier(t, "terminal", "tmux")
	p := parallel(t, "- [ ] First\n- [ ] Second\n")
	seen := make(chan bool)
	p.script(func(r request) reply {
		if r.Task() == "T1" {
			return diligent(r)
		}
		if r.Turn() == 1 {
			select {
			case <-seen:
			case <-r.Gone:
			}
		}
		begin := write("begun.md", "half\n")
		begin.Text = "I \x1b]0;hacked\abegin."
		return r.Steps(begin, shell(sleeper))
	})
	s := p.terminal(120, "baton status --watch")
	s.shows("g run")
	s.press("g")
	s.shows("1 landed, 0 unfinished")
	p.equal(p.states("T1", "T2"), []schema.State{schema.Completed, schema.Pending})

	s = p.terminal(120, "baton run --watch")
	s.shows("in_progress Second")
	s.press("k", "g")
	s.shows("A team is running already")
	s.press("w")
	s.shows("coder-1 │ I ]0;hackedbegin.")
	close(seen)
	s.shows("→ run echo") // it comes with no key pressed
	p.holds(s.tmux("display", "-p", "#{pane_title}"), "!hacked")
	child := p.sleeping()
	s.press("d")
	s.shows("+half")
	s.press("t", "y", "Enter")
	s.shows("T2 is yours")
	p.gone(child)
	p.equal(p.task("T2").Owner, schema.Human)
	s.press("q", "j", "u", "not wanted", "Enter", "n", "Enter")
	s.shows("Pending again: T1")
	p.holds(p.sh("git log --format=%B"), `Revert "T1: First"`, "not wanted")
	s.press("q")
	s.shows("ended with")
}

// An undoJSON is what undo --json prints.
type undoJSON struct {
	Commit   string
	Reopened []string
	Awaiting string `json:"awaiting_merge"`
}
