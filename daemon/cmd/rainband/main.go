// Command rainband runs stream topologies whose spouts and bolts are written in any language.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"rainband/daemon/internal/cli"
)

func main() {
	stop, requestStop := context.WithCancel(context.Background())
	force, requestForce := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// With SIGPIPE caught, a closed stdout is an error to report and not a silent death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-signals
		requestStop()
		<-signals
		requestForce()
	}()
	os.Exit(cli.Main(stop, force, os.Args[1:]))
}
