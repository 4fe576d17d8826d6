//go:build unix

package main

// This file tests that what a joined machine lands is what the hub's own team would land.

import (
	"testing"

	"baton/schema"
)

const withFilter = `git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
echo '*.secret filter=rot' > .gitattributes; git add -A; git commit -qm filter`

func TestNATSAMachineHasTheHubsTagsAndGitSettings(t *testing.T) {
	const describe = "(git describe; git tag; git branch --list main private) > "
	c := newCluster(t, step("One", describe+"one; touch hub.tmp box.tmp", "  - check: ´git describe´\n")+settled+"checkers: [box]\n")
	c.sh(`git tag -am first v1; git tag old/name; git branch private; git tag side $(git commit-tree -m side HEAD^{tree})
mkdir -p ~/.config/git; echo hub.tmp > ~/.config/git/ignore`)
	box := c.machine("box")
	box.sh("mkdir -p ~/.config/git; echo box.tmp > ~/.config/git/ignore")
	serve := func() {
		hub := c.serve()
		box.baton("join", c.url())
		hub.ends(0)
	}
	serve()
	c.equal(c.read("one"), "v1\nold/name\nside\nv1\n  main\n")
	c.equal(c.landedPaths(), "box.tmp one")
	c.holds(c.baton("why", "T1"), "coder-1@box submitted", "checked T1 on box", "!exit status")

	c.sh("git tag -d old/name side; git tag old; git tag -am second v2")
	c.baton("add", "Two", "--exec", describe+"two", "--check", "true")
	serve()
	c.equal(c.read("two"), "v2\nold\nv1\nv2\n  main\n")
}

func TestNATSSubmodulesAndFiltersStayOnTheHub(t *testing.T) {
	for file, before := range map[string]string{
		"vendor/lib/v.txt": withSubmodule,
		"a.secret":         "echo plain > a.secret; " + withFilter,
	} {
		t.Run(file, func(t *testing.T) {
			c := newCluster(t, "- [ ] T1 One\n  - check: ´cmp T1.txt "+file+"´\n"+settled+"checkers: [box]\n")
			c.sh(before)
			joined := make(chan struct{})
			c.script(func(r request) reply {
				<-joined
				return r.Steps(shell("cat "+file+" > T1.txt"), done)
			})
			hub, box := c.serve(), c.join("box", "--role", "coder,reviewer")
			c.eventually("the machine is idle", func() bool { return c.member("reviewer-1@box").State == "idle" })
			close(joined)
			c.holds(hub.ends(0), "stay on the hub, since joined machines get no")
			c.holds(box.ends(0), "The work stays on the hub", "!took")
			c.equal(c.read("T1.txt"), c.read(file))
			c.holds(c.baton("why", "T1"), "!box")
		})
	}
}

func TestNATSAChangeThatNeedsAFilterMovesToTheHub(t *testing.T) {
	c := newCluster(t, step("One", "echo plain > a.secret")+step("Two", "touch b", "  - for: coder-1@box\n", "  - after: T1\n")+
		settled+"limits: {task: {attempts: 1}}\n")
	c.sh(withFilter)
	hub := c.serve()
	c.join("box")
	c.holds(hub.ends(4), "it stays on the hub", "`a.secret` needs one")
	c.equal(c.sh("git cat-file blob HEAD:a.secret"), "cynva")
	c.equal(c.task("T1").Authors, []string{"coder-1@box", "coder-1"})
	c.holds(c.task("T2").Notice, "it is for coder-1@box", "remove its for")
	c.baton("verify")
}

func TestNATSAHubWithNoModelSaysWhatStaysUndone(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+settled)
	c.sh(withSubmodule)
	c.holds(c.serve().ends(4), "stay on the hub", "The hub cannot act as a coder")
	c.equal(c.task("T1").State, schema.Pending)
}

func TestNATSAMachineNeedsWhatCopyBrings(t *testing.T) {
	c := newCluster(t, step("One", "cat local.cfg | wc -l > lines")+settled+"copy: [local.cfg, '*.md', absent]\n-- .gitignore --\nlocal.cfg\n")
	c.write("local.cfg", "the hub's\n")
	hub, box := c.serve(), c.machine("box")
	box.holds(box.exits(1, "join", c.url()), `"local.cfg"`, "this machine has no such file")
	box.write("local.cfg", "its own\n")
	box.baton("join", c.url())
	hub.ends(0)
	c.equal(c.sh("cat lines"), "1")
}
