package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

// The guard is tested as a function: nothing here connects to these addresses.
func TestGuard(t *testing.T) {
	for address, isPublic := range map[string]bool{
		"127.0.0.1":       false,
		"::1":             false,
		"0.0.0.0":         false,
		"10.1.2.3":        false,
		"172.16.0.1":      false,
		"192.168.1.1":     false,
		"169.254.1.1":     false,
		"100.64.0.1":      false,
		"::ffff:10.0.0.1": false,
		"fd00::1":         false,
		"fe80::1%eth0":    false,
		"64:ff9b::a00:1":  false,
		"224.0.0.1":       false,
		"203.0.113.7":     true,
		"2001:db8::1":     true,
	} {
		addr := netip.AddrPortFrom(netip.MustParseAddr(address), 80)
		if err := guard("host", addr, nil); (err == nil) != isPublic {
			t.Errorf("%s: %v", address, err)
		}
		if err := guard("host", addr, []string{"HOST"}); err != nil {
			t.Errorf("%s, allowed by name: %v", address, err)
		}
	}
}

func TestFetchLimitsAndRedirects(t *testing.T) {
	var other *httptest.Server
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case "/binary":
			fmt.Fprint(w, "\x00\x01\x02")
		default:
			fmt.Fprint(w, strings.Repeat("x", maxBytes+1))
		}
	})
	allowed := httptest.NewServer(handler)
	other = httptest.NewServer(handler)
	defer allowed.Close()
	defer other.Close()
	for path, want := range map[string]string{"/away": "loopback or private", "/binary": "not text", "/long": "past the limit"} {
		text, err := Fetch(t.Context(), allowed.URL+path, []string{strings.TrimPrefix(allowed.URL, "http://")})
		pastLimit := text[min(len(text), maxBytes):]
		if got := fmt.Sprint(pastLimit, err); !strings.Contains(got, want) {
			t.Errorf("%s: %s", path, got)
		}
	}
}
