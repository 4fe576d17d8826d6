package sandbox

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestRulesDecideByHostAndAddress(t *testing.T) {
	checkout := t.TempDir()
	for name, text := range map[string]string{
		"package-lock.json": `{"resolved": "https://npm.corp.example/a.tgz", "funding": {"url": "https://funding.example/me"}}`,
		"api/uv.lock":       `source = { registry = "https://pypi.corp.example:8443/simple" }`,
		"Cargo.lock":        `source = "git+https://git.example/dep#1"`,
		"pom.xml":           "<url>https://home.example</url><repository>\n<url>https://maven.example/</url></repository>",
	} {
		path := filepath.Join(checkout, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const public, private, loopback, linkLocal = "192.0.2.1", "10.0.0.1", "127.0.0.1", "169.254.0.1"
	usual := Policy{Checkout: checkout, Network: []string{"db.example:5432", "*.Example.org"}}
	for _, c := range []struct {
		policy          Policy
		target, address string
		want            bool
	}{
		{usual, "registry.npmjs.org:443", public, true},
		{usual, "registry.npmjs.org:22", public, false},
		{usual, "registry.npmjs.org:443", loopback, false},
		{usual, "npm.corp.example:443", private, true},
		{usual, "npm.corp.example:443", linkLocal, false},
		{usual, "pypi.corp.example:8443", private, true},
		{usual, "git.example:443", public, true},
		{usual, "maven.example:443", public, true},
		{usual, "home.example:443", public, false},
		{usual, "funding.example:443", public, false},
		{usual, "db.example:5432", private, true},
		{usual, "db.example:22", private, false},
		{usual, "api.example.org:443", public, true},
		{usual, "notexample.org:443", public, false},
		{Policy{Network: []string{"*"}}, "any.example:443", public, true},
		{Policy{Network: []string{"*"}}, "any.example:443", private, false},
		{Policy{Setup: true, OnBranch: true}, "any.example:443", public, true},
		{Policy{Setup: true, OnBranch: true}, "any.example:443", loopback, false},
		{Policy{Setup: true}, "any.example:443", public, false},
		{Policy{Setup: true, Downloads: []string{"any.example:443"}}, "any.example:443", public, true},
		{Policy{Offline: true}, "registry.npmjs.org:443", public, false},
	} {
		test := c.policy.rules("").addressTest(endpoints([]string{c.target})[0])
		if got := test != nil && test(netip.MustParseAddr(c.address)); got != c.want {
			t.Errorf("%s at %s under %+v: got %t", c.target, c.address, c.policy, got)
		}
	}
}

func TestCheckHost(t *testing.T) {
	for entry, valid := range map[string]bool{
		"*": true, "api.example.com": true, "localhost:5432": true, "*.example.com:443": true, "https://api.example.com/v1": true, "[::1]:80": true,
		"": false, "localhost": false, "a b": false, "api.example.com/v1": false, "db:99999": false, "api.*.com": false,
	} {
		if err := CheckHost(entry); (err == nil) != valid {
			t.Errorf("%q: got %v", entry, err)
		}
	}
}

func TestTheLoginOfTheUsersProxyIsSentOnlyToIt(t *testing.T) {
	upstream, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer upstream.Close()
	go func() {
		conn, err := upstream.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		r, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil || r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic bWU6bWFkZXVw" {
			fmt.Fprint(conn, "HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
			return
		}
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\ngreetings from "+r.Host+"\n")
	}()
	p := newProxy(Policy{Network: []string{"localhost:1"}}.rules(""))
	defer p.stop()
	p.upstream = http.ProxyURL(&url.URL{Scheme: "http", Host: upstream.Addr().String(), User: url.UserPassword("me", "madeup")})
	conn, err := p.dial(t.Context(), endpoint{host: "localhost", port: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got, _ := bufio.NewReader(conn).ReadString('\n'); got != "greetings from localhost:1\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheSeatbeltProfileDeniesByDefault(t *testing.T) {
	const hostile = `/Users/me/a"))(allow default)`
	args := seatbeltArguments(helperSpec{
		Access:      access{Read: []string{"/usr"}, Write: []string{hostile}},
		ClosedPorts: portsInNetstat("tcp4  0  0  127.0.0.1.5432  *.*  LISTEN\ntcp46 0 0 *.6379 *.* LISTEN\ntcp4 0 0 127.0.0.1.50000 127.0.0.1.5432 ESTABLISHED\n"),
		OpenPorts:   []int{6379},
	}, nil)
	profile := args[len(args)-1]
	if !strings.HasPrefix(profile, "(version 1)\n(deny default)") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile is malformed:\n%s", profile)
	}
	for _, forbidden := range []string{"allow default", "lsopen", "appleevent", "job-creation", "localhost:6379", "localhost:50000"} {
		if strings.Contains(profile, forbidden) {
			t.Errorf("the profile has %q", forbidden)
		}
	}
	if !strings.Contains(profile, `(deny network-outbound (remote ip "localhost:5432"))`) || !slices.Contains(args, "P1="+hostile) {
		t.Errorf("got %q", args)
	}
}
