package schema

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// wildcards are the characters that make a glob more than a path.
const wildcards = "*?[]{}"

// Match reports whether a path is, or lies under, one of the globs.
func Match(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return covers(glob, path) })
}

func covers(glob, path string) bool {
	glob = strings.TrimPrefix(glob, "./")
	glob = strings.Trim(glob, "/")
	return glob == path || doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
}

// overlap reports whether two sets of globs may match the same file.
func overlap(xs, ys []string) bool {
	for _, x := range xs {
		if slices.ContainsFunc(ys, func(y string) bool { return mayOverlap(x, y) }) {
			return true
		}
	}
	return false
}

// mayOverlap reports whether two globs may match the same file. Between two
// patterns it errs towards yes.
func mayOverlap(x, y string) bool {
	x = strings.TrimPrefix(x, "./")
	y = strings.TrimPrefix(y, "./")
	if covers(x, y) || covers(y, x) {
		return true
	}
	if !strings.ContainsAny(x, wildcards) || !strings.ContainsAny(y, wildcards) {
		return false
	}
	xHead, xTail := fixedEnds(x)
	yHead, yTail := fixedEnds(y)
	headsAgree := strings.HasPrefix(xHead, yHead) || strings.HasPrefix(yHead, xHead)
	tailsAgree := strings.HasSuffix(xTail, yTail) || strings.HasSuffix(yTail, xTail)
	return headsAgree && tailsAgree
}

// fixedEnds returns what a pattern has before its first wildcard, and after its last.
func fixedEnds(pattern string) (head, tail string) {
	first := strings.IndexAny(pattern, wildcards)
	last := strings.LastIndexAny(pattern, wildcards)
	return pattern[:first], pattern[last+1:]
}
