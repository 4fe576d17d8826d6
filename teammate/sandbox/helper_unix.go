//go:build unix

package sandbox

// This file is the helper process.

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// Any program that imports this package can be the helper. The main goroutine
// keeps its thread during init, and confinement applies to that thread alone.
func init() {
	var err error
	switch os.Getenv(roleVariable) {
	case helperRole:
		err = runHelper()
	case probeRole:
		err = runProbe(os.Stdin, os.Stdout)
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	syscall.Exit(0)
}

type helper struct {
	mu      sync.Mutex
	running map[int]chan syscall.WaitStatus // by the id of each command's shell
	groups  map[int]bool                    // the process groups that may have members
}

func runHelper() error {
	control, err := unixConn(os.NewFile(3, "control"))
	if err != nil {
		return err
	}
	var spec helperSpec
	if err := readLine(control, &spec); err != nil {
		return fmt.Errorf("reading the sandbox's settings: %w", err)
	}
	listeners, err := confine(spec)
	if err != nil {
		return err
	}
	if err := sendFiles(control, listeners...); err != nil {
		return fmt.Errorf("answering baton: %w", err)
	}
	closeAll(listeners)

	h := &helper{running: map[int]chan syscall.WaitStatus{}, groups: map[int]bool{}}
	h.watchSignals()
	for {
		files, err := receiveFiles(control, 4)
		if err != nil {
			break // baton has ended the session, or has died
		}
		h.start(files[0], files[1:])
	}
	h.killAll()
	RemoveAll(spec.Temp)
	return nil //nolint:nilerr // the loop always ends with a failed read
}

// watchSignals reaps children, orphans included. It also outlives a command's pkill or kill -1.
func (h *helper) watchSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for range ended {
			h.reap()
		}
	}()
}

func (h *helper) reap() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil) // it fails if there is no child
		if pid <= 0 {
			break
		}
		if waiter := h.running[pid]; waiter != nil {
			waiter <- status
			delete(h.running, pid)
		}
	}
	for group := range h.groups {
		if h.running[group] == nil && syscall.Kill(-group, 0) != nil { // its id could become another's
			delete(h.groups, group)
		}
	}
}

// start starts one command, and reports its end on its channel.
func (h *helper) start(channelFile *os.File, streams []*os.File) {
	defer closeAll(streams)
	channel, err := unixConn(channelFile)
	if err != nil {
		return // baton sees the channel close
	}
	pid, ended, err := h.forkExec(channel, streams)
	if err != nil {
		_ = json.NewEncoder(channel).Encode(exitStatus{Code: 126, Fault: "it could not be started: " + err.Error()})
		_ = channel.Close()
		return
	}
	go func() {
		defer channel.Close()
		var reported sync.WaitGroup
		reported.Go(func() { _ = json.NewEncoder(channel).Encode(describe(<-ended)) }) // baton may have stopped listening
		_, _ = io.Copy(io.Discard, channel)                                            // until baton closes its side
		h.kill(pid)
		reported.Wait()
	}()
}

func (h *helper) forkExec(channel *net.UnixConn, streams []*os.File) (pid int, _ <-chan syscall.WaitStatus, _ error) {
	var r request
	if err := readLine(channel, &r); err != nil {
		return 0, nil, fmt.Errorf("reading the command: %w", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	pid, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", r.Command}, &syscall.ProcAttr{
		Dir:   r.Dir,
		Env:   r.Env,
		Files: []uintptr{streams[0].Fd(), streams[1].Fd(), streams[2].Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, nil, err
	}
	ended := make(chan syscall.WaitStatus, 1)
	h.running[pid] = ended
	h.groups[pid] = true
	return pid, ended, nil
}

func describe(status syscall.WaitStatus) exitStatus {
	switch {
	case status.Signaled():
		return exitStatus{Code: -1, Fault: "signal: " + status.Signal().String()}
	case status.ExitStatus() != 0:
		return exitStatus{Code: status.ExitStatus(), Fault: fmt.Sprint("exit status ", status.ExitStatus())}
	}
	return exitStatus{}
}

func (h *helper) kill(group int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.groups[group] {
		Kill(group)
		delete(h.groups, group)
	}
}

func (h *helper) killAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for group := range h.groups {
		Kill(group)
	}
}

// readLine reads a line of JSON, with its newline. baton sends nothing more until it has an answer.
func readLine(conn io.Reader, into any) error {
	line, err := bufio.NewReader(conn).ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, into)
}
