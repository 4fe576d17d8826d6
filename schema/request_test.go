package schema

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// stored returns e as the journal holds it, without the fields that are always there and are empty in a request.
func stored(t *testing.T, e Event) string {
	t.Helper()
	data, err := json.Marshal(e)
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer(
		`{"seq":0,"time":"0001-01-01T00:00:00Z",`, "", `,"v":0,"prev":""}`, "", `"actor":"",`, "", `,"task":""`, "",
		`,"from":""`, "", `,"to":""`, "", `,"artifacts":null`, "", `,"causes":null`, "",
		Digest([]Artifact{{Kind: Commit, Hash: "c"}}), "DIGEST", Sum([]byte("hello")), "SUM", `"`, "",
	).Replace(string(data))
}

func TestRequestsAreStoredAsBefore(t *testing.T) {
	commit := Artifact{Kind: Commit, Hash: "c"}
	work := []Artifact{commit}
	brief := Artifact{Kind: Brief, Hash: "b"}
	spec := Spec{Title: "t"}
	teammate := Claimant{Live: true, Sandbox: Off, Machine: "m", Rules: []string{"x", "y"}}
	save := SaveRecord{Saved: Artifact{Kind: Saved, Hash: "s"}, Labels: Artifact{Kind: Labels, Hash: "l"}, Merged: Artifact{Kind: Merged, Hash: "m"}}
	const versions = "artifacts:[{kind:saved,hash:s},{kind:labels,hash:l},{kind:merged,hash:m}]"
	byGit := save
	byGit.Stamp, byGit.Unit, byGit.ByGit, byGit.Difference = -1, "u", true, "d"
	for want, e := range map[string]Event{
		"kind:claim,task:T1,artifacts:[{kind:brief,hash:b}]":                                                                    NewClaim("T1", Claimant{}, brief, "", ""),
		"kind:claim,task:T1,artifacts:[{kind:brief,hash:b},{kind:base,hash:c}],branch:main,meta:{cause:take}":                   NewClaim("T1", Claimant{Takeover: true}, brief, "main", "c"),
		"kind:claim,task:T1,artifacts:[{kind:submission,hash:DIGEST}],live:true,meta:{machine:m,model:,rules:x, y,sandbox:off}": NewReviewClaim("T1", teammate, work),

		"kind:handoff,task:T1,role:coder,member:bob,text:n,live:true": NewHandoff("T1", Member{Name: "bob", Role: Coder}, true, "n"),
		"actor:baton,kind:release,task:T1,text:r":                     NewRelease("T1", "r"),
		"actor:baton,kind:release,task:T1,text:r,free:true":           NewFreeRelease("T1", "r"),
		"actor:baton,kind:release,task:T1,text:r,meta:{hub_only:w}":   NewHubOnlyRelease("T1", "r", "w"),

		"actor:baton,kind:release,task:T1,artifacts:[{kind:commit,hash:c}],text:r,free:true,meta:{tests:yes}":               NewTestsRelease("T1", "r", commit),
		"kind:submit,task:T1,artifacts:[{kind:commit,hash:c}],text:s,items:[f],gates:[g],grading:{},meta:{grade:unchecked}": NewSubmit("T1", "s", work, &Grading{}, []string{"f"}, []string{"g"}),

		"kind:approve,task:T1,artifacts:[{kind:submission,hash:DIGEST}],items:[e],meta:{no_terminal:yes,pages:1 of 2}": NewApprove("T1", work, []string{"e"}).WithPagesSeen(1, 2).WithoutTerminal(),

		"actor:baton,kind:reject,task:T1,items:[i,j]":                                              NewReject("T1", "i", "j"),
		"actor:baton,kind:reject,task:T1,items:[i],free:true":                                      NewConflictReject("T1", "i"),
		"actor:baton,kind:landing,task:T1,artifacts:[{kind:commit,hash:c}],branch:pr":              NewLanding("T1", commit, "pr"),
		"actor:baton,kind:land,task:T1":                                                            NewLand("T1", "", Artifact{}, ""),
		"actor:baton,kind:land,task:T1,artifacts:[{kind:commit,hash:c}],branch:main,meta:{tree:t}": NewLand("T1", "main", commit, "t"),
		"actor:baton,kind:block,task:T1,text:r":                                                    NewBlock("T1", "r"),
		"actor:baton,kind:block,task:T1,text:r,meta:{cause:plan}":                                  NewPlanBlock("T1", "r"),
		"actor:baton,kind:block,task:T1,text:r,meta:{cause:trust}":                                 NewTrustBlock("T1", "r"),
		"kind:answer,task:T1,text:a":                                                               NewAnswer("T1", "a"),
		"kind:answer,task:T1,text:a,free:true":                                                     NewUnblock("T1", "a"),
		"kind:cancel,task:T1,text:r":                                                               NewCancel("T1", "r"),
		"kind:reopen,task:T1,text:r,items:[i]":                                                     NewReopen("T1", "r", "i"),

		"kind:reopen,task:T1,artifacts:[{kind:commit,hash:c}],text:r,branch:main,meta:{cause:undo}": NewUndo("T1", "r", "main", commit),

		"kind:add,task:T1,spec:{title:t},below:T0,key:k,meta:{depth:2,origin:T9}": NewAdd("T1", spec, "T0").WithOrigin("T9", 2).WithKey("k"),
		"actor:human,kind:imported,task:T1,to:blocked,text:r,spec:{title:t}":      NewImportStopped("T1", spec, Blocked, "r"),
		"actor:human,kind:imported,task:T1,to:completed,spec:{title:t}":           NewImportCompleted("T1", spec, "", "", nil),

		"actor:baton,kind:imported,task:T1,artifacts:[{kind:commit,hash:c}],branch:main,meta:{grade:proven}": NewImportLanded("T1", Proven, "main", work),
		"actor:human,kind:edit,task:T1,causes:[e1],user:Ada,text:d,spec:{title:t},hand:true,meta:{commit:c}": NewEdit("T1", spec, "d").FromCommit("c", "Ada").ByHand("e1"),

		"actor:human,kind:move,task:T1,spec:{title:t}":                                   NewMove("T1", spec).ByHand(),
		"actor:human,kind:reorder,items:[T2,T1]":                                         NewReorder([]string{"T2", "T1"}),
		"actor:human,kind:archive,task:T1":                                               NewArchive("T1"),
		"actor:human,kind:restore,task:T1":                                               NewRestore("T1"),
		"actor:baton,kind:keep,task:T1,artifacts:[{kind:commit,hash:c}],causes:[e4]":     NewKeep("T1", 4, commit),
		"actor:baton,kind:keep,task:T1,artifacts:[{kind:commit,hash:c}],meta:{late:yes}": NewLateKeep("T1", commit),
		"actor:baton,kind:grade,task:T1,grading:{},meta:{grade:unchecked}":               NewGraded("T1", &Grading{}),
		"kind:view,task:T1,artifacts:[{kind:submission,hash:h}]":                         NewViewed("T1", "h"),
		"actor:baton,kind:notice,task:T1,text:n":                                         NewNotice("T1", "n"),
		"actor:baton,kind:notice,task:T1,text:the run stopped: r,meta:{cause:stop}":      NewStopNotice("T1", "r"),
		"actor:baton,kind:lost,task:T1,text:h":                                           NewLost("T1", "h"),
		"actor:baton,kind:found,task:T1":                                                 NewFound("T1"),
		"kind:accept,task:T1,text:r":                                                     NewAccepted("T1", "r"),
		"actor:baton,kind:rebranch,text:old,branch:new":                                  NewRebranch("old", "new"),

		"actor:human,kind:save," + versions + ",meta:{stamp:0}":                       NewSave(save),
		"actor:human,kind:save," + versions + ",text:d,meta:{by:git,stamp:-1,unit:u}": NewSave(byGit),
		"kind:start,items:[T1],branch:main,meta:{order:}":                             NewStart(StartRecord{Branch: "main", Only: []string{"T1"}}),

		"kind:start,text:g,meta:{optional:yes,order:any,own_tasks:yes,proof:p}": NewStart(StartRecord{Goal: "g", Order: OrderAny, Proof: "p", OwnTasks: true, Optional: true}),

		"kind:turn,text:s,tokens:3,usage:{input:3},meta:{coordination:yes,model:m}": NewTurn("", TurnRecord{Model: "m", Summary: "s", Tokens: 3, Usage: Usage{Input: 3}, Coordination: true}),

		"actor:baton,kind:check,task:T1,text:c,meta:{result:passed,tree:}": NewCheck("T1", CheckRecord{Command: "c", Result: Passed}),

		"actor:baton,kind:check,task:T1,artifacts:[{kind:output,hash:o}],meta:{again:e7,beside:yes,flaky:yes,machine:m,on:b,result:r,sandbox:off,tree:t}": NewCheck("T1", CheckRecord{
			Result: "r", Output: Artifact{Kind: Output, Hash: "o"}, Tree: "t", On: "b", Sandbox: Off, Machine: "m", Again: 7, Parallel: true, Flaky: true,
		}),

		"actor:baton,kind:refusal,task:T1,text:fact; remedy,items:[w],meta:{code:stale,verb:submit}": NewRefused("T1", Submit, Refuse(CodeStale, "remedy", "fact"), "w"),

		"kind:stop,text:r":              NewStop("r"),
		"actor:baton,kind:pause,text:r": NewPause("r"),
		"actor:baton,kind:rule,task:T1,text:x,meta:{rule:r,stage:tool}": NewRuleHit("T1", "r", "tool", "x"),
		"kind:mail,task:T1,member:bob,text:he,meta:{id:m1,sum:SUM}":     NewMail(Message{ID: "m1", Task: "T1", Text: "hello"}, "bob", "he"),
		"kind:read,task:T1,causes:[m1],items:[m1]":                      NewRead("T1", []string{"m1"}),
		"actor:baton,kind:limit,task:T1,text:x,meta:{limit:s}":          NewLimit("T1", "s", "x"),
		"actor:baton,kind:log,text:x":                                   NewLog("", "x"),
	} {
		if got := stored(t, e); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestBySetsTheActorAndPutsItsCausesFirst(t *testing.T) {
	ada := Member{Name: "ada", Role: Reviewer}
	e := NewRead("T1", []string{"m1"}).By(ada, "e1").CausedBy("e2")
	if e.member() != ada || !reflect.DeepEqual(e.Causes, []string{"e1", "m1", "e2"}) {
		t.Errorf("got %+v", e)
	}
	if e := NewHandoff("T1", Member{Name: "bob", Role: Coder}, false, "n").By(ada); e.Actor != "ada" || e.Role != Coder {
		t.Errorf("a handoff is by %q to a %q", e.Actor, e.Role)
	}
}

func TestMethodsLeaveTheirRequestUnchanged(t *testing.T) {
	e := NewPlanBlock("T1", "r")
	e.Artifacts = make([]Artifact, 0, 2)
	first := e.WithoutTerminal().WithArtifacts(Artifact{Hash: "1"})
	second := e.WithArtifacts(Artifact{Hash: "2"})
	if len(e.Meta) != 1 || first.Artifacts[0].Hash != "1" || second.Artifacts[0].Hash != "2" {
		t.Errorf("requests share state: %+v, %+v, %+v", e, first, second)
	}
}
