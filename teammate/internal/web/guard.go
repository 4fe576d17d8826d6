package web

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

// reserved lists ranges that are not public though netip calls them global:
// shared and benchmark space, and IPv6 forms that carry an IPv4 address.
var reserved = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
	"::/96", "64:ff9b::/32", "2001::/32", "2002::/16", "fec0::/10",
}

// dialGuarded connects to a target, and puts each address that its name resolves to before the guard.
func dialGuarded(ctx context.Context, network, target string, allow []string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(target)
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		addr, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return guard(host, addr, allow)
	}}
	return dialer.DialContext(ctx, network, target)
}

// guard refuses an address that is not public, unless allow names its host or its range.
func guard(host string, addr netip.AddrPort, allow []string) error {
	ip := addr.Addr().Unmap().WithZone("")
	if public(ip) {
		return nil
	}
	hostPort := net.JoinHostPort(host, fmt.Sprint(addr.Port()))
	for _, entry := range allow {
		byAddress := entry == ip.String() || within(ip, entry)
		byName := strings.EqualFold(entry, host) || strings.EqualFold(entry, hostPort)
		if byAddress || byName {
			return nil
		}
	}
	return fmt.Errorf("%s is a loopback or private address; the person can allow it under allow.fetch in team.yaml", ip)
}

func public(ip netip.Addr) bool {
	isReserved := slices.ContainsFunc(reserved, func(cidr string) bool { return within(ip, cidr) })
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !isReserved
}

// within reports whether cidr is a range that holds ip.
func within(ip netip.Addr, cidr string) bool {
	prefix, err := netip.ParsePrefix(cidr)
	return err == nil && prefix.Contains(ip)
}
