package config

import (
	"cmp"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Server is an MCP server whose tools roles may name. It may be written as its command, or its URL, alone.
type Server struct {
	Run    string `yaml:"run"`
	URL    string `yaml:"url"`
	KeyEnv string `yaml:"key_env"` // the variable that holds its key
	Header string `yaml:"header"`  // that carries the key, if it is no bearer token
}

// Address returns the URL of a server that is reached over HTTP, or "" for one that is a command.
func (s Server) Address() string {
	if isWebURL(s.Run) {
		return s.Run
	}
	return s.URL
}

func (s Server) String() string { return cmp.Or(s.Run, s.URL) }

// servers decodes the setting mcp.
func (r *reader) servers(n *yaml.Node) map[string]Server {
	if n.Kind != yaml.MappingNode {
		r.fail(n.Line, "give names, each with a command or a URL", "mcp cannot be %q", n.Value)
		return nil
	}
	servers := map[string]Server{}
	for pair := range slices.Chunk(n.Content, 2) {
		name := pair[0]
		var s Server
		r.value(pair[1], reflect.ValueOf(&s).Elem(), "the server "+name.Value)
		_, twice := servers[name.Value]
		switch {
		case twice:
			r.fail(name.Line, "keep one of them", "the server %s is set twice", name.Value)
		case s.URL != "" && s.Run != "":
			r.fail(name.Line, "keep run or url", "the server %s has both a command and a URL", name.Value)
		case s.URL != "" && !isWebURL(s.URL):
			r.fail(name.Line, "write it as https://host/path", "%q is not a URL", s.URL)
		case s.KeyEnv != "" && s.Address() == "":
			r.fail(name.Line, "give its url; a command gets its variables by allow.env", "the server %s has a key, and no URL", name.Value)
		case s.Header != "" && s.KeyEnv == "":
			r.fail(name.Line, "name the variable that holds the key in key_env", "the server %s has a header, and no key", name.Value)
		}
		servers[name.Value] = s
	}
	return servers
}
