package tool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"baton/teammate/prose"
)

// An item is a line in the outline of a repository: a file, or a directory that stands for its files.
type item struct {
	path  string   // a directory's ends in a slash
	files []string // under a directory
}

func (it item) String() string {
	if it.files == nil {
		return it.path
	}
	return fmt.Sprintf("%s (%d files)", it.path, len(it.files))
}

// Outline lists files in about size bytes. The top level is always there, and
// directories are opened, the shallow and small ones first, for as long as there is room.
func Outline(paths []string, size int) string {
	shown := itemsIn("", paths)
	for len(shown) == 1 && shown[0].files != nil {
		shown = itemsIn(shown[0].path, paths)
	}
	room := size - sizeOf(shown)
	var lines []string
	for level := shown; len(level) > 0; {
		slices.SortStableFunc(level, func(a, b item) int { return cmp.Compare(len(a.files), len(b.files)) })
		var below []item
		for _, it := range level {
			inside := itemsIn(it.path, it.files)
			cost := sizeOf(inside) - sizeOf([]item{it})
			if it.files == nil || cost > room {
				lines = append(lines, it.String())
				continue
			}
			room -= cost
			below = append(below, inside...)
		}
		level = below
	}
	slices.Sort(lines)
	return withinPage(lines)
}

// withinPage joins lines. If even the top level is more than a page, directories come first and the rest is left out.
func withinPage(lines []string) string {
	if text := strings.Join(lines, "\n"); len(text) <= prose.PageSize {
		return text
	}
	slashes := func(line string) int { return strings.Count(line, "/") }
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(slashes(b), slashes(a)) })
	n := fitting(lines, prose.PageSize)
	return fmt.Sprintf("%s\n[and %d more; list_files takes a glob]", strings.Join(lines[:n], "\n"), len(lines)-n)
}

// itemsIn returns a directory's direct children, given all the files under it.
func itemsIn(dir string, paths []string) (items []item) {
	at := map[string]int{}
	for _, path := range paths {
		name, _, deeper := strings.Cut(strings.TrimPrefix(path, dir), "/")
		if !deeper {
			items = append(items, item{path: path})
			continue
		}
		if _, known := at[name]; !known {
			at[name] = len(items)
			items = append(items, item{path: dir + name + "/"})
		}
		items[at[name]].files = append(items[at[name]].files, path)
	}
	for i, it := range items {
		if len(it.files) == 1 {
			items[i] = item{path: it.files[0]}
		}
	}
	return items
}

func sizeOf(items []item) (n int) {
	for _, it := range items {
		n += len(it.String()) + 1
	}
	return n
}
