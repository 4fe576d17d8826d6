package remote

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
)

// plainServer stands in for a NATS server without TLS. It is the client's dialer too, so no connection leaves the process.
type plainServer struct{ received chan string }

func (s plainServer) Dial(string, string) (net.Conn, error) {
	client, server := net.Pipe()
	go s.serve(server)
	return client, nil
}

func (s plainServer) serve(conn net.Conn) {
	var received strings.Builder
	defer func() { s.received <- received.String() }()
	defer conn.Close()
	fmt.Fprint(conn, "INFO {\"max_payload\":1048576,\"connect_urls\":[\"other.invalid:4222\"]}\r\n")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		received.WriteString(lines.Text())
		if lines.Text() == "PING" {
			fmt.Fprint(conn, "PONG\r\n")
		}
	}
}

func TestAPasswordGoesUnencryptedOnlyToLoopbackOrByRequest(t *testing.T) {
	t.Setenv(userVariable, "box")
	t.Setenv(passwordVariable, "made-up-password")
	t.Setenv(caVariable, "")
	for url, allowed := range map[string]bool{
		"nats://127.0.0.1:4222":            true,
		"nats://[::1]:4222":                true,
		"nats://LocalHost":                 true,
		"nats+insecure://hub.invalid:4222": true,
		"nats://hub.invalid:4222":          false,
		"nats://localhost.invalid":         false,
		"nats://127.0.0.1.invalid":         false,
		"nats://192.0.2.1:4222":            false,
		"tls://127.0.0.1:4222":             false,
	} {
		t.Run(url, func(t *testing.T) {
			received, err := connectToPlainServer(t, url)
			if sent := strings.Contains(received, "made-up-password"); sent != allowed || (err == nil) != allowed {
				t.Fatalf("the server received %q, and the error is %v", received, err)
			}
			if !allowed && (!errors.Is(err, nats.ErrSecureConnWanted) || !strings.Contains(remedyFor(err), "nats+insecure://")) {
				t.Errorf("the error is %v, with the remedy %q", err, remedyFor(err))
			}
		})
	}
}

func connectToPlainServer(t *testing.T, url string) (received string, _ error) {
	address, err := ParseAddress(url)
	if err != nil {
		t.Fatal(err)
	}
	server := plainServer{received: make(chan string, 1)}
	options := append(new(Link).options(address, "box"),
		nats.SetCustomDialer(server), nats.SkipHostLookup(), nats.ClosedHandler(nil), nats.DisconnectErrHandler(nil))
	conn, err := nats.Connect(address.dialURL(), options...)
	if err == nil {
		if servers := conn.Servers(); len(servers) != 1 {
			t.Errorf("without TLS, the client would also connect to %v", servers)
		}
		conn.Close()
	}
	return <-server.received, err
}

func TestAListOfServersIsRefused(t *testing.T) {
	if _, err := ParseAddress("nats://127.0.0.1:4222/,nats://hub.invalid"); err == nil {
		t.Error("a second host passed for a part of a loopback address")
	}
}
