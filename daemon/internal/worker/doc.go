// Package worker runs some or all of a topology's tasks. `rainband run` and a cluster use the same one.
//
// It keeps these invariants:
//
//   - A tracked tuple is always somewhere that will account for it: in an outbox or an inbox, where
//     it is not timed; with a bolt, whose task times it; or on the network, whose every break fails
//     all pending trees.
//   - Every queue is bounded by credit, except across the link that closes a cycle. Acks, failures
//     and credit need no credit, so they never wait behind tuples.
//   - A task's end travels only after its own trees have settled, and behind its last tuple.
//
// Each task has a goroutine that drives its component, and one that replays its failed records. The
// component reports from goroutines of its own. Locks are taken in this order: a task's flush lock,
// its main lock, then any origin, inbox or window, of which only one is held at a time.
package worker
