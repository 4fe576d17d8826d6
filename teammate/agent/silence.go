package agent

// This file tells an agent that hangs from one that is waiting out a usage limit.

import (
	"fmt"
	"time"

	"baton/schema"
	"baton/teammate/config"
)

const (
	limitSilence = 2 * time.Minute // after a complaint of a limit, beyond which that is no passing one
	complaintLag = 2 * time.Second // by which a complaint may come before the last output, and still be the latest news
)

// complaint is what an agent has printed beside the protocol, and when that last changed.
type complaint struct {
	text string
	at   time.Time
}

// silence returns why the agent has said nothing for too long, if it has. The caller holds the lock.
func (s *Session) silence() error {
	if text := s.Complaints(); text != s.complaint.text {
		s.complaint = complaint{text: text, at: time.Now()}
	}
	quiet := time.Since(s.lastOutput)
	waitsForModel := len(s.turn.open) == 0
	complainedLast := s.complaint.at.After(s.lastOutput.Add(-complaintLag))
	if waitsForModel && complainedLast && quiet > min(limitSilence, s.Silence) {
		if excuse := Excuse(s.complaint.text); excuse != nil {
			return excuse
		}
	}
	switch {
	case quiet <= s.Silence:
		return nil
	case waitsForModel && s.Preset.retriesSilently:
		return schema.Refuse(schema.CodePaused, "run it by hand to see why",
			"the agent has had no answer from its model for %s (%s), as happens at a usage limit", s.Silence, config.LimitModelSilence)
	}
	return LimitError{config.LimitModelSilence, fmt.Sprintf("the agent hung: nothing came for %s", s.Silence)}
}
