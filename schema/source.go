package schema

import "strings"

// What an [Event.Key] starts with, if the event brought something in from outside.
const (
	KeyIssue    = "issue:"    // add: then the issue, as OWNER/REPO#NUMBER
	KeyStory    = "story:"    // add: then the plan and the story
	KeyFeedback = "feedback:" // log: then one review, comment or failed check
	KeyPull     = "pull:"     // reject: then the branch of the pull request that first sent the task back
)

// Keyed returns the rest of a key of the task's that starts with prefix, or "".
func (b *Board) Keyed(prefix, id string) (found string) {
	for key, task := range b.Keys {
		if rest, ok := strings.CutPrefix(key, prefix); ok && task == id {
			found = max(found, rest) // the same one each time
		}
	}
	return found
}
