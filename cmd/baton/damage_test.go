//go:build unix

package main

import (
	"testing"

	"baton/schema"
)

// damage empties the object of a kind that the last event of a kind carries.
func (p *project) damage(event, kind string) (hash string) {
	events := p.events(event)
	hash = schema.Find(events[len(events)-1].Artifacts, kind).Hash
	p.write(state+"objects/"+hash, "")
	return hash
}

func TestADamagedObjectIsRestoredFromTheSeal(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	p.run(0)
	hash := p.damage("save", schema.Merged)
	p.holds(p.exits(3, "verify"), hash, "restores it")
	p.edit("Make a", "Make an a")
	p.holds(p.baton("list"), "Make an a")
	p.addMaking("b")
	p.run(0)
	p.holds(p.baton("verify"), hash[:12], "has been restored", "ok: ")
}

func TestADamagedSaveThatWasNeverSealedIsDoneWithout(t *testing.T) {
	lengthy(t)
	p := parallel(t, "# Plan\n\nSome prose.\n\n"+makes("a")+makes("b")+makes("c"))
	p.baton("claim", "T1", "--as", "bob")
	hash := p.damage("save", schema.Merged)
	p.edit("Make a", "Make an a")
	p.edit("- [ ] T3 Make c", "- [-] T3 Make c")
	p.edit("<!-- baton", makes("d")+"<!-- baton")
	p.holds(p.baton("list"), "Make an a", "Make d")
	p.baton("release", "T1", "--as", "bob", "--reason", "no time")
	p.baton("run")
	p.equal(p.summarize(p.sh("baton list --json")), "T1 completed, T2 completed, T3 cancelled, T4 completed")
	p.holds(p.read("tasks.md"), "Some prose.", "[x] T1 Make an a", "[x] T4 Make d")
	p.holds(p.exits(3, "verify"), hash, "goes on without it")
}

func TestTheRestIsSealedAroundADamagedObject(t *testing.T) {
	lengthy(t)
	p := parallel(t, makes("a"))
	p.sh("baton claim T1 --as bob; baton release T1 --as bob --reason 'no time'")
	hash := p.damage("claim", schema.Brief)
	p.holds(p.baton("run"), "sealed without what is damaged")
	p.holds(p.exits(3, "verify"), "its brief is missing or changed", hash)
	p.holds(p.cloned().baton("why", "a:1"), "T1 Make a", "baton landed T1")
}
