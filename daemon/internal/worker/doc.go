// Package worker runs some or all of a topology's tasks. `rainband run` and a cluster use the same one.
//
// It keeps these invariants:
//
//   - A tracked tuple is always somewhere that will account for it: in an outbox or an inbox, where
//     it is not timed; with a bolt, whose task times it; or on the network, whose every break fails
//     all pending trees.
//   - Every queue between tasks is bounded by credit, except across the link that closes a cycle. What a
//     task sends itself is bounded by its origin. Acks, failures and credit need no credit, so they
//     never wait behind tuples.
//   - A marker, which is a barrier or the end of input, travels only after the task's own trees have
//     settled, and behind its last tuple. A barrier that passes an outage, or what may be the start of
//     one, says so, and commits nothing.
//   - Under exactly-once no tuple has a tree between tasks. A tuple that fails is retried by the task
//     that has it, and nothing that its failed attempts did leaves that task. Only the loss of a spout,
//     a worker or a connection rolls the topology back, or too much output waiting for an outage to end.
//
// Each task has a goroutine that drives its component, and one that replays its failed records. The
// component reports from goroutines of its own. Locks are taken in this order: a task's flush lock,
// its main lock, its origin, then an inbox or the peers, then a credit account.
package worker
