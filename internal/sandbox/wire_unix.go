//go:build unix

package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
)

// maxFiles is the most descriptors that one command can be given.
const maxFiles = 64

// request asks the helper to start a command, to signal its process group, or to
// keep a file for Box.MarkEnd.
type request struct {
	ID        uint64
	Argv, Env []string
	Dir       string
	Files     []bool // for each descriptor, whether it is sent; if not, it is the null device
	Signal    int
	MarkEnd   bool
}

// event tells the parent that a command started, failed to start or exited, or,
// with no ID, that Leftovers has changed.
type event struct {
	ID      uint64
	Exited  bool
	Code    int
	Problem string
	Errno   uint32
	// Leftovers is whether any process has outlived the command that started it.
	Leftovers bool
}

// wire carries messages and descriptors between a Box and its helper. It uses
// gob because paths and arguments need not be valid UTF-8.
type wire struct {
	conn *net.UnixConn

	sending  sync.Mutex
	outgoing bytes.Buffer
	encoder  *gob.Encoder

	decoder  *gob.Decoder
	control  []byte
	received []int
}

// newWire takes over a socket.
func newWire(socket *os.File) (*wire, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errors.New("not a Unix socket"), conn.Close())
	}
	w := &wire{conn: unixConn, control: make([]byte, syscall.CmsgSpace(4*maxFiles))}
	w.encoder, w.decoder = gob.NewEncoder(&w.outgoing), gob.NewDecoder(w)
	return w, nil
}

func (w *wire) send(message any, fds ...int) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	defer w.outgoing.Reset()
	if err := w.encoder.Encode(message); err != nil {
		return err
	}
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	sent, _, err := w.conn.WriteMsgUnix(w.outgoing.Bytes(), rights, nil)
	if err == nil && sent < w.outgoing.Len() {
		_, err = w.conn.Write(w.outgoing.Bytes()[sent:])
	}
	return err
}

func (w *wire) receive(message any) error { return w.decoder.Decode(message) }

// Read feeds the decoder, and queues the descriptors that come with the bytes.
func (w *wire) Read(p []byte) (int, error) {
	n, controlLen, _, _, err := w.conn.ReadMsgUnix(p, w.control)
	if err != nil {
		return 0, err
	}
	messages, err := syscall.ParseSocketControlMessage(w.control[:controlLen])
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message)
		w.received = append(w.received, fds...)
	}
	return n, err
}

// takeFile returns the oldest descriptor received.
func (w *wire) takeFile() (fd int, ok bool) {
	if len(w.received) == 0 {
		return -1, false
	}
	fd, w.received = w.received[0], w.received[1:]
	return fd, true
}
