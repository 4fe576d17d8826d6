// Package webhook takes GitHub's and Slack's deliveries. Only a delivery that is
// signed, small and within the rate is passed on.
package webhook

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	maxBody   = 1 << 20
	perMinute = 60
)

// Route is what to do with the deliveries from one source, at /github or /slack.
type Route struct {
	Source, Secret string
	Event          string // the only kind to take, such as issues or issues.opened; "" for all
	Deliver        func(ctx context.Context, id, payload string) error
}

// wants reports whether the route takes this kind of delivery.
func (r Route) wants(d delivery) bool {
	return r.Event == "" || r.Event == d.kind || r.Event == d.kind+"."+d.action
}

type handler struct {
	routes []Route

	mu     sync.Mutex
	window time.Time // when the minute that is being counted began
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
	status, text := h.answer(r, body)
	w.Header().Set("Content-Type", "text/plain")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // the sender may have gone
}

// answer passes a request on to the routes whose secret signed it.
func (h *handler) answer(r *http.Request, body []byte) (status int, text string) {
	routes := slices.DeleteFunc(slices.Clone(h.routes), func(route Route) bool { return r.URL.Path != "/"+route.Source })
	if r.Method != http.MethodPost || len(routes) == 0 {
		return http.StatusNotFound, "post to /github or /slack, with a trigger for it in team.yaml"
	}
	signers := slices.DeleteFunc(routes, func(route Route) bool { return !signed(route, r.Header, body) })
	if len(signers) == 0 {
		return http.StatusUnauthorized, "the signature is missing, wrong or stale"
	}
	return h.deliver(r.Context(), signers, readDelivery(signers[0].Source, r.Header, body))
}

func (h *handler) deliver(ctx context.Context, routes []Route, d delivery) (status int, text string) {
	if d.handshake {
		return http.StatusOK, d.challenge
	}
	routes = slices.DeleteFunc(routes, func(route Route) bool { return !route.wants(d) })
	if len(routes) > 0 && !h.admit() {
		return http.StatusTooManyRequests, "more than 60 deliveries in a minute"
	}
	for _, route := range routes {
		if err := route.Deliver(ctx, d.id, d.payload); err != nil {
			return http.StatusInternalServerError, "the delivery could not be recorded"
		}
	}
	return http.StatusOK, "ok"
}

// admit counts a delivery that is signed and wanted, so that other requests cannot use up the rate.
func (h *handler) admit() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.window) > time.Minute {
		h.window = time.Now()
		h.count = 0
	}
	h.count++
	return h.count <= perMinute
}
