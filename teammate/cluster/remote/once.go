package remote

// This file makes a request act once, however often it comes.

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// maxOpen bounds the requests that one session can have under way.
const maxOpen = 4096

// Once remembers the requests of one session, until their caller has had the answers. It need not outlive
// the hub: a new hub knows no session, and so refuses whatever the old one may have acted on.
type Once struct {
	mu      sync.Mutex
	latest  int   // the highest id that has come
	open    []int // the requests below it whose answers its caller still lacked
	known   map[int]*callState
	running int
	closed  bool
	all     sync.WaitGroup
}

type callState struct {
	cancel context.CancelFunc
	answer *Packet // once it has ended
}

// Do starts a request that is new, and sends its answer. One that has ended has that answer sent again.
func (o *Once) Do(ctx context.Context, request Packet, act func(context.Context) Packet, send func(Packet)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.forget(request)
	call := o.known[request.ID]
	switch {
	case call == nil && (o.answered(request.ID) || o.closed || o.running >= maxOpen):
		return
	case call == nil:
		ctx, cancel := context.WithCancel(ctx)
		call = &callState{cancel: cancel}
		o.known[request.ID] = call
		o.running++
		o.all.Go(func() { send(o.settle(call, act(ctx))) })
	case call.answer != nil:
		send(*call.answer)
	}
	if request.Cancel {
		call.cancel()
	}
}

// forget drops the answers that a request shows its caller to have had.
func (o *Once) forget(request Packet) {
	if o.known == nil {
		o.known = map[int]*callState{}
	}
	if request.ID > o.latest {
		o.latest = request.ID
		o.open = request.Open
		maps.DeleteFunc(o.known, func(id int, _ *callState) bool { return o.answered(id) })
	}
}

func (o *Once) answered(id int) bool {
	_, open := slices.BinarySearch(o.open, id)
	return id < o.latest && !open
}

func (o *Once) settle(call *callState, answer Packet) Packet {
	o.mu.Lock()
	defer o.mu.Unlock()
	call.cancel()
	call.answer = &answer
	o.running--
	return answer
}

// Close starts no more requests, and waits for those under way.
func (o *Once) Close() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.all.Wait()
}
