package tool

// This file reaches an MCP server over HTTP.

import (
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"baton/teammate/config"
)

// overHTTP returns a server's transport, and the key that is sent with each request, if there is one.
func (k *Toolset) overHTTP(server config.Server) (_ mcp.Transport, key string, _ error) {
	if role := k.job.Config.Role; role.Offline {
		return nil, "", fmt.Errorf("a %s is denied the network", role.Name)
	}
	key = os.Getenv(server.KeyEnv)
	if server.KeyEnv != "" && key == "" {
		return nil, "", fmt.Errorf("its key should be in $%s, which is empty", server.KeyEnv)
	}
	sender := keyTransport{header: server.Header, value: key}
	if server.Header == "" && key != "" {
		sender = keyTransport{header: "Authorization", value: "Bearer " + key}
	}
	client := &http.Client{Transport: sender, CheckRedirect: stayOnHost}
	return &mcp.StreamableClientTransport{Endpoint: server.Address(), HTTPClient: client, DisableStandaloneSSE: true}, key, nil
}

// keyTransport is a transport that sends a key, if there is one.
type keyTransport struct{ header, value string }

func (k keyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if k.value != "" {
		r = r.Clone(r.Context())
		r.Header.Set(k.header, k.value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// stayOnHost keeps the key, and the model's words, from a server that the user did not name.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	const most = 10
	first := earlier[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) > most {
		return errors.New("it redirects to another address")
	}
	return nil
}
