//go:build unix

package sandbox

// This file is baton's side of the protocol with the helper.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"
)

// startHelper starts the helper, waits until it has confined itself, and returns its listeners.
func (s *session) startHelper(spec helperSpec) ([]net.Listener, error) {
	input, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	cmd, err := helperCommand(spec)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	cmd.Env = []string{roleVariable + "=" + helperRole}
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = &s.stderr
	cmd.ExtraFiles = []*os.File{theirs}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, err
	}
	s.helper, s.control = cmd, ours
	files, err := receiveFiles(ours, len(spec.Listen))
	if err != nil {
		return nil, s.helperFailure(err)
	}
	defer closeAll(files)
	listeners := make([]net.Listener, len(files))
	for i, f := range files {
		if listeners[i], err = net.FileListener(f); err != nil {
			return nil, fmt.Errorf("taking over a listener: %w", err)
		}
	}
	return listeners, nil
}

// stopHelper ends the helper and its commands, and waits for it.
func (s *session) stopHelper() {
	if s.helper.ProcessState != nil {
		return
	}
	_ = s.control.Close()
	kill := time.AfterFunc(helperPatience, func() { _ = s.helper.Process.Kill() })
	defer kill.Stop()
	_ = s.helper.Wait() // its standard error tells of a failure
}

// spawn has the helper start a command.
func (s *session) spawn(r request, combined bool) (_ *process, err error) {
	p := &process{session: s}
	theirs := make([]*os.File, 4)
	defer closeAll(theirs)
	defer func() {
		if err != nil {
			closeAll([]*os.File{p.stdin, p.stdout, p.stderr})
		}
	}()
	if theirs[1], p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	if p.stdout, theirs[2], err = os.Pipe(); err != nil {
		return nil, err
	}
	theirs[3] = theirs[2]
	if !combined {
		if p.stderr, theirs[3], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	if p.channel, theirs[0], err = socketPair(); err != nil {
		return nil, err
	}
	if err = sendFiles(s.control, theirs...); err == nil {
		err = json.NewEncoder(p.channel).Encode(r)
	}
	if err != nil {
		p.channel.Close()
		return nil, fmt.Errorf("the sandbox has ended: %w", err)
	}
	return p, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, fmt.Errorf("making a socket pair: %w", err)
	}
	theirs = os.NewFile(uintptr(fds[1]), "socket")
	ours, err = unixConn(os.NewFile(uintptr(fds[0]), "socket"))
	if err != nil {
		theirs.Close()
	}
	return ours, theirs, err
}

// unixConn turns a socket into a connection, and closes the file.
func unixConn(f *os.File) (*net.UnixConn, error) {
	defer f.Close()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, fmt.Errorf("opening a socket: %w", err)
	}
	return conn.(*net.UnixConn), nil
}

func sendFiles(conn *net.UnixConn, files ...*os.File) error {
	var fds []int
	for _, f := range files {
		fds = append(fds, int(f.Fd()))
	}
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, rights, nil)
	return err
}

// receiveFiles reads one byte, and the n files that come with it.
func receiveFiles(conn *net.UnixConn, n int) (files []*os.File, _ error) {
	const intSize = 4
	rights := make([]byte, syscall.CmsgSpace(n*intSize))
	read, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil || read == 0 {
		return nil, errors.Join(errors.New("the other process has ended"), err)
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:size])
	if err != nil {
		return nil, err
	}
	for _, message := range messages {
		fds, err := syscall.ParseUnixRights(&message)
		if err != nil {
			return nil, err
		}
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	if len(files) != n {
		closeAll(files)
		return nil, fmt.Errorf("%d descriptors came, and not %d", len(files), n)
	}
	return files, nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close() // it may be nil, or closed already
	}
}

// isMapped reports whether a file's owner and group exist in the session's user namespace.
func isMapped(path string) bool {
	var stat syscall.Stat_t
	if os.Geteuid() == 0 || syscall.Lstat(path, &stat) != nil {
		return true
	}
	return int(stat.Uid) == os.Geteuid() && int(stat.Gid) == os.Getegid()
}
