package tasks

import (
	"context"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate"
	"baton/teammate/config"
	"baton/teammate/prose"
)

// everybody is the address of all the other members.
const everybody = "all"

// Send delivers a letter, and returns one message for each recipient.
func (s *Service) Send(ctx context.Context, actor teammate.Actor, letter teammate.Letter) ([]schema.Message, error) {
	return s.SendOnce(ctx, actor, letter, "")
}

// SendOnce is [Service.Send], unless a letter has been sent with that key.
func (s *Service) SendOnce(ctx context.Context, actor teammate.Actor, letter teammate.Letter, key string) (sent []schema.Message, err error) {
	to := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(letter.To), "@"))
	recipients, err := s.recipients(actor, to)
	if err != nil {
		return nil, s.Events(actor).Refuse(ctx, schema.Mail, "", err)
	}
	m := schema.Message{From: actor.Name, Text: letter.Text, Task: actor.Task}
	if !slices.Contains(recipients, to) {
		m.Via = to
	}
	if actor.IsModel() {
		m.Depth = actor.MailDepth + 1
	}
	err = s.write(ctx, actor, func(tx *ledger.Tx) (err error) {
		if _, done := tx.Board.Keys[key]; done {
			return nil
		}
		if m.Depth > s.Team.Limits.Mail.Replies && to != schema.Human {
			return s.Events(actor).StopIn(tx, m.Task, teammate.Exceeded(config.LimitMailReplies,
				"%s and %s keep answering each other: the chain of replies has reached %d", actor.Name, to, m.Depth-1))
		}
		sent, err = s.deliver(actor, tx, m, recipients, key)
		if err != nil || !letter.Work {
			return err
		}
		return s.openTasks(actor, tx, sent)
	})
	return sent, err
}

// deliver puts a message in each mailbox, and then in the journal: after a crash,
// mail that nobody was promised is better than a promise with no mail.
func (s *Service) deliver(actor teammate.Actor, tx *ledger.Tx, draft schema.Message, recipients []string, key string) (sent []schema.Message, err error) {
	for i, name := range recipients {
		m, err := s.Members.Mailbox(name).Send(draft)
		if err != nil {
			return sent, err
		}
		e := actor.Sign(schema.NewMail(m, name, prose.Clip(m.Text, 1000)))
		if i == len(recipients)-1 {
			e.Key = key
		}
		if _, err := tx.Do(e); err != nil {
			return sent, err
		}
		sent = append(sent, m)
	}
	return sent, nil
}

// openTasks adds a task for each role that a message reached, with the message as its cause.
func (s *Service) openTasks(actor teammate.Actor, tx *ledger.Tx, sent []schema.Message) error {
	served := map[string]bool{}
	for _, m := range sent {
		role := s.Team.RoleOf(m.To)
		if m.Via != "" && (served[role] || role == "") {
			continue
		}
		served[role] = true
		spec, err := s.validate(taskFor(m, role))
		if err != nil {
			return err
		}
		e := schema.NewAdd("", spec, "").By(actor.Member, m.ID)
		if _, err := s.add(actor, tx, e); err != nil {
			return err
		}
	}
	return nil
}

func taskFor(m schema.Message, role string) schema.Spec {
	text := strings.TrimSpace(m.Text)
	title, _, _ := strings.Cut(text, "\n")
	spec := schema.Spec{Title: schema.Line(title, 120), Role: role}
	if spec.Title != text {
		spec.Body = prose.Clip(m.Text, 8000)
	}
	if m.Via == "" {
		spec.For = m.To
	}
	return spec
}

func (s *Service) recipients(actor teammate.Actor, to string) ([]string, error) {
	members := s.Members.Names()
	others := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return name == actor.Name })
	switch {
	case to == everybody:
		return others, nil
	case strings.HasPrefix(to, "#"):
		return s.subscribers(actor, to, others)
	case !slices.Contains(members, to):
		return nil, schema.Refuse(schema.CodeUnknownMember, schema.Suggest(to, members), "there is no member %q", to)
	}
	return []string{to}, nil
}

// subscribers lists who hears a topic. A role that nobody plays yet has its
// first teammate, whom a run starts.
func (s *Service) subscribers(actor teammate.Actor, topic string, members []string) (names []string, _ error) {
	lib, err := s.Team.Usable()
	if err != nil {
		return nil, err
	}
	own := lib.Roles[actor.Role]
	if own.Name != "" && !slices.Contains(own.Publishes, topic) {
		return nil, schema.Refuse(schema.CodeNotFitting, "the user can add it to that role's publishes", "a %s may not publish to %s", own.Name, topic)
	}
	roleOf := s.Team.RolesOf()
	var topics []string
	for _, role := range lib.RoleNames() {
		topics = append(topics, lib.Roles[role].Subscribes...)
		if !slices.Contains(lib.Roles[role].Subscribes, topic) {
			continue
		}
		players := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return roleOf(name) != role })
		if len(players) == 0 && role != own.Name {
			players = []string{role + "-1"}
		}
		names = append(names, players...)
	}
	if len(names) == 0 {
		return nil, schema.Refuse(schema.CodeNoSubscriber, "add it to a role's subscribes; of the topics, "+schema.Suggest(topic, topics),
			"nobody subscribes to %s", topic)
	}
	return names, nil
}

// Inbox returns the unread mail, and the user's edits to the member's tasks.
// They stay unread until [Service.Ack].
func (s *Service) Inbox(actor teammate.Actor) ([]schema.Message, error) {
	b, err := s.Ledger.Board()
	if err != nil {
		return nil, err
	}
	messages, err := s.Members.Mailbox(actor.Name).Unread()
	for _, t := range b.Tasks {
		if t.Owner == actor.Name && t.Owner != schema.Human {
			messages = append(messages, t.UnreadEdits...)
		}
	}
	return messages, err
}

// isMail reports whether a message lies in a mailbox. An edit has its event's id instead.
func isMail(m schema.Message) bool { return strings.HasPrefix(m.ID, "m") }

// Ack marks messages that [Service.Inbox] returned as read.
func (s *Service) Ack(ctx context.Context, actor teammate.Actor, messages []schema.Message) error {
	if len(messages) == 0 {
		return nil
	}
	byTask := map[string][]string{}
	lastMail := ""
	for _, m := range messages {
		task := m.Task
		if isMail(m) {
			task = actor.Task
			lastMail = m.ID
		}
		byTask[task] = append(byTask[task], m.ID)
	}
	err := s.Ledger.Update(context.WithoutCancel(ctx), func(tx *ledger.Tx) error {
		for task, ids := range byTask {
			e := actor.Sign(schema.NewRead(task, ids))
			if _, err := tx.Do(e); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || lastMail == "" {
		return err
	}
	return s.Members.Mailbox(actor.Name).Ack(lastMail)
}

// Changes signals when the journal or the member's mail may have changed, until ctx ends.
func (s *Service) Changes(ctx context.Context, actor teammate.Actor) <-chan struct{} {
	return s.Ledger.Watch(ctx, disk.Poll, s.Members.Mailbox(actor.Name).Path())
}

// refuseUnread refuses a model that has not read what the user last said.
func (s *Service) refuseUnread(actor teammate.Actor, t *schema.Task) error {
	if !actor.IsModel() || t == nil || t.Owner != actor.Name {
		return nil
	}
	unread, err := s.Members.Mailbox(actor.Name).Unread()
	if t.Exec != "" && t.State == schema.InProgress { // a command reads no mail
		unread = nil
	}
	fromUser := func(m schema.Message) bool { return m.From == schema.Human }
	if len(t.UnreadEdits) > 0 || slices.ContainsFunc(unread, fromUser) {
		return schema.Refuse(schema.CodeUnread, "read it in your inbox, act on it, and try again",
			"the user has said something about your work that you have not read")
	}
	return err
}
