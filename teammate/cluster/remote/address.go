package remote

// This file reads a server's URL, and decides whether the connection needs TLS.

import (
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"baton/schema"
)

// insecureScheme is how the user allows an unencrypted connection to another host.
const insecureScheme = "nats+insecure"

// Address is where a server is.
type Address struct{ url *url.URL }

// ParseAddress reads a server's URL. It never repeats one, which may hold a password.
func ParseAddress(text string) (Address, error) {
	u, err := url.Parse(text)
	isList := strings.Contains(text, ",") // the client would connect to each part
	if err != nil || isList || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", insecureScheme}, u.Scheme) {
		return Address{}, schema.Refuse(schema.BadInput, "write it as nats://HOST:4222, or tls://HOST:4222", "that is not a NATS server's URL")
	}
	return Address{u}, nil
}

// String returns the address without its credentials.
func (a Address) String() string { return a.url.Scheme + "://" + a.url.Host }

// User returns the user that connects, or "".
func (a Address) User() string {
	if _, hasPassword := a.url.User.Password(); hasPassword { // otherwise it is a token
		return a.url.User.Username()
	}
	return os.Getenv(userVariable)
}

// dialURL returns the address as the NATS client reads it.
func (a Address) dialURL() string {
	u := *a.url
	if u.Scheme == insecureScheme {
		u.Scheme = "nats"
	}
	return u.String()
}

// security requires TLS, except on loopback or where the user has opted out. Such an exception
// is for one host, so the client then connects to no other server of a cluster.
func (a Address) security() nats.Option {
	if a.url.Scheme == insecureScheme || a.url.Scheme == "nats" && a.isLoopback() {
		return nats.IgnoreDiscoveredServers()
	}
	return nats.Secure()
}

func (a Address) isLoopback() bool {
	host := a.url.Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
