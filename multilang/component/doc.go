// Package component is the contract between a worker and what it runs. Child processes, pipes and
// built-in connectors all implement [Spout] or [Bolt], so the worker cannot tell them apart.
//
// One value serves one life of one task. The worker calls Open once, then the other methods from
// one goroutine, then Close. Any error ends that life: the worker fails what was unsettled and
// opens a fresh value after a pause, unless the error is a [FatalError].
//
// The context given to Open is cancelled when the life is cut short, by a timeout or a forced stop.
// Every method must then return promptly. On an orderly stop, Close is called first.
//
// Outputs may be used from any goroutine until Close returns.
package component
