package teammate

// This file says who the members are, and whether each is alive.

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"baton/ledger/disk"
	"baton/mailbox"
	"baton/schema"
)

// Presence is what a member is doing.
type Presence struct {
	schema.Member
	State  string `json:"state"` // working, model, idle, down, dead, or away
	Task   string `json:"task,omitempty"`
	Detail string `json:"detail,omitempty"`
	PID    int    `json:"pid,omitempty"`
	Unread int    `json:"unread,omitempty"`
}

// The states of a member.
const (
	working = "working"
	asking  = "model" // waiting for the model
	idle    = "idle"
	down    = "down" // its model cannot be reached
	dead    = "dead" // its process ended without saying so
	away    = "away" // it has no process
)

// beat is what a live member writes about itself.
type beat struct {
	PID   int    `json:"pid"`
	State string `json:"state"`
	Seen  int    `json:"seen"` // when idle: the last event that it found nothing to do in
}

func (s *Seat) memberPath(name string) string { return filepath.Join(s.Ledger.Dir, "members", name) }

func (s *Seat) livePath(name string) string {
	return filepath.Join(s.Ledger.Dir, "locks", "live-"+name)
}

func (s *Seat) alive(name string) bool { return disk.Held(s.livePath(name)) }

// renew makes the member known, and renews its lease.
func (s *Seat) renew() {
	if now := time.Now(); os.Chtimes(s.memberPath(s.Name), now, now) != nil {
		s.announce(away, 0)
	}
}

func (s *Seat) announce(state string, seen int) {
	data, _ := json.Marshal(beat{os.Getpid(), state, seen})
	disk.Note(s.memberPath(s.Name), string(data))
}

func (s *Seat) beatOf(name string) (b beat) {
	data, _ := os.ReadFile(s.memberPath(name))
	_ = json.Unmarshal(data, &b)
	return b
}

// Join takes the member's liveness lock, until leave is called or the process
// dies. From then on the seat is taken to be a model's: it cannot submit past
// the person's steering, or approve what it was not shown.
func (s *Seat) Join() (leave func(), err error) {
	if s.Name == schema.Human {
		return nil, schema.Refuse(schema.BadInput, "give it a name of its own with --as", "an agent cannot join as the person")
	}
	if _, err := s.Ledger.Read(); err != nil {
		return nil, err
	}
	// Whoever is asking whether it is alive holds the lock for a moment.
	unlock, err := disk.LockWithin(500*time.Millisecond, s.livePath(s.Name), false)
	if err != nil {
		return nil, s.nameTaken()
	}
	s.live = true
	leave = func() {
		s.warn(s.releaseAll(s.Name, s.Name+" left", true))
		s.announce(away, 0)
		unlock()
	}
	s.announce(working, 0)
	if err := s.releaseAll(s.Name, s.Name+" died", false); err != nil {
		unlock()
		return nil, err
	}
	return leave, nil
}

func (s *Seat) nameTaken() error {
	return schema.Refuse("name_taken", "use another name, or stop that process", "%s is already running, as process %d", s.Name, s.beatOf(s.Name).PID)
}

// memberNames lists the roster, whoever has used a name here, and the person.
func (s *Seat) memberNames() []string {
	names := []string{schema.Human}
	for _, m := range s.team.Roster(0) {
		names = append(names, m.Name)
	}
	entries, _ := os.ReadDir(s.memberPath(""))
	for _, e := range entries {
		names = append(names, e.Name())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Members says what each member is doing.
func (s *Seat) Members(b *schema.Board) []Presence {
	held := map[string]*schema.Task{}
	for _, t := range b.Tasks {
		if t.Held() {
			held[t.Owner] = t
		}
	}
	var all []Presence
	for _, name := range s.memberNames() {
		p, last := Presence{Member: schema.Member{Name: name, Role: s.roleOf(name)}, State: away}, s.beatOf(name)
		if s.alive(name) {
			p.State, p.PID = last.State, last.PID
		} else if last.State != "" && last.State != away {
			p.State = dead
		}
		if t := held[name]; t != nil {
			p.Task, p.Detail = t.ID, t.Title
			if p.State == away || p.State == idle {
				p.State = working
			}
		}
		unread, _ := mailbox.Open(s.Ledger.Dir, name).Unread()
		p.Unread = len(unread)
		all = append(all, p)
	}
	return all
}
