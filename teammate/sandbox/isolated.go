package sandbox

// Isolated reports whether commands that run in parallel cannot meet on a port or in a service:
// each has a network of its own, and the user has opened no host to them.
func (p Policy) Isolated() bool {
	m, err := p.mode()
	return err == nil && m.Namespaces && len(p.Network) == 0
}
