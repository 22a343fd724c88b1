// Command cofipipe learns a recommender from ratings by low-rank matrix factorisation.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/commands"
)

// grace is how long a command may take to stop in good order. One step of a large fit can take minutes.
const grace = 2500 * time.Millisecond

func main() {
	// The heap is a few huge arrays, so collecting is cheap and the usual headroom of 100% is dear.
	// The ballast is never touched, so it takes no memory; it spaces out the collections of a small heap.
	// The first collection is put off, since it would add a fifth to a short command.
	debug.SetGCPercent(-1)
	ballast := make([]byte, 160<<20)
	time.AfterFunc(40*time.Millisecond, func() { debug.SetGCPercent(5) })
	// A closed pipe becomes a write error, so that a fit outlives whatever was reading its progress.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second Ctrl-C ends the process at once
		time.Sleep(grace)
		os.Exit(commands.Abandon(os.Stderr))
	})
	code := commands.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(code)
}
