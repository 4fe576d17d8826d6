//go:build linux

package bench

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"baton/schema"
	"baton/teammate/model/scripted"
	"baton/testdata/tools/harness"
)

var (
	benchHosts     = flag.Int("hosts", 8, "how many joined hosts BenchmarkHosts has")
	benchTeammates = flag.Int("hosts-team", 256, "how many teammates they have in all: half authors, half reviewers")
	benchHostTasks = flag.Int("hosts-tasks", 2000, "how many tasks they do")
)

// cpuOf returns the seconds of CPU that a process has used itself, and that its ended children have.
func cpuOf(pid int) (own, children float64) {
	const ticks = 100
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, afterName, _ := strings.Cut(string(stat), ") ")
	var times [4]float64
	_, _ = fmt.Sscan(strings.Join(strings.Fields(afterName)[11:15], " "), &times[0], &times[1], &times[2], &times[3])
	return (times[0] + times[1]) / ticks, (times[2] + times[3]) / ticks
}

// peakOf returns the most memory that a process has had, in MB.
func peakOf(pid int) (mb float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &mb)
	return mb / 1024
}

// BenchmarkHosts has joined hosts, all on this machine, do independent tasks with a model that answers at once.
// The hub runs the check, which costs nothing itself.
func BenchmarkHosts(b *testing.B) {
	tasks := *benchHostTasks
	defer func(usual time.Duration) { *harness.Patience = usual }(*harness.Patience)
	*harness.Patience += time.Duration(tasks) * time.Second // the hub and its hosts last for all of it
	p := benchProject(b, harness.Bulleted(tasks, "Task")+"-- .baton/team.yaml --\nsettle: 0s\nchecks: 'true'\n")
	p.Script(func(r scripted.Request) scripted.Reply {
		p.ForgetRequests()
		return harness.Diligent(r)
	})
	nats := p.StartNATS("127.0.0.1", harness.HostNames(*benchHosts)...)
	began := time.Now()
	hub := p.Start("run", "--serve", nats.URL(), "--workers", "0", "--watch")
	var hosts []*harness.Process
	for _, name := range harness.HostNames(*benchHosts) {
		machine := p.Machine(name)
		machine.Env = append(machine.Env, nats.Credentials(name)...)
		hosts = append(hosts, machine.Start("join", nats.URL(), "--role", "coder,reviewer", "--workers", strconv.Itoa(*benchTeammates / *benchHosts / 2)))
	}
	for deadline := began.Add(*harness.Patience); p.Status().Counts[schema.Completed] < tasks; time.Sleep(2 * time.Second) {
		if time.Now().After(deadline) {
			b.Fatalf("stuck at %v", p.Status().Counts)
		}
	}
	b.ReportMetric(time.Since(began).Seconds(), "s")
	perTask := func(seconds float64) float64 { return 1000 * seconds / float64(tasks) }
	own, children := cpuOf(hub.Process.Pid)
	server, _ := cpuOf(nats.Server.Process.Pid)
	all := 0.0
	for _, h := range hosts {
		own, children := cpuOf(h.Process.Pid)
		all += own + children
	}
	b.ReportMetric(perTask(own), "hub-cpu-ms/task")
	b.ReportMetric(perTask(children), "hub-git-and-checks-cpu-ms/task")
	b.ReportMetric(perTask(server), "server-cpu-ms/task")
	b.ReportMetric(perTask(all), "hosts-cpu-ms/task")
	b.ReportMetric(peakOf(hub.Process.Pid), "hub-MB")
	b.ReportMetric(1024*peakOf(hub.Process.Pid)/float64(tasks), "hub-KB/task")
	b.ReportMetric(float64(tasks)*300/(own+children), "authors/hub-core-at-5-min-a-task")
	b.ReportMetric(float64(len(p.Events("release"))), "claims-taken-back")
	p.Baton("stop")
	p.EachLandedOnce(tasks)
}
