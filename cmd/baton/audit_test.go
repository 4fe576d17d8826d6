//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"baton/schema"
)

const state = ".git/baton/tasks.md/"

// rechain makes each line's prev and hash right again, as a forger would.
func rechain(lines []string) []string {
	hashes := regexp.MustCompile(`"prev":"\w*","hash":"\w+"`)
	prev := ""
	for i, line := range lines {
		at := hashes.FindStringIndex(line)
		body := line[:at[0]] + `"prev":"` + prev + `"`
		prev = schema.Sum([]byte(body))
		lines[i] = body + `,"hash":"` + prev + `"` + line[at[1]:]
	}
	return lines
}

func TestVerifyFindsTampering(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, one)
	p.script(diligent)
	p.baton("send", "coder-1", "Mind the gap")
	p.run(0)
	p.sh("cp -Rp . ../sound")
	approval := p.events("approve")[0].Seq
	journal := func(change func(lines []string) []string) func() {
		return func() {
			lines := slices.Collect(strings.Lines(p.read(state + "journal.jsonl")))
			p.write(state+"journal.jsonl", strings.Join(change(lines), ""))
		}
	}
	swap := func(old, with string) func([]string) []string {
		return func(lines []string) []string {
			lines[approval-1] = strings.Replace(lines[approval-1], old, with, 1)
			return lines
		}
	}
	forge := func(old, with string) func([]string) []string {
		return func(lines []string) []string { return rechain(swap(old, with)(lines)) }
	}
	drop := func(lines []string) []string { return slices.Delete(lines, approval-1, approval) }
	cut := func(lines []string) []string { return lines[:approval-1] }
	delay := func(lines []string) []string {
		lines[approval-1], lines[approval] = lines[approval], lines[approval-1]
		return lines
	}
	at := func(what string) string { return fmt.Sprintf("event %d: %s", approval, what) }
	for want, tamper := range map[string]func(){
		at("it does not match its hash"):    journal(swap("shows", "hides")),
		at("it is missing or out of order"): journal(drop),
		at("it is missing or out"):          journal(delay),
		at("the journal ends before it"):    journal(cut),
		at("it breaks a rule"):              journal(forge(`"actor":"reviewer-1"`, `"actor":"coder-1"`)),
		"on an approval that the journal does not have": func() { // with every other anchor gone
			journal(forge("shows", "hides"))()
			p.sh("rm -rf " + state + "cache .git/refs/baton/records; git checkout -q tasks.md")
		},
		"its diff is missing or changed": func() { p.write(state+"objects/"+schema.Find(p.task("T1").Artifacts, schema.Diff).Hash, "other") },
		"missing from coder-1's mailbox": func() {
			p.write(state+"mail/coder-1.jsonl", strings.Replace(p.read(state+"mail/coder-1.jsonl"), "gap", "cap", 1))
		},
		"is not in the repository": func() { p.sh("rm -rf .git/refs/baton/pins; git prune") },
	} {
		p.sh("rm -rf .git; cp -Rp ../sound/. .")
		tamper()
		const fingerprint = "find . -type f -exec cksum {} + | sort"
		before := p.sh(fingerprint)
		p.holds(p.exits(3, "verify"), want)
		p.equal(p.sh(fingerprint) == before, true)
	}
}

func TestTheRecordTravels(t *testing.T) {
	skipMediumIfShort(t)
	p := parallel(t, "- [ ] Ours\n")
	p.script(func(r request) reply { return r.Steps(shell("echo ghp_$(printf %036d 7); echo x > "+r.Task()), done) })
	p.baton("send", "human", "Remember this")
	p.run(0)
	p.equal(p.sh("grep -rl ghp_0000 .git/baton || true"), "")
	events := p.baton("log")
	p.sh("rm -rf .git/baton")
	p.holds(p.baton("log")+p.baton("inbox")+p.baton("verify"), "has been restored", events, "Remember this")
	p.holds(p.exits(1, "show", "T1", "--transcript"), "no such file") // they stay local

	p.sh("git commit -qam ledger; git clone -q . ../other")
	other := *p
	other.dir += "/../other"
	other.write(".baton/team.yaml", "transcripts: share\n")
	other.baton("add", "Theirs")
	other.run(0)
	p.sh("git pull -q ../other; git fetch -q ../other 'refs/baton/*:refs/baton/*'")
	p.holds(p.baton("why", "T2:1")+p.baton("why", "T1:1")+p.baton("verify"), "T2 Theirs", "run T2; transcript", "T1 Ours")
	p.equal(strings.Count(p.sh("git for-each-ref refs/baton/records"), "\n"), 1)
}

func TestLogFollows(t *testing.T) {
	p := parallel(t, one)
	p.baton("claim", "--as", "ada")
	cmd := p.command("baton", "log", "--follow", "--actor", "ben", "--since", "1h")
	out, err := os.Create(filepath.Join(p.home, "followed"))
	p.must(err)
	cmd.Stdout = out
	p.must(cmd.Start())
	p.baton("send", "ada", "Hello", "--as", "ben")
	p.eventually("it prints", func() bool {
		return p.exists("../home/followed") && strings.Contains(p.read("../home/followed"), "ben wrote to ada: Hello")
	})
	p.must(cmd.Process.Signal(os.Interrupt))
	p.must(cmd.Wait())
	p.holds(p.read("../home/followed")+p.baton("log", "--until", "2001-01-01"), "!claimed")
}

// Every format that was ever released has a folder here, which must open whole.
func TestStoredFormatsOpen(t *testing.T) {
	folders, _ := filepath.Glob("../../testdata/format/*")
	if len(folders) == 0 {
		t.Fatal("no fixtures")
	}
	for _, folder := range folders {
		p := newProject(t, "")
		p.dir += "/../stored"
		p.must(os.CopyFS(p.dir, os.DirFS(folder)))
		p.holds(p.baton("verify"), p.read("want/verify"))
		for _, want := range []string{"list", "log", "inbox"} {
			// Later versions may add keys, but each that was there must keep its value.
			got := p.baton(want, "--json")
			old := p.read("want/" + want)
			p.holds(got, regexp.MustCompile(`"\w+":("[^"]*"|\w+)`).FindAllString(old, -1)...)
			p.equal(strings.Count(got, "\n"), strings.Count(old, "\n"))
		}
		p.holds(p.baton("show", "T1", "--diff"), "+A fee")
		p.write("tasks.md", strings.Replace(p.read("want/stale.md"), "Ship", "Ship it", 1))
		p.holds(p.baton("approve", "T2", "--as", "cy", "--evidence", "fine")+p.read("tasks.md"), "T2 is completed", "Ship it")
		p.baton("verify")
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	p := parallel(t, one)
	p.baton("claim", "--as", "ada")
	p.write(state+"journal.jsonl", p.read(state+"journal.jsonl")+`{"seq":4,"v":2}`+"\n")
	p.holds(p.exits(2, "list"), "format 2", "upgrade baton")
}
