package teammate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/mailbox"
	"baton/schema"
	"baton/teammate/internal/config"
)

// Letter is a message to send.
type Letter struct {
	To   string // a member, "all", or a #topic
	Text string
	Work bool // it calls for work, so opens a task for each recipient's role

	key string // it is sent once for each key, if that is given
}

func (s *Seat) box() mailbox.Box { return mailbox.Open(s.Ledger.Dir, s.Name) }

// Send delivers a letter, and returns one message for each recipient.
func (s *Seat) Send(ctx context.Context, letter Letter) (sent []schema.Message, err error) {
	to := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(letter.To), "@"))
	recipients, err := s.recipients(to)
	if err != nil {
		return nil, s.refuse(schema.Mail, "", err)
	}
	m := schema.Message{From: s.Name, Text: letter.Text, Task: s.current()}
	if to != recipients[0] {
		m.Via = to
	}
	if s.mu.Lock(); s.live {
		m.Depth = s.depth + 1
	}
	s.mu.Unlock()
	err = s.write(ctx, func(tx *ledger.Tx) error {
		if _, done := tx.Board.Keys[letter.key]; done {
			return nil
		} else if m.Depth > s.team.Limits.Mail.Replies && to != schema.Human {
			return s.limit(tx, m.Task, "%s and %s keep answering each other: the chain of replies has reached %d (limits.mail.replies)", s.Name, to, m.Depth-1)
		}
		// The mailbox comes first: after a crash, mail that nobody was promised is
		// better than a promise with no mail.
		for i, name := range recipients {
			m, err := mailbox.Open(s.Ledger.Dir, name).Send(m)
			if err != nil {
				return err
			}
			e := s.request(schema.Mail, m.Task, clip(m.Text, 1000))
			e.Member, e.Meta = name, map[string]string{"id": m.ID, "sum": schema.Sum([]byte(m.Text))}
			if i == len(recipients)-1 {
				e.Key = letter.key
			}
			if _, err := tx.Do(e); err != nil {
				return err
			}
			sent = append(sent, m)
		}
		if letter.Work {
			return s.openTasks(tx, sent)
		}
		return nil
	})
	return sent, err
}

// openTasks adds a task for each role that a message reached, with the message as its cause.
func (s *Seat) openTasks(tx *ledger.Tx, sent []schema.Message) error {
	seen := map[string]bool{}
	for _, m := range sent {
		role := s.roleOf(m.To)
		if m.Via != "" && (seen[role] || role == "") {
			continue
		}
		seen[role] = true
		title, _, _ := strings.Cut(strings.TrimSpace(m.Text), "\n")
		spec := schema.Spec{Title: schema.Line(title, 120), Role: role}
		if spec.Title != strings.TrimSpace(m.Text) {
			spec.Body = clip(m.Text, 8000)
		}
		if m.Via == "" {
			spec.For = m.To
		}
		spec, err := s.vet(spec)
		e := s.request(schema.Add, "", "")
		e.Spec, e.Causes = &spec, []string{m.ID}
		if err = cmp.Or(err, s.boundGrowth(tx, &e)); err == nil {
			_, err = tx.Add(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Seat) recipients(to string) ([]string, error) {
	members := s.memberNames()
	others := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return name == s.Name })
	switch {
	case to == "all":
		return others, nil
	case strings.HasPrefix(to, "#"):
		lib, err := s.library()
		if err != nil {
			return nil, err
		}
		return s.subscribers(lib, to, others)
	case !slices.Contains(members, to):
		return nil, schema.Refuse("unknown_member", schema.Suggest(to, members), "there is no member %q", to)
	}
	return []string{to}, nil
}

// subscribers lists who hears a topic. A role that nobody plays yet has its
// first teammate, whom a run starts.
func (s *Seat) subscribers(lib *config.Library, topic string, members []string) (names []string, _ error) {
	if role := lib.Roles[s.role()]; role.Name != "" && !slices.Contains(role.Publishes, topic) {
		return nil, schema.Refuse("not_fitting", "the person can add it to that role's publishes", "a %s may not publish to %s", role.Name, topic)
	}
	var topics []string
	for _, name := range lib.RoleNames() {
		if topics = append(topics, lib.Roles[name].Subscribes...); !slices.Contains(lib.Roles[name].Subscribes, topic) {
			continue
		}
		players := slices.DeleteFunc(slices.Clone(members), func(member string) bool { return s.roleOf(member) != name })
		if len(players) == 0 && name != s.role() {
			players = []string{name + "-1"}
		}
		names = append(names, players...)
	}
	if len(names) == 0 {
		return nil, schema.Refuse("no_subscriber", "add it to a role's subscribes; of the topics, "+schema.Suggest(topic, topics), "nobody subscribes to %s", topic)
	}
	return names, nil
}

// Inbox returns the unread mail, and the person's edits to the member's tasks.
// They stay unread until [Seat.Ack].
func (s *Seat) Inbox() ([]schema.Message, error) {
	b, err := s.Ledger.Board()
	if err != nil {
		return nil, err
	}
	messages, err := s.box().Unread()
	for _, t := range b.Tasks {
		if t.Owner == s.Name && s.Name != schema.Human {
			messages = append(messages, t.Steering...)
		}
	}
	return messages, err
}

// Ack marks messages that [Seat.Inbox] returned as read.
func (s *Seat) Ack(messages []schema.Message) error {
	if len(messages) == 0 {
		return nil
	}
	reads, lastMail := map[string]*schema.Event{}, ""
	for _, m := range messages {
		id := m.Task
		if strings.HasPrefix(m.ID, "m") {
			id, lastMail = s.current(), m.ID
		}
		if reads[id] == nil {
			reads[id] = new(s.request(schema.Read, id, ""))
		}
		reads[id].Items, reads[id].Causes = append(reads[id].Items, m.ID), append(reads[id].Causes, m.ID)
		s.mu.Lock()
		if s.depth = max(s.depth, m.Depth); m.From == schema.Human {
			s.depth = 0
		}
		s.mu.Unlock()
	}
	err := s.Ledger.Update(func(tx *ledger.Tx) (err error) {
		for _, e := range reads {
			if _, err = tx.Do(*e); err != nil {
				break
			}
		}
		return err
	})
	if err != nil || lastMail == "" {
		return err
	}
	return s.box().Ack(lastMail)
}

// Changes signals when the journal or the member's mail may have changed, until ctx ends.
func (s *Seat) Changes(ctx context.Context) <-chan struct{} {
	return s.Ledger.Watch(ctx, disk.Poll, s.box().Path())
}
