package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/orbit/orbit/internal/text"
)

// output is standard output. It remembers its first failure, so that a patch
// or a result that a full disk cut short does not pass for a whole one.
type output struct {
	file *os.File
	err  error
}

func (o *output) print(words string) {
	_, err := o.file.WriteString(words)
	o.err = cmp.Or(o.err, err)
}

// lost is nil if the reader only had enough, as "| head" does.
func (o *output) lost() error {
	if errors.Is(o.err, syscall.EPIPE) {
		return nil
	}
	return o.err
}

func complain(message string) { fmt.Fprintln(os.Stderr, "orbit:", text.Safe(message)) }

// defused keeps what a script prints from driving the terminal.
type defused struct{ out io.Writer }

func (d defused) Write(p []byte) (int, error) {
	_, err := io.WriteString(d.out, text.Safe(string(p)))
	return len(p), err
}
