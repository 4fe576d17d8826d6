package teammate

import "baton/schema"

// ActorKind says who or what makes an actor's requests.
type ActorKind int

// The kinds of actor.
const (
	Command    ActorKind = iota // a user or a script, through the command line or the board
	Automation                  // a run's own code, such as a flow or a trigger
	Client                      // an agent that connects over MCP, outside a run
	Planner                     // the model that plans a goal
	Worker                      // a teammate in a run
)

// Actor is who makes a request. It is a plain value, and every verb of package tasks takes one.
type Actor struct {
	schema.Member
	Kind       ActorKind
	NoTerminal bool // the user's name was given by a command with no terminal, so a program may be asking

	// An [Attempt] fills in the rest.
	Causes    []string         // the events that led to the request
	Task      string           // the task that the actor is working on
	MailDepth int              // of the deepest reply that it has read
	PagesSeen map[string][]int // of each submission, by its digest
}

// IsUser reports whether the actor acts in the user's name.
func (a Actor) IsUser() bool { return a.Name == schema.Human }

// IsModel reports whether a model or an agent makes the requests. Such an actor holds its name's lock
// for as long as it lives. It cannot submit past the user's steering, or approve what it was not shown.
func (a Actor) IsModel() bool { return a.Kind == Client || a.Kind == Planner || a.Kind == Worker }

// InRun reports whether a run lands the actor's work, and releases expired claims.
func (a Actor) InRun() bool { return a.Kind == Automation || a.Kind == Worker }

// Sign returns an event as the actor's request.
func (a Actor) Sign(e schema.Event) schema.Event { return e.By(a.Member, a.Causes...) }
