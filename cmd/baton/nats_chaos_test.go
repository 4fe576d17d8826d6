//go:build linux

package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"baton/schema"
	"baton/testdata/tools/harness"
)

var chaosHosts = flag.Int("chaos-hosts", 3, "how many joined hosts the chaos has")

const (
	bridgeAddress = "10.77.0.1"
	chaosLease    = 5 * time.Second
)

const hostsChaosSettings = `-- .baton/team.yaml --
settle: 100ms
lease: %s
checks: 'true'
checkers: [host1, host2]
`

// A host's models would lie across the links that are cut, so its tasks are commands, and so is its reviewer.
const hostSettings = `teammates:
  - role: reviewer
    protocol: stdin
    agent: >-
      cat > /dev/null; echo '{"name":"approve","arguments":{"evidence":["the change shows it"]}}'
`

// A host is a machine in a network namespace of its own, at the far end of a link.
type host struct {
	*project
	link, namespace string
	joined          *exec.Cmd
	mendAt          time.Time // zero unless its link is cut
}

// A hostChaos is a hub, its hosts, and what keeps happening to them.
type hostChaos struct {
	*cluster
	random *rand.Rand
	hub    *harness.Process
	hosts  []*host
	faults map[string]int
}

// It makes links and a bridge, so it runs only in an empty network of its own: go test -exec 'unshare -rn'.
func TestHostsUnderFaults(t *testing.T) {
	tier(t, "namespaces", "nats-server", "ip", "unshare", "nsenter")
	refuseARealNetwork(t)
	seed := cmp.Or(*chaosSeed, rand.Uint64())
	t.Logf("-seed %d", seed)
	p := newProject(t, bulleted(*chaosTasks, "Task\n  - exec: ´sleep 1; echo %[1]d > T%[1]d.txt´")+fmt.Sprintf(hostsChaosSettings, chaosLease))
	p.Sh("ip link set lo up; ip link add lan type bridge; ip address add " + bridgeAddress + "/24 dev lan; ip link set lan up")
	s := &hostChaos{cluster: clusterOn(p, bridgeAddress, harness.HostNames(*chaosHosts)...), random: rand.New(rand.NewPCG(seed, 0)), faults: map[string]int{}}
	s.hub = s.serve("--watch")
	for i, name := range harness.HostNames(*chaosHosts) {
		s.hosts = append(s.hosts, s.wire(name, i+2))
	}

	deadline := time.Now().Add(*patience)
	for st := p.Status(); st.Counts[schema.Completed] < *chaosTasks; st = p.Status() {
		if time.Now().After(deadline) || st.Counts[schema.Blocked] > 0 {
			t.Fatalf("stuck at %v after %v: %+v\n%s", st.Counts, s.faults, st.Needs, p.Baton("log"))
		}
		s.injectFault()
		s.awaitProgress()
	}
	p.Baton("stop")
	s.hub.Ends(0)
	t.Logf("%v; %d claims, of which %d were taken back", s.faults, len(p.Events("claim")), len(p.Events("release")))
	p.EachLandedOnce(*chaosTasks)
	for _, h := range s.hosts {
		p.Must(h.joined.Process.Signal(os.Interrupt))
		p.Must(h.joined.Wait()) // none has given up
	}
}

func refuseARealNetwork(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 {
			t.Fatalf("%s is up, so this network is in use: run it as just chaos does", each.Name)
		}
	}
}

// wire gives a host its namespace and its link, and starts it.
func (s *hostChaos) wire(name string, number int) *host {
	h := &host{project: s.machine(name), link: name}
	h.Write(".baton/team.yaml", hostSettings)
	holder := h.Command("unshare", "--net", "sh", "-c", "touch ready; exec sleep infinity")
	s.Must(holder.Start())
	s.Cleanup(func() {
		_ = holder.Process.Kill()
		_ = holder.Wait()
	})
	s.Eventually("a namespace", func() bool { return os.Remove(filepath.Join(h.Dir, "ready")) == nil })
	h.namespace = strconv.Itoa(holder.Process.Pid)
	h.Sh(fmt.Sprintf(`ip link add %[1]s type veth peer name wire netns %[2]s; ip link set %[1]s master lan up
		nsenter --net --target %[2]s sh -ec 'ip link set lo up; ip address add 10.77.0.%[3]d/24 dev wire; ip link set wire up'`,
		h.link, h.namespace, number))
	s.boot(h)
	return h
}

func (s *hostChaos) boot(h *host) {
	workers := strconv.Itoa(max(1, *chaosTeam / *chaosHosts / 2))
	h.joined = h.Command("nsenter", "--net", "--target", h.namespace,
		"baton", "join", s.URL(), "--watch", "--role", "coder,reviewer", "--workers", workers)
	s.Must(h.joined.Start())
	joined := h.joined
	s.Cleanup(func() {
		_ = joined.Process.Kill()
		_ = joined.Wait()
	})
}

// injectFault causes one fault. Each kind occurs once, and then the kinds are chosen at random.
func (s *hostChaos) injectFault() {
	kinds := []string{"cut a link past its lease", "kill a host", "kill the server", "kill the hub", "cut a link briefly"}
	kind := kinds[s.random.IntN(len(kinds))]
	if len(s.faults) < len(kinds) {
		kind = kinds[len(s.faults)]
	}
	h := s.hosts[s.random.IntN(len(s.hosts))]
	s.Eventually("each host has joined once", func() bool { return len(s.Status().Members) >= 2+2*len(s.hosts) })
	switch kind {
	case "cut a link past its lease":
		h.cut(2 * chaosLease)
	case "cut a link briefly":
		h.cut(chaosLease / 4)
	case "kill a host":
		h.restoreLink()
		s.Must(h.joined.Process.Kill())
		_ = h.joined.Wait()
		s.boot(h)
		s.awaitGreeting(h)
	case "kill the server":
		s.KillServer()
		time.Sleep(time.Duration(s.random.IntN(2000)) * time.Millisecond)
		s.StartServer()
	case "kill the hub":
		s.Must(s.hub.Process.Kill())
		s.hub.Ends(-1)
		s.hub = s.serve("--watch")
	}
	s.faults[kind]++
}

// awaitGreeting lets a host connect: one that cannot reach the server at its start ends, as it would for a wrong URL.
func (s *hostChaos) awaitGreeting(h *host) {
	greetings := func() string { return s.Sh("baton log --kind log | grep -c '" + h.link + " joined' || true") }
	before := greetings()
	for deadline := time.Now().Add(chaosLease); greetings() == before && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}
}

// awaitProgress waits until another task has landed, and fixes each link when its time comes.
func (s *hostChaos) awaitProgress() {
	landed := func() int { return s.Status().Counts[schema.Completed] }
	before := landed()
	s.Eventually("a task lands", func() bool {
		time.Sleep(500 * time.Millisecond)
		for _, h := range s.hosts {
			if time.Now().After(h.mendAt) {
				h.restoreLink()
			}
		}
		return before == *chaosTasks || landed() > before
	})
}

// cut drops all that the host sends or is sent, and tells neither end.
func (h *host) cut(long time.Duration) {
	h.Sh("ip link set " + h.link + " nomaster")
	h.mendAt = time.Now().Add(long)
}

func (h *host) restoreLink() {
	if !h.mendAt.IsZero() {
		h.Sh("ip link set " + h.link + " master lan")
	}
	h.mendAt = time.Time{}
}
