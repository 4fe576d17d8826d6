package taskfile

// This file reads the task files of journals that earlier versions of baton wrote.

// ignoresHeadings reports whether r is the reading of a journal that names no unit. Such a journal
// took every box for a task, so no heading or label may turn one into a step or a condition, or order it.
func (r Reading) ignoresHeadings() bool { return r.Unit == "" }
