// Package webhook takes GitHub's and Slack's deliveries. Only one that is
// signed, small and within the rate is passed on.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"baton/schema"
)

const (
	maxBody   = 1 << 20
	perMinute = 60
	maxSkew   = 5 * time.Minute
)

// Route is what to do with the deliveries from one source, at /github or /slack.
type Route struct {
	Source, Secret string
	Event          string // the only kind to take, such as issues or issues.opened; "" for all
	Deliver        func(ctx context.Context, id, payload string) error
}

type handler struct {
	routes []Route

	mu     sync.Mutex
	window time.Time
	count  int
}

// Handler serves the routes.
func Handler(routes []Route) http.Handler { return &handler{routes: routes} }

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		http.Error(w, "the payload is larger than 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	status, text := http.StatusNotFound, "post to /github or /slack, with a trigger for it in team.yaml"
	var routes []Route
	for _, route := range h.routes {
		if r.Method == http.MethodPost && r.URL.Path == "/"+route.Source {
			if status, text = http.StatusUnauthorized, "the signature is missing, wrong or stale"; signed(route, r.Header, body) {
				routes = append(routes, route)
			}
		}
	}
	if len(routes) > 0 {
		status, text = h.take(r, routes, body)
	}
	w.Header().Set("Content-Type", "text/plain")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
}

func signed(route Route, header http.Header, body []byte) bool {
	mac := hmac.New(sha256.New, []byte(route.Secret))
	prefix, given := "sha256=", header.Get("X-Hub-Signature-256")
	if route.Source == "slack" {
		stamp := header.Get("X-Slack-Request-Timestamp")
		if seconds, err := strconv.ParseInt(stamp, 10, 64); err != nil || time.Since(time.Unix(seconds, 0)).Abs() > maxSkew {
			return false
		}
		prefix, given = "v0=", header.Get("X-Slack-Signature")
		mac.Write([]byte("v0:" + stamp + ":"))
	}
	mac.Write(body)
	return hmac.Equal([]byte(given), []byte(prefix+hex.EncodeToString(mac.Sum(nil))))
}

// admit counts a signed delivery, so that strangers cannot use up the rate.
func (h *handler) admit() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.window) > time.Minute {
		h.window, h.count = time.Now(), 0
	}
	h.count++
	return h.count <= perMinute
}

type post struct {
	Type, Title, Body, Text string
	URL                     string `json:"html_url"`
}

func (h *handler) take(r *http.Request, routes []Route, body []byte) (int, string) {
	var p struct {
		Type, Challenge, Action string
		EventID                 string `json:"event_id"`
		Event, Issue, Comment   post
		PullRequest             post `json:"pull_request"`
	}
	_ = json.Unmarshal(body, &p) // a slash command comes as a form
	id, kind := r.Header.Get("X-GitHub-Delivery"), r.Header.Get("X-GitHub-Event")
	if routes[0].Source == "slack" {
		id, kind = p.EventID, p.Event.Type
	}
	if p.Type == "url_verification" || kind == "ping" {
		return http.StatusOK, p.Challenge
	} else if !h.admit() {
		return http.StatusTooManyRequests, "more than 60 deliveries in a minute"
	}
	// What people wrote goes first, since a long payload is cut.
	var payload bytes.Buffer
	for _, part := range []post{p.Event, p.Issue, p.PullRequest, p.Comment} {
		payload.WriteString(strings.TrimSpace(part.Title+"\n"+part.URL+"\n"+part.Body+part.Text) + "\n")
	}
	payload.Write(body)
	for _, route := range routes {
		if route.Event != "" && route.Event != kind && route.Event != kind+"."+p.Action {
			continue
		}
		if err := route.Deliver(r.Context(), schema.Line(cmp.Or(id, schema.Sum(body)), 80), strings.TrimSpace(payload.String())); err != nil {
			return http.StatusInternalServerError, "it could not be recorded"
		}
	}
	return http.StatusOK, "ok"
}
