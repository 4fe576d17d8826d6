package sandbox

// This file is a session's way out: an HTTP proxy in baton's own process.

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"syscall"
	"time"
)

var errRefused = errors.New("the sandbox refuses this host")

// A proxy connects a session to the hosts that its rules allow, through the user's own proxy if there is one.
type proxy struct {
	rules    rules
	address  string // as the session reaches it
	upstream func(*http.Request) (*url.URL, error)

	life context.Context // when it ends, so does each listener and connection
	stop context.CancelFunc

	mu               sync.Mutex
	reached, refused []string
}

func newProxy(r rules) *proxy {
	p := &proxy{rules: r, upstream: http.ProxyFromEnvironment}
	p.life, p.stop = context.WithCancel(context.Background())
	return p
}

// serve answers proxy requests on a listener, until the proxy stops.
func (p *proxy) serve(listener net.Listener) {
	p.address = listener.Addr().String()
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	context.AfterFunc(p.life, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }() // it ends with the proxy
}

// forward connects each client of a listener to one target, until the proxy stops.
func (p *proxy) forward(listener net.Listener, target endpoint) {
	context.AfterFunc(p.life, func() { _ = listener.Close() })
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			if server, err := p.dial(p.life, target); err == nil {
				p.splice(client, client, server)
			}
		}()
	}
}

// takeLog returns the hosts that were reached and refused since the last call. A nil proxy has none.
func (p *proxy) takeLog() (reached, refused []string) {
	if p == nil {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	reached, refused = p.reached, p.refused
	p.reached, p.refused = nil, nil
	return reached, refused
}

func (p *proxy) note(target endpoint, err error) {
	const most = 64
	p.mu.Lock()
	defer p.mu.Unlock()
	list := &p.reached
	if errors.Is(err, errRefused) {
		list = &p.refused
	}
	if len(*list) < most && !slices.Contains(*list, target.String()) {
		*list = append(*list, target.String())
	}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address := r.URL.String()
	if r.Method == http.MethodConnect {
		address = r.Host
	}
	target, err := parseEndpoint(address)
	switch {
	case err != nil || target.port == 0:
		http.Error(w, "this is a proxy, and the request names no host", http.StatusBadRequest)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, target)
	default:
		p.relay(w, r, target)
	}
}

func fail(w http.ResponseWriter, target endpoint, err error) {
	if errors.Is(err, errRefused) {
		http.Error(w, refusedHost(target.String()), http.StatusForbidden)
		return
	}
	http.Error(w, fmt.Sprintf("baton's proxy could not reach %s: %v", target, err), http.StatusBadGateway)
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request, target endpoint) {
	server, err := p.dial(p.life, target)
	if err != nil {
		fail(w, target, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, r.Proto+" 200 OK\r\n\r\n"); err == nil {
		p.splice(client, buffered, server)
	}
}

// relay passes on a plain HTTP request.
func (p *proxy) relay(w http.ResponseWriter, r *http.Request, target endpoint) {
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return p.dial(ctx, target) }
	if upstream, _ := p.upstream(r); upstream != nil { // dial reports a proxy that is not a URL
		err := p.permit(r.Context(), target)
		p.note(target, err)
		if err != nil {
			fail(w, target, err)
			return
		}
		transport.DialContext = nil
		transport.Proxy = http.ProxyURL(upstream)
	}
	relay := httputil.ReverseProxy{
		Rewrite:       func(*httputil.ProxyRequest) {},
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, target, err) },
	}
	relay.ServeHTTP(w, r)
}

// splice copies both ways until both sides have finished, or the proxy stops.
func (p *proxy) splice(client net.Conn, fromClient io.Reader, server net.Conn) {
	defer server.Close()
	defer context.AfterFunc(p.life, func() { _, _ = client.Close(), server.Close() })()
	copyAll := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from) // either side may hang up
		if half, ok := to.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
	}
	var both sync.WaitGroup
	both.Go(func() { copyAll(server, fromClient) })
	copyAll(client, server)
	both.Wait()
}

const dialTimeout = 30 * time.Second

// dial connects to a target if the rules allow it, and each address that its name resolves to.
func (p *proxy) dial(ctx context.Context, target endpoint) (conn net.Conn, err error) {
	defer func() { p.note(target, err) }()
	allowed := p.rules.addressTest(target)
	if allowed == nil {
		return nil, errRefused
	}
	upstream, err := p.upstream(&http.Request{URL: &url.URL{Scheme: "https", Host: target.String()}})
	if err != nil {
		return nil, fmt.Errorf("reading HTTPS_PROXY: %w", err)
	}
	if upstream != nil {
		if err := p.permit(ctx, target); err != nil {
			return nil, err
		}
		return dialThrough(ctx, upstream, target)
	}
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		if address, err := netip.ParseAddrPort(resolved); err != nil || !allowed(address.Addr().Unmap().WithZone("")) {
			return errRefused
		}
		return nil
	}}
	return dialer.DialContext(ctx, "tcp", target.String())
}

// permit applies the rules to a target that the user's proxy will connect to.
func (p *proxy) permit(ctx context.Context, target endpoint) error {
	allowed := p.rules.addressTest(target)
	if allowed == nil {
		return errRefused
	}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", target.host) // behind a proxy, public names often do not resolve
	if slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return !allowed(ip.Unmap().WithZone("")) }) {
		return errRefused
	}
	return nil
}

// dialThrough opens a tunnel through the user's proxy. Its login stays in this process.
func dialThrough(ctx context.Context, upstream *url.URL, target endpoint) (net.Conn, error) {
	address, err := parseEndpoint(upstream.String())
	if err != nil || !slices.Contains([]string{"http", "https"}, upstream.Scheme) {
		return nil, errors.New("HTTPS_PROXY is not an http or https URL")
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("connecting to your proxy: %w", err)
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target.String()}, Host: target.String(), Header: http.Header{}}
	if user := upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := openTunnel(conn, request); err != nil {
		conn.Close()
		return nil, fmt.Errorf("asking your proxy: %w", err)
	}
	return conn, nil
}

func openTunnel(conn net.Conn, request *http.Request) error {
	if err := errors.Join(conn.SetDeadline(time.Now().Add(dialTimeout)), request.Write(conn)); err != nil {
		return err
	}
	// A byte at a time, so that the buffer takes none of what the target sends first.
	response, err := http.ReadResponse(bufio.NewReader(byteReader{conn}), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return conn.SetDeadline(time.Time{})
}

type byteReader struct{ io.Reader }

func (r byteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }
