package teammate

// NoteNoTerminal has the record say, of the seat's approvals and other requests, that they came with no terminal.
// Call it before any of them.
func (s *Seat) NoteNoTerminal() { s.local.NoteNoTerminal() }
