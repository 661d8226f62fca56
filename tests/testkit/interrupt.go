package testkit

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

var interrupt struct {
	sync.Mutex
	undo []func()
}

// OnInterrupt has undo called, latest first, if Ctrl-C or SIGTERM ends this process. The signal skips a test's cleanup,
// and does not reach commands in other process groups.
func OnInterrupt(undo func()) {
	interrupt.Lock()
	defer interrupt.Unlock()
	if interrupt.undo == nil {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		go exitOn(signals)
	}
	interrupt.undo = append(interrupt.undo, undo)
}

func exitOn(signals <-chan os.Signal) {
	<-signals
	interrupt.Lock()
	for _, undo := range slices.Backward(interrupt.undo) {
		undo()
	}
	os.Exit(1)
}
