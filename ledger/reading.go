package ledger

// This file keeps to one reading of the file: what counts as a task in it.

import (
	"fmt"

	"baton/ledger/taskfile"
	"baton/schema"
)

func (tx *Tx) reading() taskfile.Reading { return taskfile.ReadingOf(tx.Board.Unit) }

// keepsReading reports whether the reading is settled, as it is once the journal has a task.
func (tx *Tx) keepsReading() bool { return len(tx.Board.Tasks) > 0 }

// vetUnit refuses a unit that does not exist, or that the journal does not have.
func (tx *Tx) vetUnit() error {
	asked := tx.l.Unit
	kept := tx.reading().Unit
	if kept == "" {
		kept = taskfile.ByBox
	}
	switch {
	case asked == "":
		return nil
	case asked != taskfile.ByBox && asked != taskfile.ByHeading:
		return schema.Refuse(schema.BadInput, "use box or heading", "%q is not a unit", asked)
	case tx.keepsReading() && asked != kept:
		const remedy = "leave --unit out, or copy the file to a new name, and give that with --file"
		return schema.Refuse(schema.BadInput, remedy, "%s has a journal, in which %s", tx.l.Name, describeUnit(kept))
	}
	return nil
}

func describeUnit(unit string) string {
	switch unit {
	case taskfile.ByHeading:
		return "the tasks are headings, and the boxes under them their steps"
	case taskfile.ByOuterBox:
		return "the tasks are the outer boxes, and the boxes under them their steps"
	}
	return "the tasks are boxes"
}

// WithUnitRead adds to some words on the file's order what its tasks are, unless it is a plain list of them.
func (v *View) WithUnitRead(order string) string {
	doc := v.file()
	if doc.Reading().HasSteps() || v.l.Unit != "" {
		order += "; " + describeUnit(doc.Reading().Unit)
	}
	switch n := doc.Conditions(); n {
	case 0:
	case 1:
		order += "; 1 other box is a condition, not a task"
	default:
		order += fmt.Sprintf("; %d other boxes are conditions, not tasks", n)
	}
	return order
}
