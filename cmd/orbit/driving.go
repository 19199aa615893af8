package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

// driving is what run, resume and demo share.
type driving struct {
	*app
	request controller.Request
	loops   int
	detach  bool
}

func (d *driving) addFlags(command *cobra.Command) {
	limits, flags := &d.request.Limits, command.Flags()
	flags.IntVar(&d.loops, "loops", 0, "the total `number` of executions allowed, 1 to 10 (default: follows the plan)")
	flags.IntVar(&limits.MaxCalls, "max-calls", 0, "pause after this `number` of model calls (default 1000)")
	flags.IntVar(&limits.MaxTokens, "max-tokens", 0, "pause after this `number` of tokens")
	flags.Float64Var(&limits.MaxCostUSD, "max-cost", 0, "pause at this cost in `USD`; needs prices in the settings")
	flags.BoolVar(&d.request.NoSandbox, "no-sandbox", false, "run the shell unconfined; never remembered")
	flags.BoolVar(&d.detach, "detach", false, "drive the run in the background")
}

func (d *driving) run(command *cobra.Command, args []string) (err error) {
	flags := command.Flags()
	for _, name := range []string{"max-calls", "max-tokens", "max-cost"} {
		if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "0" {
			return fmt.Errorf("--%s must be above 0; it never means unlimited", name)
		}
	}
	if d.began = true; flags.Changed("loops") {
		d.request.Loops = &d.loops
	}
	if d.request.Text, err = readText(arg(args)); err != nil {
		return err
	}
	return d.drive(command.Context())
}

func (d *driving) drive(ctx context.Context) error {
	options := d.options()
	options.OnEvent = tui.Lines(os.Stderr)
	c, err := controller.New(options)
	if err != nil {
		return err
	}
	if d.detach {
		d.result(c.Detach(d.request))
	} else {
		d.result(c.Run(ctx, d.request))
	}
	return nil
}
