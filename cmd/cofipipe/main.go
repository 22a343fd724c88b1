// Command cofipipe learns a recommender from ratings by low-rank matrix factorisation.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/commands"
)

func main() {
	// A closed pipe becomes a write error, so that a fit outlives whatever was reading its progress.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(commands.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
