package sandbox

// This file says which hosts a session may connect to.

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"baton/ledger/disk"
)

// An endpoint is a host, *.DOMAIN or *, with a port. Port 0 is any.
type endpoint struct {
	host string
	port int
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, strconv.Itoa(e.port)) }

// parseEndpoint reads HOST, HOST:PORT or a URL.
func parseEndpoint(text string) (endpoint, error) {
	address := text
	if !strings.Contains(text, "://") {
		address = "tcp://" + text
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme == "tcp" && (u.Path != "" || u.User != nil) {
		return endpoint{}, fmt.Errorf("%q is not a host", text)
	}
	schemePorts := map[string]string{"http": "80", "https": "443"}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), schemePorts[u.Scheme], "0"), 10, 16)
	if err != nil {
		return endpoint{}, fmt.Errorf("%q has no valid port", text)
	}
	e := endpoint{host: strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), port: int(port)}
	if isLoopback(e.host) {
		e.host = "localhost"
	}
	return e, nil
}

// CheckHost returns why an entry of [Policy.Network] cannot work, or nil.
func CheckHost(text string) error {
	e, err := parseEndpoint(text)
	switch {
	case err != nil:
		return err
	case e.host == "localhost" && e.port == 0:
		return fmt.Errorf("%q has no port", text)
	case e.host != "*" && strings.Contains(strings.TrimPrefix(e.host, "*."), "*"):
		return fmt.Errorf("%q has a * that is not its first label", text)
	}
	return nil
}

// endpoints parses entries, and leaves out those that name no host.
func endpoints(entries []string) (all []endpoint) {
	for _, entry := range entries {
		if e, err := parseEndpoint(entry); err == nil && !slices.Contains(all, e) {
			all = append(all, e)
		}
	}
	return all
}

func isLoopback(host string) bool {
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}, host)
}

func (e endpoint) covers(target endpoint) bool {
	domain, isWildcard := strings.CutPrefix(e.host, "*.")
	hostMatches := e.host == target.host || isWildcard && strings.HasSuffix(target.host, "."+domain)
	return hostMatches && (e.port == 0 || e.port == target.port)
}

// publicRegistries are the hosts from which the common package managers download.
var publicRegistries = strings.Fields(`proxy.golang.org sum.golang.org storage.googleapis.com
	pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com
	registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io npm.jsr.io
	crates.io index.crates.io static.crates.io static.rust-lang.org
	repo.maven.apache.org repo1.maven.org maven.google.com dl.google.com plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org
	rubygems.org index.rubygems.org repo.packagist.org api.nuget.org repo.hex.pm builds.hex.pm pub.dev`)

// lockFiles are the files of a project that say where its packages come from.
var lockFiles = strings.Fields(`package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml .npmrc .yarnrc.yml uv.lock poetry.lock
	Pipfile.lock requirements*.txt Cargo.lock .cargo/config.toml Gemfile.lock pom.xml *.gradle *.gradle.kts
	gradle/wrapper/gradle-wrapper.properties .mvn/wrapper/maven-wrapper.properties`)

var (
	anyURL = pattern(`(https?://[^\s,|"'<>\\]+)`)
	// registryURL leaves out a lock file's other links, such as those for funding.
	registryURL = pattern(`(?i)(?:resolved|tarball|registry\w*|source|remote|index|index-url|distributionUrl|\burl ?=?|\buri)`+
		`["':= (]*(?:\w+\+)?(https?\\?://[^\s,"'<>]+)`, `(?s)<(?:pluginR|r)epository>.*?<url>\s*(https?://[^\s<]+)`)
	fundingLink = pattern(`(?s)"funding": *(?:\{.*?\}|\[.*?\])`)
)

// projectRegistries lists the registries that the lock files of a checkout name, down to two directories.
func projectRegistries(checkout string) []endpoint {
	const largest = 64 << 20
	var urls []string
	for _, name := range lockFiles {
		for _, dir := range []string{"", "*", "*/*"} {
			matches, _ := filepath.Glob(filepath.Join(checkout, dir, name)) // the patterns are valid
			for _, path := range matches {
				if strings.Contains(path, "/node_modules/") {
					continue
				}
				data, _ := disk.ReadFile(path, largest) // if unreadable, its registries are refused, and the denial names them
				urls = append(urls, captured(registryURL(), fundingLink().ReplaceAllString(string(data), ""))...)
			}
		}
	}
	for i, u := range urls {
		urls[i] = strings.Replace(u, `\:`, ":", 1) // as a properties file escapes it
	}
	return slices.DeleteFunc(endpoints(urls), func(e endpoint) bool { return strings.Contains(e.host, "*") })
}

// rules are the hosts that a session may connect to.
type rules struct {
	named      []endpoint        // by the user, so they may have any address
	registries func() []endpoint // these may be on a private network, but not on this machine
	offline    bool              // not even the public registries
	public     bool              // every public host
}

func (p Policy) rules(settings string) rules {
	r := rules{named: endpoints(p.Provider), registries: func() []endpoint { return nil }}
	if p.Offline {
		r.offline = true
		return r
	}
	r.public = p.Setup && p.OnBranch
	named := slices.Concat(p.Provider, p.Network, captured(anyURL(), settings))
	r.named = slices.DeleteFunc(endpoints(named), func(e endpoint) bool {
		r.public = r.public || e.host == "*"
		return e.host == "*"
	})
	r.registries = sync.OnceValue(func() []endpoint {
		if p.Checkout == "" {
			return endpoints(p.Downloads)
		}
		return append(projectRegistries(p.Checkout), endpoints(p.Downloads)...)
	})
	return r
}

// addressTest returns a test of the addresses that a target may have, or nil if the target is refused.
func (r rules) addressTest(target endpoint) func(netip.Addr) bool {
	covers := func(e endpoint) bool { return e.covers(target) }
	elsewhere := func(ip netip.Addr) bool { return ip.IsGlobalUnicast() && !isThisMachine(ip) }
	isWeb := target.port == 443 || target.port == 80
	switch {
	case slices.ContainsFunc(r.named, covers):
		return func(netip.Addr) bool { return true }
	case r.offline:
		return nil
	case isWeb && slices.Contains(publicRegistries, target.host):
		return elsewhere
	case slices.ContainsFunc(r.registries(), covers):
		return elsewhere
	case r.public:
		return func(ip netip.Addr) bool { return IsPublic(ip) && !isThisMachine(ip) }
	}
	return nil
}

// isThisMachine reports whether an address is one of this machine's own, or may be.
func isThisMachine(ip netip.Addr) bool {
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(address net.Addr) bool { return strings.HasPrefix(address.String(), ip.String()+"/") })
}

// reserved lists ranges that are not public though netip calls them global:
// shared and benchmark space, and IPv6 forms that carry an IPv4 address.
var reserved = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
	"::/96", "64:ff9b::/32", "2001::/32", "2002::/16", "fec0::/10",
}

// IsPublic reports whether an address is on the internet, and not on this machine or a private network.
func IsPublic(ip netip.Addr) bool {
	isReserved := slices.ContainsFunc(reserved, func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(ip) })
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !isReserved
}

// A forward is a listener in the session's own network that leads to a named host.
// It serves clients that know nothing of proxies, such as a database's.
type forward struct {
	listen string
	target endpoint
}

// forwards returns a forward for each named host, and the lines of /etc/hosts that lead to them.
func (r rules) forwards() (all []forward, hosts string) {
	addresses := map[string]string{"localhost": "127.0.0.1"}
	for _, e := range r.named {
		ip, err := netip.ParseAddr(e.host)
		switch {
		case strings.Contains(e.host, "*") || err == nil && !ip.Is4():
			continue
		case err == nil:
			addresses[e.host] = e.host
		case addresses[e.host] == "":
			n := len(addresses)
			addresses[e.host] = fmt.Sprintf("127.77.%d.%d", n/250, n%250+1)
			hosts += addresses[e.host] + " " + e.host + "\n"
		}
		e.port = cmp.Or(e.port, 443)
		f := forward{listen: endpoint{host: addresses[e.host], port: e.port}.String(), target: e}
		if !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	return all, hosts
}

// openPorts lists the ports that the rules name.
func (r rules) openPorts() (ports []int) {
	for _, e := range r.named {
		if e.port != 0 {
			ports = append(ports, e.port)
		}
	}
	return ports
}
