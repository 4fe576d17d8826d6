package web

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"

	"baton/teammate/sandbox"
)

// dialGuarded connects to a target, and checks each address that its name resolves to.
func dialGuarded(ctx context.Context, network, target string, allow []string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(target) // the dialer reports a malformed target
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
	if sandbox.IsPublic(ip) {
		return nil
	}
	hostPort := net.JoinHostPort(host, fmt.Sprint(addr.Port()))
	for _, entry := range allow {
		prefix, err := netip.ParsePrefix(entry)
		byAddress := entry == ip.String() || err == nil && prefix.Contains(ip)
		byName := strings.EqualFold(entry, host) || strings.EqualFold(entry, hostPort)
		if byAddress || byName {
			return nil
		}
	}
	return fmt.Errorf("%s is a loopback or private address; the user can allow it under allow.fetch in team.yaml", ip)
}
