package mcpserver

// This file keeps a long call from being lost to a client's time limit.

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const progressInterval = 2 * time.Second

// reportProgress tells a client that asked for it that its call is still running, until stop is called.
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

// longCalls runs the calls that run checks. A call continues when its client stops waiting,
// and the same call made again waits for that result.
type longCalls struct {
	session context.Context // ends all the calls
	byKey   singleflight.Group
	all     sync.WaitGroup
}

func (l *longCalls) run(ctx context.Context, key string, do func(context.Context) (any, error)) (any, error) {
	result := l.byKey.DoChan(key, func() (any, error) { return do(l.session) })
	done := make(chan singleflight.Result, 1)
	l.all.Go(func() { done <- <-result })
	select {
	case r := <-done:
		return r.Val, r.Err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
