// Command cofipipe learns a recommender from ratings by low-rank matrix factorisation.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/commands"
)

// grace is how long a command may take to stop in good order. One step of a large fit can take minutes.
const grace = 2500 * time.Millisecond

func main() {
	paceCollections()
	// A closed pipe becomes a write error, so that a fit outlives whatever was reading its progress.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second Ctrl-C ends the process at once
		time.Sleep(grace)
		os.Exit(commands.Abandon(os.Stderr))
	})
	code := commands.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	os.Exit(code)
}
