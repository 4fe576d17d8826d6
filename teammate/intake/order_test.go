package intake

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"baton/schema"
)

// plainOrder takes the first story that waits for none of the others, until there is no such story.
func plainOrder(left []story) (ids []text, complete bool) {
	for {
		next := slices.IndexFunc(left, func(s story) bool {
			return !slices.ContainsFunc(left, func(other story) bool { return slices.Contains(s.needs(), other.ID) })
		})
		if next < 0 {
			return ids, len(left) == 0
		}
		ids = append(ids, left[next].ID)
		left = slices.Delete(left, next, next+1)
	}
}

func TestStoriesFollowWhatTheyDependOn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		stories := make([]story, 8)
		for i := range stories {
			stories[i].ID = text(strconv.Itoa(i))
			for range random.IntN(3) {
				stories[i].DependsOn = append(stories[i].DependsOn, text(strconv.Itoa(random.IntN(12))))
			}
		}
		want, complete := plainOrder(slices.Clone(stories))
		got, err := inOrder("prd.json", stories)
		if !complete && schema.Code(err) != schema.BadInput {
			t.Fatalf("%v has a cycle, and gave %v", stories, err)
		}
		if complete && !slices.EqualFunc(got, want, func(s story, id text) bool { return s.ID == id }) {
			t.Fatalf("%v: got %v, %v; want %v", stories, got, err, want)
		}
	}
}
