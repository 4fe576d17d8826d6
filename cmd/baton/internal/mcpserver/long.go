package mcpserver

// This file keeps a long call from being lost to a client's time limit.

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const progressInterval = 2 * time.Second

// reportProgress tells a client that asked for it that its call goes on, until stop is called.
// Most clients start their time limit again at each report.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		tick := time.Tick(progressInterval)
		for elapsed := progressInterval; ; elapsed += progressInterval {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			message := fmt.Sprintf("%s has taken %s so far", req.Params.Name, elapsed)
			// A client that has gone misses the result too.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: elapsed.Seconds(), Message: message})
		}
	})
	return func() {
		cancel()
		reporter.Wait()
	}
}

// longCalls are calls that run checks. One goes on when its caller stops waiting,
// and the same call made again waits for it, in place of starting it afresh.
type longCalls struct {
	session context.Context // they end with it

	mu       sync.Mutex
	underWay map[string]*longCall
	all      sync.WaitGroup
}

type longCall struct {
	done  chan struct{}
	value any
	err   error
}

func (e *longCalls) run(ctx context.Context, key string, do func(context.Context) (any, error)) (any, error) {
	one := e.startOnce(key, do)
	select {
	case <-one.done:
		return one.value, one.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (e *longCalls) startOnce(key string, do func(context.Context) (any, error)) *longCall {
	e.mu.Lock()
	defer e.mu.Unlock()
	if one := e.underWay[key]; one != nil {
		return one
	}
	one := &longCall{done: make(chan struct{})}
	e.underWay[key] = one
	e.all.Go(func() {
		one.value, one.err = do(e.session)
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.underWay, key)
		close(one.done)
	})
	return one
}
