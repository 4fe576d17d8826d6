// Package remote carries a worker's calls as JSON, so that the member and the
// ledger need not share anything else, and carries that over NATS.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"syscall"

	"baton/schema"
)

// Request names a method, and holds its arguments after the context.
type Request struct {
	Method string            `json:"method"`
	Args   []json.RawMessage `json:"args"`
}

// A response holds a method's result, if it has one, and its error, if it gave one.
type response struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *failure        `json:"error,omitempty"`
}

// A failure is an error that has crossed the wire. It keeps its text, and the parts that callers test for.
type failure struct {
	Text    string          `json:"text"`
	Refusal *schema.Refusal `json:"refusal,omitempty"`
	Full    bool            `json:"full,omitempty"` // the disk is full
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() error {
	switch {
	case f.Refusal != nil:
		return f.Refusal.Err()
	case f.Full:
		return syscall.ENOSPC
	}
	return nil
}

// Failed encodes an error as the response to any request.
func Failed(err error) []byte {
	data, _ := encodeResults([]reflect.Value{reflect.ValueOf(err)}) // a failure always encodes
	return data
}

// Invoke makes a call on a [teammate.Coordinator], a [teammate.Attempt] or the [HubAPI], and encodes what that returns.
func Invoke[Interface any](ctx context.Context, target Interface, req Request) ([]byte, error) {
	method := reflect.ValueOf(&target).Elem().MethodByName(req.Method) // only the interface's own
	if !method.IsValid() || method.Type().NumIn() != 1+len(req.Args) {
		return nil, fmt.Errorf("there is no call %s with %d arguments", req.Method, len(req.Args))
	}
	args := []reflect.Value{reflect.ValueOf(ctx)}
	for i, raw := range req.Args {
		arg := reflect.New(method.Type().In(1 + i))
		if err := json.Unmarshal(raw, arg.Interface()); err != nil {
			return nil, fmt.Errorf("argument %d of %s: %w", 1+i, req.Method, err)
		}
		args = append(args, arg.Elem())
	}
	return encodeResults(method.Call(args))
}

func encodeResults(results []reflect.Value) ([]byte, error) {
	var res response
	if err, failed := results[len(results)-1].Interface().(error); failed {
		res.Error = &failure{Text: err.Error(), Refusal: schema.Explain(err), Full: errors.Is(err, syscall.ENOSPC)}
	}
	if len(results) > 1 {
		result, err := json.Marshal(results[0].Interface())
		if err != nil {
			return nil, err
		}
		res.Result = result
	}
	return json.Marshal(res)
}

// call makes one call through a client, and decodes its result.
func call[Result any](ctx context.Context, c client, method string, args ...any) (result Result, err error) {
	req := Request{Method: method}
	for _, arg := range args {
		raw, err := json.Marshal(arg)
		if err != nil {
			return result, fmt.Errorf("encoding an argument of %s: %w", method, err)
		}
		req.Args = append(req.Args, raw)
	}
	data, err := c(ctx, req)
	if err != nil {
		return result, err
	}
	var res response
	if err := json.Unmarshal(data, &res); err != nil {
		return result, fmt.Errorf("decoding the response to %s: %w", method, err)
	}
	if res.Result != nil {
		if err := json.Unmarshal(res.Result, &result); err != nil {
			return result, fmt.Errorf("decoding the result of %s: %w", method, err)
		}
	}
	if res.Error != nil {
		return result, res.Error
	}
	return result, nil
}

// do is [call] for a method that has no result.
func do(ctx context.Context, c client, method string, args ...any) error {
	_, err := call[struct{}](ctx, c, method, args...)
	return err
}
