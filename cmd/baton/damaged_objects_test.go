//go:build unix

package main

import (
	"testing"

	"baton/schema"
)

// damage empties the object of a kind that the last event of a kind carries.
func (p *project) damage(event, kind string) (hash string) {
	events := p.Events(event)
	hash = schema.Find(events[len(events)-1].Artifacts, kind).Hash
	p.Write(state+"objects/"+hash, "")
	return hash
}

func TestADamagedObjectIsRestoredFromTheSeal(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	p.Run(0)
	hash := p.damage("save", schema.Merged)
	p.Holds(p.Exits(3, "verify"), hash, "restores it")
	p.Edit("Make a", "Make an a")
	p.Holds(p.Baton("list"), "Make an a")
	p.addMaking("b")
	p.Run(0)
	p.Holds(p.Baton("verify"), hash[:12], "has been restored", "ok: ")
}

func TestADamagedSaveThatWasNeverSealedIsDoneWithout(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, "# Plan\n\nSome prose.\n\n"+makes("a")+makes("b")+makes("c"))
	p.Baton("claim", "T1", "--as", "bob")
	hash := p.damage("save", schema.Merged)
	p.Edit("Make a", "Make an a")
	p.Edit("- [ ] T3 Make c", "- [-] T3 Make c")
	p.Edit("<!-- baton", makes("d")+"<!-- baton")
	p.Holds(p.Baton("list"), "Make an a", "Make d")
	p.Baton("release", "T1", "--as", "bob", "--reason", "no time")
	p.Baton("run")
	p.Equal(p.summarize(p.Sh("baton list --json")), "T1 completed, T2 completed, T3 cancelled, T4 completed")
	p.Holds(p.Read("tasks.md"), "Some prose.", "[x] T1 Make an a", "[x] T4 Make d")
	p.Holds(p.Exits(3, "verify"), hash, "goes on without it")
}

func TestTheRestIsSealedAroundADamagedObject(t *testing.T) {
	skipIfShort(t)
	p := parallel(t, makes("a"))
	p.Sh("baton claim T1 --as bob; baton release T1 --as bob --reason 'no time'")
	hash := p.damage("claim", schema.Brief)
	p.Holds(p.Baton("run"), "sealed without what is damaged")
	p.Holds(p.Exits(3, "verify"), "its brief is missing or changed", hash)
	p.Holds(p.cloned().Baton("why", "a:1"), "T1 Make a", "baton landed T1")
}
