package config

import (
	"maps"
	"slices"

	"baton/teammate/sandbox"
)

// This file holds the settings that open the sandbox.

// Allow is what commands may use besides the defaults, and the private hosts that fetch may reach.
type Allow struct {
	Write   []string `yaml:"write"`
	Read    []string `yaml:"read"`
	Env     []string `yaml:"env"`
	Network []string `yaml:"network"`
	Fetch   []string `yaml:"fetch"`
}

// Policy returns what the settings say about the sandbox.
func (t *Team) Policy() sandbox.Policy {
	p := sandbox.Policy{Off: t.Sandbox == SandboxOff, Read: t.Allow.Read, Write: t.Allow.Write, Env: t.Allow.Env, Network: t.Allow.Network}
	for _, name := range slices.Sorted(maps.Keys(t.MCP)) {
		p.Programs = append(p.Programs, t.MCP[name].Run)
	}
	return p
}

func (t *Team) validateAllow(r *reader) {
	t.Allow.validate(r, r.lines["allow"])
	for _, m := range t.Teammates {
		m.Allow.validate(r, m.Line)
	}
}

func (a Allow) validate(r *reader, line int) {
	for _, host := range a.Network {
		if err := sandbox.CheckHost(host); err != nil {
			r.fail(line, `write it as api.example.com, "*.example.com" or "localhost:5432"`, "in allow.network, %v", err)
		}
	}
}
