package remote

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
)

// A caller sends each request until it has the answer, over a link that loses, repeats and delays.
func TestARequestActsOnceHoweverItComes(t *testing.T) {
	const requests = 300
	random := rand.New(rand.NewPCG(1, 2))
	var once Once
	var acted [requests + 1]atomic.Int32
	var sent []Packet
	var open []int
	for len(sent) < requests || len(open) > 0 {
		if len(sent) < requests && len(open) < 5 {
			sent = append(sent, Packet{ID: len(sent) + 1, Open: slices.Clone(open)})
			open = append(open, len(sent))
		}
		request := sent[open[random.IntN(len(open))]-1]
		if late := random.IntN(3) == 0; late {
			request = sent[random.IntN(len(sent))]
		}
		act := func(context.Context) Packet {
			acted[request.ID].Add(1)
			return Packet{ID: request.ID}
		}
		once.Do(t.Context(), request, act, func(answer Packet) {
			if lost := random.IntN(2) == 0; !lost {
				open = slices.DeleteFunc(open, func(id int) bool { return id == answer.ID })
			}
		})
		once.all.Wait()
		if len(once.known) > 6 {
			t.Fatalf("it remembers %d requests, of which 5 can be open", len(once.known))
		}
	}
	for id := 1; id <= requests; id++ {
		if n := acted[id].Load(); n != 1 {
			t.Errorf("request %d acted %d times", id, n)
		}
	}
}
