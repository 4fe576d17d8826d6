package config

// This file names joined machines, and their members.

import (
	"strconv"
	"strings"

	"baton/schema"
)

const (
	// machineMark stands between a member and its machine. [CheckName] refuses it, so nobody on the hub can have such a name.
	machineMark = "@"

	maxMachineBytes = 32
	machineLetters  = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	machineRemedy   = "use up to 32 of a to z, digits and dashes"
)

// CheckMachine refuses what cannot be a machine's name, which is also a part of subjects and of a bucket's name in NATS.
func CheckMachine(name string) error {
	if name != "" && len(name) <= maxMachineBytes && strings.Trim(name, machineLetters) == "" && strings.Trim(name, "-_") == name {
		return nil
	}
	return schema.Refuse(schema.BadInput, machineRemedy, "%q cannot be a machine's name", name)
}

// MemberOn returns the name of a machine's nth teammate in a role.
func MemberOn(machine, role string, n int) string {
	return role + "-" + strconv.Itoa(n) + machineMark + machine
}

// MachineOf returns the joined machine that a member is on, or "" for the ledger's own.
func MachineOf(member string) string {
	_, machine, _ := strings.Cut(member, machineMark)
	return machine
}
