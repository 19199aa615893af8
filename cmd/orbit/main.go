// Orbit drives language models through plan, execute and review until a goal is
// proven met. Run "orbit help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/orbit/orbit/controller"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal kills
	// A reader that has gone must not kill a run. Ignoring the signal instead
	// would pass that on to every command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if len(os.Args) == 2 && os.Args[1] == controller.DetachedCommand {
		os.Exit(controller.ServeDetached(ctx, os.Stdin, os.Stdout))
	}
	os.Exit(execute(ctx, os.Args[1:]))
}
