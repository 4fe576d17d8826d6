package teammate

import (
	"fmt"
	"time"

	"baton/ledger"
	"baton/mailbox"
	"baton/schema"
)

// Verify checks the whole record: the journal against the rules, the objects,
// the mailboxes, the file and the landed commits. With no journal of its own
// it checks those fetched from other clones.
func (s *Seat) Verify() (*ledger.Audit, error) {
	records, err := s.Ledger.Records()
	if err != nil {
		return nil, err
	} else if len(records) == 0 {
		records = append(records, s.Ledger)
	}
	began := time.Now().Add(-time.Second) // a send may be under way
	total := &ledger.Audit{Faults: []ledger.Damage{}}
	for _, l := range records {
		sums, journalled := map[string]string{}, map[string]bool{}
		audit, err := l.Verify(records, func(a *ledger.Audit, e schema.Event) {
			if e.Kind != schema.Mail {
				return
			}
			if journalled[e.Meta["id"]] = true; sums[e.Meta["id"]] == "" && len(a.Faults) < 10 { // it may have been sent since the last look
				all, _ := mailbox.Open(l.Dir, e.Member).All()
				for _, m := range all {
					sums[m.ID] = m.From + " " + schema.Sum([]byte(m.Text))
				}
			}
			if sums[e.Meta["id"]] != e.Actor+" "+e.Meta["sum"] {
				a.Fault(e.Seq, "its message %s is missing from %s's mailbox, or was changed", e.Meta["id"], e.Member)
			}
		})
		if err != nil {
			return nil, err
		}
		total.Events, total.Objects, total.Landed = total.Events+audit.Events, total.Objects+audit.Objects, total.Landed+audit.Landed
		total.Faults = append(total.Faults, audit.Faults...)
		for _, name := range s.memberNames() {
			all, _ := mailbox.Open(l.Dir, name).All()
			for _, m := range all {
				if !journalled[m.ID] && len(audit.Faults) == 0 && (m.Time.Before(began) || m.Time.After(time.Now())) {
					total.Doubts = append(total.Doubts, fmt.Sprintf("the message %s, from %s to %s, has no event: its send was cut short, or it was put there by hand", m.ID, m.From, name))
				}
			}
		}
	}
	return total, nil
}
