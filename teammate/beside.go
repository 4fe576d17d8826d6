package teammate

// This file forwards what the person does beside a running team.

// Checking lists the checks that are running now.
func (s *Seat) Checking() []Checking {
	return s.local.Site().Checking()
}
