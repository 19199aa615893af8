package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/state"
)

// driving is what run and resume share.
type driving struct {
	watching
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
	d.addEventsFlag(command)
}

func (d *driving) run(command *cobra.Command, args []string) (err error) {
	flags := command.Flags()
	limits := d.request.Limits
	for _, limit := range []struct {
		flag  string
		value float64
	}{{"max-calls", float64(limits.MaxCalls)}, {"max-tokens", float64(limits.MaxTokens)}, {"max-cost", limits.MaxCostUSD}} {
		if flags.Changed(limit.flag) && limit.value == 0 {
			return fmt.Errorf("--%s must be above 0; it never means unlimited", limit.flag)
		}
	}
	if d.began = true; flags.Changed("loops") {
		d.request.Loops = &d.loops
	}
	if d.request.Text, err = readText(command.Context(), arg(args)); err != nil {
		return err
	}
	// With no goal the latest run is reported, and its SUCCESS must not answer orbit run "$UNSET".
	if len(args) > 0 && strings.TrimSpace(d.request.Text) == "" && !d.request.Resume {
		return &controller.Error{Code: controller.CodeGoalRequired, Message: "the goal is empty; say what should be done"}
	}
	result, err := d.drive(command.Context())
	if err == nil {
		d.conclude(result)
	}
	return err
}

// drive goes on for as long as the user answers the run's questions in place.
func (d *driving) drive(ctx context.Context, opening ...controller.Event) (controller.Result, error) {
	var display *tui.Display
	options := d.options()
	options.OnEvent = func(event controller.Event) { display.Hear(event) }
	c, err := controller.New(options)
	if err != nil {
		return controller.Result{}, err
	}
	if d.detach {
		return c.Detach(d.request), nil
	}
	for request := d.request; ; opening = nil {
		var closeDisplay func()
		display, closeDisplay = d.display(ctx)
		for _, event := range opening {
			display.Hear(event)
		}
		result := c.Run(ctx, request)
		closeDisplay()
		reply, answered := d.ask(ctx, result, display.ShowedPlan())
		if !answered {
			return result, nil
		}
		// The reply was meant for this pause, which another process may have ended.
		if now := c.Status(); now.Data == nil || now.Data.Revision != result.Data.Revision {
			return controller.Refused(result.Action, &controller.Error{
				Code: controller.CodeDriverConflict, Message: `the run moved on while you were answering, so your reply was not sent; see "orbit status"`,
			}), nil
		}
		request = controller.Request{Resume: true, RunID: result.RunID, Text: reply, NoSandbox: request.NoSandbox}
	}
}

// ask puts a paused run's question or plan to the user, if one is at the terminal.
func (d *driving) ask(ctx context.Context, result controller.Result, planShown bool) (reply string, answered bool) {
	if result.ExitCode != controller.ExitNeedsUser || result.Data.Pause == nil || d.json || d.events {
		return "", false
	}
	dialogue := tui.NewDialogue(os.Stdin, os.Stderr)
	if dialogue == nil {
		return "", false
	}
	const later = "Ctrl-D leaves the run paused."
	switch result.Data.Pause.Kind {
	case state.Question:
		reply, err := dialogue.Consult(ctx, result.Data.Problem(), later)
		return reply, err == nil
	case state.Approval:
		dialogue.DropTypeahead(ctx) // nobody approves a plan before it is there
		if !planShown {
			dialogue.Say("Plan: " + result.Data.Plan.Summary + "\n" + controller.DescribePlan(result.Data))
		}
		reply, err := dialogue.Consult(ctx, "Carry out this plan?", "Type y to go ahead, or say what to change. "+later)
		if word := strings.ToLower(reply); slices.Contains([]string{"y", "yes"}, word) {
			return "", err == nil
		} else if slices.Contains([]string{"n", "no"}, word) {
			return "", false
		}
		return reply, err == nil
	}
	return "", false
}
