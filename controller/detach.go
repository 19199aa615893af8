package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// DetachedCommand is the only argument with which [Controller.Detach] starts
// this program again. Its main must then call [ServeDetached].
const DetachedCommand = "detached-driver"

type detachment struct {
	Dir          string  `json:"dir"`
	SettingsFile string  `json:"settings_file"`
	Request      Request `json:"request"`
}

// Detach drives a run in a process of its own, which outlives this one. It
// returns once that driver holds the fence, or with its refusal. A Host cannot
// be lent to it.
func (c *Controller) Detach(request Request) Result {
	result, err := c.detach(request)
	if err != nil {
		return Refused(request.action(), fmt.Errorf("ORBIT_DETACH_FAILED: %w", err))
	}
	return result
}

func (c *Controller) detach(request Request) (result Result, err error) {
	if err := request.tidy(); err != nil {
		return Refused(request.action(), err), nil
	}
	program, err := os.Executable()
	if err != nil {
		return result, err
	}
	order := detachment{Dir: c.root, SettingsFile: c.options.SettingsFile, Request: request}
	if order.SettingsFile != "" {
		order.SettingsFile, _ = filepath.Abs(order.SettingsFile)
	}
	input, err := json.Marshal(order)
	if err != nil {
		return result, err
	}
	// The request travels on standard input, so that no goal shows in a list of processes.
	driver := exec.Command(program, DetachedCommand)
	driver.Stdin, driver.SysProcAttr = bytes.NewReader(input), detachedProcess()
	reply, err := driver.StdoutPipe()
	if err == nil {
		err = driver.Start()
	}
	if err != nil {
		return result, err
	}
	if err = json.NewDecoder(reply).Decode(&result); err != nil {
		return result, fmt.Errorf("the driver ended before it began: %w", driver.Wait())
	}
	go driver.Wait() //nolint:errcheck // it only has to be reaped
	return result, nil
}

// ServeDetached is the main of a driver that [Controller.Detach] started. It
// writes one result to out, as soon as there is one, and returns the exit code.
func ServeDetached(ctx context.Context, in io.Reader, out io.Writer) int {
	answered := false
	answer := func(result Result) {
		if !answered {
			answered = true
			_ = json.NewEncoder(out).Encode(result) // the run goes on whether or not anybody listens
		}
	}
	var order detachment
	var c *Controller
	err := json.NewDecoder(in).Decode(&order)
	if err == nil {
		c, err = New(Options{Dir: order.Dir, SettingsFile: order.SettingsFile})
	}
	if err != nil {
		answer(Refused("run", err))
		return ExitRefused
	}
	result := c.run(ctx, order.Request, answer)
	answer(result)
	return result.ExitCode
}
