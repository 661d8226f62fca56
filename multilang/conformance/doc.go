// Package conformance checks that a library speaks the batched gear. It plays the host against a
// program written with the library, which docs/conformance.md specifies.
//
// Each file in scenarios/ is one life of that program, a step on each line. `#` starts a comment.
//
//	needs CAPABILITY       The program may list this as unsupported.
//	start KIND key=JSON…   Starts the program and sends the handshake. The keys are configuration, or
//	                       concurrency, progress_ms, state, window and position for the offer.
//	accepts key=JSON…      The program answers the handshake with these keys in `batch`. A key that it
//	                       leaves out has its default.
//	send COMMAND key=JSON… Makes a call, or sends state. A batch comes from task 2 of `source` unless it says otherwise.
//	                       One on the stream `single` goes as bare values if the program accepted `flat`.
//	gate                   Creates the file whose path replaces $GATE.
//	pull key=JSON…         Calls `next` until the spout answers with `end`.
//	stderr text=JSON       The program has written this text to stderr by the time that it exits.
//	exit status=N          Ends stdin if N is 0, and waits for that status. Every scenario that names
//	                       no other ends with status 0.
//	EVENT key=JSON…        Expects an event, by the kinds and keys of [transcript.Event]. Text need only
//	                       contain what is given. `times=N` repeats the step.
//
// $BIG stands for a string of ten million characters.
//
// Events are what is left once the program's grouping of messages is undone, so any legal grouping
// passes. Emits must come in order, with exactly the stream, task and anchors that are given. A spout
// may write an id in any form: the step's `id` names it for later `acks` and `fails`.
// Other events may come in any order. An emit, outcome or misuse is a failure if no step has
// expected it by the `done` step that leaves no call open.
package conformance
