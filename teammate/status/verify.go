package status

import (
	"context"
	"fmt"
	"time"

	"baton/ledger"
	"baton/ledger/audit"
	"baton/ledger/journal"
	"baton/mailbox"
	"baton/schema"
)

// Verify checks the whole record: the journal against the rules, the objects,
// the mailboxes, the file and the landed commits. With no journal of its own
// it checks the journals fetched from other clones. With signed, each has to be signed by a key that git trusts.
func Verify(ctx context.Context, own *ledger.Ledger, members []string, signed bool) (*audit.Audit, error) {
	records, err := own.Records(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the journals: %w", err)
	}
	if len(records) == 0 {
		records = append(records, own)
	}
	began := time.Now().Add(-time.Second) // a send may be under way
	total := &audit.Audit{Faults: []journal.Damage{}}
	for _, l := range records {
		mail := mailAudit{state: l.Dir, sums: map[string]string{}, journalled: map[string]bool{}}
		found, err := audit.Verify(ctx, l, records, mail.check)
		if err != nil {
			return nil, err
		}
		if signed && len(found.Faults) == 0 {
			found.RequireSigned(ctx)
		}
		total.Signed = append(total.Signed, found.Signed...)
		total.Events += found.Events
		total.Objects += found.Objects
		total.Landed += found.Landed
		total.Faults = append(total.Faults, found.Faults...)
		total.Lost = append(total.Lost, found.Lost...)
		total.Doubts = append(total.Doubts, found.Doubts...)
		if len(found.Faults) == 0 {
			total.Doubts = append(total.Doubts, mail.unrecorded(members, began)...)
		}
	}
	return total, nil
}

// A mailAudit compares one record's mailboxes with its journal.
type mailAudit struct {
	state      string
	sums       map[string]string // each message's sender and hash, by its id
	journalled map[string]bool
}

func (m mailAudit) check(found *audit.Audit, e schema.Event) {
	const enoughFaults = 10
	if e.Kind != schema.Mail {
		return
	}
	id := e.Meta[schema.MetaID]
	m.journalled[id] = true
	if m.sums[id] == "" && len(found.Faults) < enoughFaults { // it may have been sent since the last look
		all, _ := mailbox.Open(m.state, e.Member).All() // a message that cannot be read is reported as missing
		for _, message := range all {
			m.sums[message.ID] = message.From + " " + schema.Sum([]byte(message.Text))
		}
	}
	if m.sums[id] != e.Actor+" "+e.Meta[schema.MetaSum] {
		found.Fault(e.Seq, "its message %s is missing from %s's mailbox, or was changed", id, e.Member)
	}
}

// unrecorded describes the messages that have no event, except those sent since the audit began.
func (m mailAudit) unrecorded(members []string, began time.Time) (doubts []string) {
	for _, name := range members {
		all, _ := mailbox.Open(m.state, name).All() // check has reported the recorded messages that cannot be read
		for _, message := range all {
			underWay := !message.Time.Before(began) && !message.Time.After(time.Now())
			if !m.journalled[message.ID] && !underWay {
				doubts = append(doubts, fmt.Sprintf("the message %s, from %s to %s, has no event: its send was cut short, or it was put there by hand",
					message.ID, message.From, name))
			}
		}
	}
	return doubts
}
