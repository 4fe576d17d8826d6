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
	c := newCluster(t, step("One", describe+"one; touch hub.tmp box.tmp", "  - check: ´git describe´\n")+noSettleDelay+"checkers: [box]\n")
	c.Sh(`git tag -am first v1; git tag old/name; git branch private; git tag side $(git commit-tree -m side HEAD^{tree})
mkdir -p ~/.config/git; echo hub.tmp > ~/.config/git/ignore`)
	box := c.machine("box")
	box.Sh("mkdir -p ~/.config/git; echo box.tmp > ~/.config/git/ignore")
	serve := func() {
		hub := c.serve()
		box.Baton("join", c.URL())
		hub.Ends(0)
	}
	serve()
	c.Equal(c.Read("one"), "v1\nold/name\nside\nv1\n  main\n")
	c.Equal(c.landedPaths(), "box.tmp one")
	c.Holds(c.Baton("why", "T1"), "coder-1@box submitted", "checked T1 on box", "!exit status")

	c.Sh("git tag -d old/name side; git tag old; git tag -am second v2")
	c.Baton("add", "Two", "--exec", describe+"two", "--check", "true")
	serve()
	c.Equal(c.Read("two"), "v2\nold\nv1\nv2\n  main\n")
}

func TestNATSSubmodulesAndFiltersStayOnTheHub(t *testing.T) {
	for file, before := range map[string]string{
		"vendor/lib/v.txt": withSubmodule,
		"a.secret":         "echo plain > a.secret; " + withFilter,
	} {
		t.Run(file, func(t *testing.T) {
			c := newCluster(t, "- [ ] T1 One\n  - check: ´cmp T1.txt "+file+"´\n"+noSettleDelay+"checkers: [box]\n")
			c.Sh(before)
			joined := make(chan struct{})
			c.Script(func(r request) reply {
				<-joined
				return r.Steps(shell("cat "+file+" > T1.txt"), done)
			})
			hub, box := c.serve(), c.join("box", "--role", "coder,reviewer")
			c.Eventually("the machine is idle", func() bool { return c.Member("reviewer-1@box").State == "idle" })
			close(joined)
			c.Holds(hub.Ends(0), "stay on the hub, since joined machines get no")
			c.Holds(box.Ends(0), "The work stays on the hub", "!took")
			c.Equal(c.Read("T1.txt"), c.Read(file))
			c.Holds(c.Baton("why", "T1"), "!box")
		})
	}
}

func TestNATSAChangeThatNeedsAFilterMovesToTheHub(t *testing.T) {
	c := newCluster(t, step("One", "echo plain > a.secret")+step("Two", "touch b", "  - for: coder-1@box\n", "  - after: T1\n")+
		noSettleDelay+"limits: {task: {attempts: 1}}\n")
	c.Sh(withFilter)
	hub := c.serve()
	c.join("box")
	c.Holds(hub.Ends(4), "it stays on the hub", "`a.secret` needs one")
	c.Equal(c.Sh("git cat-file blob HEAD:a.secret"), "cynva")
	c.Equal(c.Task("T1").Authors, []string{"coder-1@box", "coder-1"})
	c.Holds(c.Task("T2").Notice, "it is for coder-1@box", "remove its for")
	c.Baton("verify")
}

func TestNATSAHubWithNoModelSaysWhatStaysUndone(t *testing.T) {
	c := newCluster(t, "- [ ] T1 One\n"+noSettleDelay)
	c.Sh(withSubmodule)
	c.Holds(c.serve().Ends(4), "stay on the hub", "The hub cannot act as a coder")
	c.Equal(c.Task("T1").State, schema.Pending)
}

func TestNATSAMachineNeedsWhatCopyBrings(t *testing.T) {
	c := newCluster(t, step("One", "cat local.cfg | wc -l > lines")+noSettleDelay+"copy: [local.cfg, '*.md', absent]\n-- .gitignore --\nlocal.cfg\n")
	c.Write("local.cfg", "the hub's\n")
	hub, box := c.serve(), c.machine("box")
	box.Holds(box.Exits(1, "join", c.URL()), `"local.cfg"`, "this machine has no such file")
	box.Write("local.cfg", "its own\n")
	box.Baton("join", c.URL())
	hub.Ends(0)
	c.Equal(c.Sh("cat lines"), "1")
}
