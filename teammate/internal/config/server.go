package config

import "cmp"

// Server is an MCP server whose tools roles may name. It may be written as its command, or its URL, alone.
type Server struct {
	Run    string `yaml:"run"`
	URL    string `yaml:"url"`
	KeyEnv string `yaml:"key_env"` // the variable that holds its key
	Header string `yaml:"header"`  // that carries the key, if it is no bearer token
	Line   int    `yaml:"-"`
}

// Address returns the URL of a server that is reached over HTTP, or "" for one that is a command.
func (s Server) Address() string {
	if isWebURL(s.Run) {
		return s.Run
	}
	return s.URL
}

func (s Server) String() string { return cmp.Or(s.Run, s.URL) }
