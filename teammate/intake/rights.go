package intake

// This file asks GitHub who may write to the repository.

import (
	"context"
	"net/url"

	"baton/schema"
)

// rights remembers GitHub's answer for each user.
type rights struct {
	gh
	mayWrite map[user]bool
}

// confirmed reports whether GitHub says that a user may write to the repository. It asks for the permission
// itself: to some tokens, an author's association shows a private member of an organisation as a contributor.
func (r *rights) confirmed(ctx context.Context, u user) (bool, error) {
	if may, asked := r.mayWrite[u]; asked || u.Login == "" {
		return may, nil
	}
	var answer struct{ Permission string } // the role maintain is given as write, and triage as read
	err := r.read(ctx, &answer, "api", "repos/{owner}/{repo}/collaborators/"+url.PathEscape(u.Login)+"/permission")
	if schema.HasRemedy(err) || ctx.Err() != nil {
		return false, err
	}
	// GitHub has no answer for a bot, and gives none to a login that cannot push.
	r.mayWrite[u] = err == nil && (answer.Permission == "admin" || answer.Permission == "write")
	return r.mayWrite[u], nil
}
