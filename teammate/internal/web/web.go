// Package web fetches pages as text, and searches, for roles that may. It
// checks each address at the moment of connecting, so neither a redirect nor a
// name can lead to this machine or its network.
package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/k3a/html2text"
)

const (
	maxBytes = 2 << 20
	timeout  = 30 * time.Second
)

// reserved lists ranges that are not public though netip calls them global:
// shared and benchmark space, and IPv6 forms that carry an IPv4 address.
var reserved = []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/96", "64:ff9b::/32", "2001::/32", "2002::/16", "fec0::/10"}

// guard refuses an address that is not public, unless allow names its host or its range.
func guard(host string, addr netip.AddrPort, allow []string) error {
	ip := addr.Addr().Unmap().WithZone("")
	within := func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		return err == nil && prefix.Contains(ip)
	}
	allowed := slices.ContainsFunc(allow, func(a string) bool {
		return within(a) || a == ip.String() || strings.EqualFold(a, host) || strings.EqualFold(a, net.JoinHostPort(host, fmt.Sprint(addr.Port())))
	})
	if allowed || ip.IsGlobalUnicast() && !ip.IsPrivate() && !slices.ContainsFunc(reserved, within) {
		return nil
	}
	return fmt.Errorf("%s is a loopback or private address; the person can allow it under allow.fetch in team.yaml", ip)
}

func get(ctx context.Context, client *http.Client, address string) (body []byte, kind string, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	req.Header.Set("User-Agent", "baton")
	res, err := client.Do(req)
	if err != nil {
		return nil, "", err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return nil, "", fmt.Errorf("%s answered %s", req.URL.Host, res.Status)
	}
	body, err = io.ReadAll(io.LimitReader(res.Body, maxBytes))
	return body, res.Header.Get("Content-Type"), err
}

// Fetch returns a page as text.
func Fetch(ctx context.Context, address string, allow []string) (string, error) {
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, target string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(target)
		dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
			addr, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return guard(host, addr, allow)
		}}
		return dialer.DialContext(ctx, network, target)
	}}
	body, kind, err := get(ctx, &http.Client{Transport: transport}, address)
	if err != nil {
		return "", err
	}
	text, sniffed := strings.ToValidUTF8(string(body), "\ufffd"), http.DetectContentType(body)
	if strings.Contains(kind, "html") || kind == "" && strings.Contains(sniffed, "html") {
		text = html2text.HTML2TextWithOptions(text, html2text.WithUnixLineBreaks(), html2text.WithLinksInnerText(), html2text.WithListSupport())
	} else if !strings.HasPrefix(sniffed, "text/") {
		return "", fmt.Errorf("it is %s, not text", sniffed)
	}
	if len(body) == maxBytes {
		text += "\n[the page goes on past the limit of 2 MiB]"
	}
	return text, nil
}

// Search asks a SearXNG server, which the person chose, and lists what it found.
func Search(ctx context.Context, server, query string) (string, error) {
	body, _, err := get(ctx, http.DefaultClient, strings.TrimRight(server, "/")+"/search?format=json&q="+url.QueryEscape(query))
	var page struct {
		Results []struct{ Title, URL, Content string }
	}
	if err == nil {
		err = json.Unmarshal(body, &page)
	}
	if err != nil {
		return "", fmt.Errorf("the search failed (SearXNG needs json among its formats): %w", err)
	}
	text := fmt.Sprintf("%d results\n", len(page.Results))
	for _, r := range page.Results[:min(len(page.Results), 8)] {
		text += fmt.Sprintf("\n%s\n%s\n%s\n", r.Title, r.URL, r.Content)
	}
	return text, nil
}
