package seat

import "context"

// Memory is what a model at the desk has to go on, besides its brief.
type Memory interface {
	// Recall returns the conversation that the author's task in hand has had with a model, or "".
	Recall(ctx context.Context, model string) (string, error)
	// Keep stores that conversation, for whoever takes the task up next with the same model.
	Keep(ctx context.Context, kept Kept) error
	// Guides returns the instructions of each folder above a path, but for the top one, outermost first.
	Guides(ctx context.Context, path string) ([]string, error)
	// Scope says what there is around the member's task.
	Scope(ctx context.Context) (Scope, error)
}

// Kept is a conversation, or the latest part of one. The desk does not look inside it.
type Kept struct {
	Model  string
	Text   string
	Append bool // it follows what is stored, and does not replace it
}

// Scope is what there is around a task. It decides which tools can be of use.
type Scope struct {
	OpenTasks int  // the member's own included
	Authors   int  // the members who can hand in work, the person aside
	OwnTools  bool // the person has chosen the role's tools
}
