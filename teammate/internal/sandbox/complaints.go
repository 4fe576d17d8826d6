package sandbox

// Complaints returns what the process has printed beside its protocol, so far.
func (p *Piped) Complaints() string { return p.stderr.String() }
