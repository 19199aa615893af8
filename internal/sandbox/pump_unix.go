//go:build unix

package sandbox

import (
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// maxPipe is the most that a pipe holds, if its writer enlarges it.
const maxPipe = 1 << 20

var pumpBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// pumps copy a command's output pipes to their writers.
type pumps struct {
	readEnds, writeEnds []*os.File
	copying             sync.WaitGroup
	writing             sync.Mutex // Stdout and Stderr may be one writer
}

// attach returns the file that a command writes to reach w.
func (p *pumps) attach(w io.Writer) (*os.File, error) {
	if file, ok := w.(*os.File); ok || w == nil {
		return file, nil
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.readEnds, p.writeEnds = append(p.readEnds, readEnd), append(p.writeEnds, writeEnd)
	p.copying.Add(1)
	go func() {
		defer readEnd.Close()
		p.copy(w, readEnd)
		p.copying.Done()
		// A child left behind must neither block on the pipe nor die of SIGPIPE.
		_, _ = io.Copy(io.Discard, readEnd)
	}()
	return writeEnd, nil
}

func (p *pumps) copy(w io.Writer, pipe *os.File) {
	buffer := pumpBuffers.Get().(*[64 << 10]byte)
	defer pumpBuffers.Put(buffer)
	deliver := func(n int) {
		p.writing.Lock()
		defer p.writing.Unlock()
		if _, err := w.Write(buffer[:n]); err != nil {
			w = io.Discard
		}
	}
	for {
		n, err := pipe.Read(buffer[:])
		if os.IsTimeout(err) {
			break
		} else if err != nil {
			return
		}
		deliver(n)
	}
	// A slow writer or a busy machine can pass the deadline with the command's
	// last words still in the pipe, so take what is there without waiting.
	_ = pipe.SetReadDeadline(time.Time{})
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			for left := maxPipe; left > 0; {
				n, _ := syscall.Read(int(fd), buffer[:])
				if n <= 0 {
					return
				}
				deliver(n)
				left -= n
			}
		})
	}
}

func (p *pumps) closeWriteEnds() {
	for _, file := range p.writeEnds {
		file.Close()
	}
}

// drain delivers what an exited command printed, and lets go of the writers.
func (p *pumps) drain() {
	deadline := time.Now().Add(lateOutput)
	for _, pipe := range p.readEnds {
		_ = pipe.SetReadDeadline(deadline) // fails if the pipe has ended already
	}
	p.copying.Wait()
}
