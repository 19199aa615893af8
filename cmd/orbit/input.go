package main

import (
	"context"
	"io"
	"os"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
)

// readText returns an argument, or standard input in place of "-".
func readText(ctx context.Context, arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	var data []byte
	done := make(chan error, 1)
	go func() { // a read of standard input cannot be cancelled, only left behind
		const enough = 2*controller.MaxTextBytes + 8 // to exceed the limit even as UTF-16
		var err error
		data, err = io.ReadAll(io.LimitReader(os.Stdin, enough))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", usageError("the text cannot be read: " + err.Error())
		}
		return text.Decode(data), nil
	}
}
