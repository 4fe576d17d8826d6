//go:build unix

package eval

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"sync"
	"testing"
)

// sharedReplies stands before a model's server, and answers a request that an earlier arm has made as it was answered
// then. So the arms part only where baton says something else, and never by the model's chance. A request that is
// repeated within one arm gets a new reply each time.
type sharedReplies struct {
	url    string
	server http.Handler

	mu      sync.Mutex
	replies map[string][]*httptest.ResponseRecorder // by request
	asked   map[string]int                          // how often, in this arm
}

// incidental matches what differs between two runs of the same work: directories, durations, and the names of commits.
var incidental = regexp.MustCompile(`(/[\w.-]+){2,}/|\d+(\.\d+)? ?m?s\b|\b[0-9a-f]{7,64}\b`)

var replyLimit = regexp.MustCompile(`("(?:max_tokens|num_predict)":)\d+`)

func shareReplies(t *testing.T, host string) *sharedReplies {
	target, err := url.Parse(host)
	if err != nil {
		t.Fatal(err)
	}
	origin := &url.URL{Scheme: target.Scheme, Host: target.Host}
	s := &sharedReplies{
		server:  &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(origin) }},
		replies: map[string][]*httptest.ResponseRecorder{},
		asked:   map[string]int{},
	}
	front := httptest.NewServer(s)
	t.Cleanup(front.Close)
	s.url = front.URL + target.Path
	return s
}

// rewind starts the next arm.
func (s *sharedReplies) rewind() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.asked)
}

func (s *sharedReplies) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := s.replyTo(r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}

func (s *sharedReplies) replyTo(r *http.Request) *httptest.ResponseRecorder {
	body, _ := io.ReadAll(r.Body) // the server refuses one that is cut short
	if *evalReply > 0 {
		body = replyLimit.ReplaceAll(body, fmt.Appendf(nil, "${1}%d", *evalReply))
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	key := r.URL.Path + incidental.ReplaceAllString(string(body), "")

	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.asked[key]
	if n == len(s.replies[key]) {
		reply := httptest.NewRecorder()
		s.server.ServeHTTP(reply, r)
		if reply.Code != http.StatusOK {
			return reply
		}
		s.replies[key] = append(s.replies[key], reply)
	}
	s.asked[key]++
	return s.replies[key][n]
}
