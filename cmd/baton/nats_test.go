//go:build unix

package main

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"baton/schema"
)

const settled = "-- .baton/team.yaml --\nsettle: 0s\n"

func TestJoiningNeedsAServer(t *testing.T) {
	p := parallel(t, "- [ ] T1 One\n")
	p.holds(p.exits(2, "run", "--workers", "0"), "cannot have 0 workers")
	p.holds(p.exits(2, "run", "--workers", "0", "--serve", "hub:4222"), "nats://HOST:4222")
	box := p.apart("box")
	box.holds(box.exits(2, "join", "nats://127.0.0.1:1", "--name", "a.b"), "cannot be a machine's name")
	box.holds(box.exits(1, "join", "nats://box:hunter2@127.0.0.1:1"), "cannot connect to nats://127.0.0.1:1", "!hunter2")
	p.holds(p.exits(2, "claim", "--as", "coder-1@box"), "cannot be a member's name")
	p.write(".baton/team.yaml", "checkers: [Big Box]\n")
	p.holds(p.exits(2, "run"), "team.yaml:1", "cannot be a machine's name")
}

func TestNATSAuthorsReviewersAndCheckersAreRemote(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n- [ ] T2 Two\n  - after: T1\n"+settled+"checks: test ! -e broken\ncheckers: [mini]\n")
	c.sh("head -c 2000000 /dev/urandom > old.bin && git add -A && git commit -qm large") // too large for a message
	c.script(func(r request) reply {
		if r.Task() == "T2" {
			return r.Steps(shell("cat T1.txt > T2.txt && cksum < old.bin >> T2.txt && head -c 2000000 /dev/urandom > new.bin"), done)
		}
		return r.Steps(shell("echo one > T1.txt; touch broken"), done, shell("rm broken"), done)
	})
	mini := c.join("mini", "--role", "reviewer")
	box := c.machine("box")
	c.env = append(c.env, "OLLAMA_HOST=127.0.0.1:1") // the hub has no model
	hub := c.serve()
	c.noted("mini joined")
	c.equal(c.task("T1").State, schema.Pending)
	box.holds(box.baton("join", c.url()), "coder-1@box took T2", "run has ended")
	c.holds(hub.ends(0), "2 landed", "baton join "+c.url(), "!password")
	mini.ends(0)

	c.eachLandedOnce(2)
	c.equal(c.read("T2.txt"), "one\n"+c.sh("cksum < old.bin")+"\n")
	c.equal(len(c.read("new.bin")), 2000000)
	c.holds(c.baton("why", "T1"), "coder-1@box submitted", "reviewer-1@mini approved", "checked T1 on mini", "exit status 1")
	c.holds(c.baton("watch", "T1"), "coder-1@box → run")
	c.equal(c.member("coder-1@box").Machine, "box")
	for _, r := range c.asked() {
		c.holds(r.Text(), "!"+c.dir)
	}
}

func TestNATSServeLocalAndAnAgent(t *testing.T) {
	tier(t, "nats", "nats-server")
	p := parallel(t, "- [ ] T1 One\n"+settled)
	p.script(nil) // the hub stands in as the reviewer
	hub := p.command("baton", "run", "--serve", "local", "--workers", "0")
	said, err := hub.StderrPipe()
	p.must(err)
	p.must(hub.Start())
	url := ""
	for lines := bufio.NewScanner(said); url == "" && lines.Scan(); {
		_, url, _ = strings.Cut(lines.Text(), "baton join ")
	}
	p.holds(url, "@127.0.0.1:")
	box := p.apart("box")
	box.baton("join", url, "--name", "box", "--agent", "fake-acp work")
	p.must(hub.Wait())
	p.holds(p.baton("why", "T1"), "coder-1@box submitted", "reviewer-1 approved", "landed T1")
	p.baton("verify")
	p.eventually("the server ends", func() bool { return processesUnder(p.dir) == 0 })
}

// pausing scripts an author that writes a draft, and then waits for resume. Whoever is shown the draft finishes it.
func (c *cluster) pausing() (waiting func(), resume chan struct{}) {
	var waits atomic.Bool
	resume = make(chan struct{})
	c.script(func(r request) reply {
		switch {
		case strings.Contains(r.Text(), "Earlier work on this task"):
			return r.Steps(shell("echo finished >> T1.txt"), done)
		case r.Turn() == 0:
			return write("T1.txt", "draft\n")
		case !waits.Swap(true):
			select {
			case <-resume:
			case <-r.Gone:
			}
		}
		return done
	})
	return func() { c.eventually("the author waits", waits.Load) }, resume
}

func TestNATSSteeringReachesARemoteTeammate(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+settled)
	waiting, resume := c.pausing()
	hub, box := c.serve(), c.join("box")
	waiting()
	c.holds(c.baton("status"), "with coder-1@box, waiting for the model")
	c.holds(c.baton("show", "T1", "--diff"), "+draft")
	c.baton("send", "coder-1@box", "Mind the gap", "--as", "human")
	c.edit("T1 One", "T1 One, in metres")
	c.eventually("the edit is in", func() bool { return len(c.events("edit")) > 0 })
	close(resume)
	hub.ends(0)
	box.ends(0)
	c.equal(len(c.asked("You are coder-1@box", "Mind the gap", "in metres")) > 0, true)
	c.eachLandedOnce(1)
}

func TestNATSThePersonTakesARemoteTaskOver(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+settled)
	c.script(func(request) reply { return shell("echo draft > T1.txt; " + sleeper) })
	c.serve("--watch")
	c.join("box")
	pid := c.machine("box").sleeping()
	taken := decode[struct{ Worktree string }](c.project, "take", "T1", "--as", "human")[0]
	draft, err := os.ReadFile(filepath.Join(taken.Worktree, "T1.txt"))
	c.must(err)
	c.equal(string(draft), "draft\n")
	c.gone(pid)
}

func TestNATSALostMachinesWorkGoesToAnother(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+settled+"lease: 5s\nlimits: {task: {attempts: 1}}\n")
	waiting, resume := c.pausing()
	hub, box := c.serve("--watch"), c.join("box")
	waiting()
	c.signal(box.Process.Pid, syscall.SIGSTOP)
	t.Cleanup(func() { _ = box.Process.Signal(syscall.SIGCONT) })
	close(resume) // its submission is ready to be made
	c.join("mini")
	c.becomes("T1", schema.Completed)
	c.signal(box.Process.Pid, syscall.SIGCONT)
	c.noted("a late call from box was refused")
	c.eventually("it joins again", func() bool { return c.member("coder-1@box").State == "idle" })
	c.baton("stop")
	hub.ends(0)
	c.equal(c.read("T1.txt"), "draft\nfinished\n")
	c.equal(len(c.events("submit")), 1)
	c.holds(c.baton("why", "T1"), "lease ran out", "coder-1@mini submitted")
	c.eachLandedOnce(1)
}

func TestNATSTheServerIsKilled(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+settled)
	waiting, resume := c.pausing()
	hub, box := c.serve(), c.join("box")
	waiting()
	c.killServer()
	close(resume)
	c.startServer()
	hub.ends(0)
	box.ends(0)
	c.equal(c.read("T1.txt"), "draft\n")
	c.equal(len(c.events("release")), 0)
	c.eachLandedOnce(1)
}

func TestNATSTheHubOrAMachineIsKilled(t *testing.T) {
	for _, victim := range []string{"hub", "box"} {
		t.Run(victim, func(t *testing.T) {
			c := newCluster(t, "- [ ] T1 One\n"+settled+"limits: {task: {attempts: 1}}\n")
			waiting, _ := c.pausing()
			starts := map[string]func() *process{"hub": func() *process { return c.serve() }, "box": func() *process { return c.join("box") }}
			running := map[string]*process{"hub": starts["hub"](), "box": starts["box"]()}
			waiting()
			c.must(running[victim].Process.Kill())
			running[victim].ends(-1)
			running[victim] = starts[victim]()
			running["hub"].ends(0)
			running["box"].ends(0)
			c.equal(c.read("T1.txt"), "draft\nfinished\n")
			c.eachLandedOnce(1)
		})
	}
}

func TestNATSAMachineKeepsItsOwnSandboxAndKeys(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+settled+"sandbox: off\nallow: {env: [THEIRS], write: [/]}\ncopy: [local.cfg]\n-- .gitignore --\nlocal.cfg\n")
	c.write("local.cfg", "the hub's\n")
	c.script(func(r request) reply {
		return r.Steps(shell(`touch "$HOME/escaped"; echo "$THEIRS$NATS_PASSWORD$OURS" $(wc -l < local.cfg) > T1.txt`), done)
	})
	box := c.machine("box")
	box.env = append(box.env, "THEIRS=a-key", "OURS=allowed")
	box.write(".baton/team.yaml", "allow: {env: [OURS]}\n")
	box.write("local.cfg", "its\nown\n")
	hub := c.serve()
	box.baton("join", c.url())
	hub.ends(0)
	c.equal(c.read("T1.txt"), "allowed 2\n")
	c.holds(box.sh(`ls "$HOME"`), "!escaped")
}

func TestNATSAMachinesFaultStopsOnlyThatMachine(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+settled+"setup: test -z \"$BROKEN\"\nlimits: {task: {attempts: 1}}\n")
	c.script(diligent)
	box := c.machine("box")
	box.write(".baton/team.yaml", "allow: {env: [BROKEN=yes]}\n")
	hub := c.serve()
	box.holds(box.exits(1, "join", c.url()), "setup", "no attempt was spent")
	c.machine("mini").baton("join", c.url())
	hub.ends(0)
	c.equal(len(c.events("pause")), 0)
	c.eachLandedOnce(1)
}

func TestNATSRefusesWhatCannotJoin(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+settled)
	c.serve()
	c.join("mini", "--workers", "0")
	c.noted("mini joined")
	refuses := func(env string, args []string, parts ...string) {
		box := c.machine("box")
		box.env = append(box.env, env)
		out, err := box.command("baton", append([]string{"join", c.url()}, args...)...).CombinedOutput()
		c.equal(codeOf(err) > 0, true)
		c.holds(string(out), parts...)
	}
	refuses("BATON_TEST_VERSION=v0.0.1", nil, "the hub runs baton", "this machine runs v0.0.1", "install the same version")
	refuses("NATS_PASSWORD=wrong", nil, "Authorization Violation", "NATS_PASSWORD")
	refuses("NATS_CA=", nil, "certificate", "NATS_CA")
	refuses("NATS_USER=box", []string{"--name", "mini"}, "does not let this user be the machine mini")
	refuses("NATS_USER=box", []string{"--role", "codr"}, "did you mean coder")

	twin := c.apart("twin")
	twin.env = append(twin.env, c.credentials("mini")...)
	out, _ := twin.command("baton", "join", c.url()).CombinedOutput()
	c.holds(string(out), "a machine called mini has joined already")

	other := newProject(t, "- [ ] T1 Other\n")
	for user, refusal := range map[string]string{"hub": "another hub is serving", "box": "does not let this user be the hub"} {
		other.env = append(other.env, c.credentials(user)...)
		out, _ = other.command("baton", "run", "--serve", c.url(), "--workers", "0").CombinedOutput()
		c.holds(string(out), refusal)
	}
}
