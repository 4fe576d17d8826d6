package check

// This file learns, for as long as a run lasts, whether a check minds others running beside it.

import (
	"encoding/json"
	"os"
	"time"

	"baton/ledger/disk"
)

// The files that hold what is known of a check.
const (
	latestPassSuffix = ".latest"
	sharesSuffix     = ".shares"
	clashesSuffix    = ".clashes"
)

// abreastShare is how much of their time two runs must have in common. Any port or database that
// a check holds for longer than the rest, they would have fought over.
const abreastShare = 0.9

// A span is where and when a probe ran.
type span struct {
	Machine      string
	Began, Ended time.Time
}

// abreast reports whether two runs were on one machine, at very nearly the same time.
func (s span) abreast(other span) bool {
	apart := s.Began.Sub(other.Began).Abs() + s.Ended.Sub(other.Ended).Abs()
	common := (s.Ended.Sub(s.Began) + other.Ended.Sub(other.Began) - apart) / 2
	longer := max(s.Ended.Sub(s.Began), other.Ended.Sub(other.Began))
	return s.Machine == other.Machine && common.Seconds() > abreastShare*longer.Seconds()
}

// notePass records that a check has passed.
func (m *memo) notePass(command string, now span) {
	if !m.lasts() || disk.Exists(m.path(command)+sharesSuffix) {
		return
	}
	var before span
	data, _ := os.ReadFile(m.path(command) + latestPassSuffix)
	if json.Unmarshal(data, &before) == nil && now.abreast(before) {
		disk.Cache(m.path(command)+sharesSuffix, nil)
		return
	}
	data, _ = json.Marshal(now)
	disk.Cache(m.path(command)+latestPassSuffix, data)
}

// noteClash records that a check has failed beside another, and then passed on the same tree.
func (m *memo) noteClash(command string) {
	if m.lasts() {
		disk.Cache(m.path(command)+clashesSuffix, nil)
	}
}

// bearsCompany reports whether two runs of a check have passed abreast, and none has failed for its company.
func (m *memo) bearsCompany(command string) bool {
	return m.lasts() && disk.Exists(m.path(command)+sharesSuffix) && !disk.Exists(m.path(command)+clashesSuffix)
}
