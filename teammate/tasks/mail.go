package tasks

import (
	"context"
	"slices"
	"strings"

	"baton/ledger"
	"baton/ledger/disk"
	"baton/schema"
	"baton/teammate/config"
	"baton/teammate/prose"
	"baton/teammate/seat"
)

// everybody is the address of all the other members.
const everybody = "all"

// Send delivers a letter, and returns one message for each recipient.
func (d *Desk) Send(ctx context.Context, letter seat.Letter) ([]schema.Message, error) {
	return d.SendOnce(ctx, letter, "")
}

// SendOnce is [Desk.Send], unless a letter has been sent with that key.
func (d *Desk) SendOnce(ctx context.Context, letter seat.Letter, key string) (sent []schema.Message, err error) {
	to := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(letter.To), "@"))
	recipients, err := d.recipients(to)
	if err != nil {
		return nil, d.clerk.Refuse(ctx, schema.Mail, "", err)
	}
	m := schema.Message{From: d.Name(), Text: letter.Text, Task: d.trail.current()}
	if !slices.Contains(recipients, to) {
		m.Via = to
	}
	if d.live {
		m.Depth = d.trail.replyDepth()
	}
	err = d.write(ctx, func(tx *ledger.Tx) (err error) {
		if _, done := tx.Board.Keys[key]; done {
			return nil
		}
		if m.Depth > d.site.Team.Limits.Mail.Replies && to != schema.Human {
			return d.clerk.StopIn(tx, m.Task, seat.Past(config.LimitMailReplies,
				"%s and %s keep answering each other: the chain of replies has reached %d", d.Name(), to, m.Depth-1))
		}
		sent, err = d.deliver(tx, m, recipients, key)
		if err != nil || !letter.Work {
			return err
		}
		return d.openTasks(tx, sent)
	})
	return sent, err
}

// deliver puts a message in each mailbox, and then in the journal: after a crash,
// mail that nobody was promised is better than a promise with no mail.
func (d *Desk) deliver(tx *ledger.Tx, draft schema.Message, recipients []string, key string) (sent []schema.Message, err error) {
	for i, name := range recipients {
		m, err := d.site.Roll.Box(name).Send(draft)
		if err != nil {
			return sent, err
		}
		e := d.clerk.Request(schema.Mail, m.Task, prose.Clip(m.Text, 1000))
		e.Member = name
		e.Meta = map[string]string{schema.MetaID: m.ID, schema.MetaSum: schema.Sum([]byte(m.Text))}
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
func (d *Desk) openTasks(tx *ledger.Tx, sent []schema.Message) error {
	served := map[string]bool{}
	for _, m := range sent {
		role := d.site.Team.RoleOf(m.To)
		if m.Via != "" && (served[role] || role == "") {
			continue
		}
		served[role] = true
		spec, err := vet(d.site, taskFor(m, role))
		if err != nil {
			return err
		}
		e := d.clerk.Request(schema.Add, "", "")
		e.Spec = &spec
		e.Causes = []string{m.ID}
		if _, err := d.add(tx, e); err != nil {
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

func (d *Desk) recipients(to string) ([]string, error) {
	members := d.site.Roll.Names()
	others := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return name == d.Name() })
	switch {
	case to == everybody:
		return others, nil
	case strings.HasPrefix(to, "#"):
		return d.subscribers(to, others)
	case !slices.Contains(members, to):
		return nil, schema.Refuse(schema.CodeUnknownMember, schema.Suggest(to, members), "there is no member %q", to)
	}
	return []string{to}, nil
}

// subscribers lists who hears a topic. A role that nobody plays yet has its
// first teammate, whom a run starts.
func (d *Desk) subscribers(topic string, members []string) (names []string, _ error) {
	lib, err := d.site.Team.Usable()
	if err != nil {
		return nil, err
	}
	own := lib.Roles[d.clerk.Role()]
	if own.Name != "" && !slices.Contains(own.Publishes, topic) {
		return nil, schema.Refuse(schema.CodeNotFitting, "the person can add it to that role's publishes", "a %s may not publish to %s", own.Name, topic)
	}
	roleOf := d.site.Team.RolesOf()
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

// Inbox returns the unread mail, and the person's edits to the member's tasks.
// They stay unread until [Desk.Ack].
func (d *Desk) Inbox(context.Context) ([]schema.Message, error) {
	b, err := d.site.Ledger.Board()
	if err != nil {
		return nil, err
	}
	messages, err := d.site.Roll.Box(d.Name()).Unread()
	for _, t := range b.Tasks {
		if t.Owner == d.Name() && t.Owner != schema.Human {
			messages = append(messages, t.Steering...)
		}
	}
	return messages, err
}

// isMail reports whether a message lies in a mailbox. An edit has its event's id instead.
func isMail(m schema.Message) bool { return strings.HasPrefix(m.ID, "m") }

// Ack marks messages that [Desk.Inbox] returned as read.
func (d *Desk) Ack(ctx context.Context, messages []schema.Message) error {
	if len(messages) == 0 {
		return nil
	}
	byTask := map[string][]string{}
	lastMail := ""
	for _, m := range messages {
		task := m.Task
		if isMail(m) {
			task = d.trail.current()
			lastMail = m.ID
		}
		byTask[task] = append(byTask[task], m.ID)
		d.trail.read(m)
	}
	err := d.site.Ledger.Update(ctx, func(tx *ledger.Tx) error {
		for task, ids := range byTask {
			e := d.clerk.Request(schema.Read, task, "")
			e.Items = ids
			e.Causes = append(e.Causes, ids...)
			if _, err := tx.Do(e); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || lastMail == "" {
		return err
	}
	return d.site.Roll.Box(d.Name()).Ack(lastMail)
}

// Changes signals when the journal or the member's mail may have changed, until ctx ends.
func (d *Desk) Changes(ctx context.Context) <-chan struct{} {
	return d.site.Ledger.Watch(ctx, disk.Poll, d.site.Roll.Box(d.Name()).Path())
}
