package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/settings"
)

const hookTimeout = 30 * time.Second

// runHook tells the user's hook how a drive ended. A hook is unconfined, so it
// runs in the user's home with a PATH that leads nowhere into the workspace. Its
// failure is a warning.
func (c *Controller) runHook(ctx context.Context, config *settings.Settings, result *Result) {
	name, command := "onPause", config.Hooks.OnPause
	if result.Phase.Closed() {
		name, command = "onFinish", config.Hooks.OnFinish
	}
	// A closed run that failed has no seal yet, and the resume that adds it runs the hook.
	if command == "" || result.ExitCode == ExitInterrupted || result.ExitCode == ExitFailed && result.Phase.Closed() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	output := sandbox.NewOutput(2000)
	shell, err := guards.FindProgram("sh", c.root)
	if err == nil {
		input, _ := json.Marshal(result) // it was decoded from JSON
		hook := exec.CommandContext(ctx, shell, "-c", command)
		hook.Dir, hook.Env = c.outside(), append(os.Environ(), "PATH="+c.outsidePath(), "ORBIT_WORKSPACE="+c.root)
		hook.Stdin, hook.Stdout, hook.Stderr, hook.WaitDelay = bytes.NewReader(append(input, '\n')), output, output, time.Second
		err = hook.Run()
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) { // it may leave a process in the background
		said := text.Line(c.newMasker(config).Mask(output.String()), 300)
		result.Warnings = append(result.Warnings, strings.TrimSpace(fmt.Sprintf("the %s hook failed: %v %s", name, err, said)))
	}
}
