// Package outage tells a bolt that is out of order from records that are bad.
//
// A failure alone says neither, so a record is condemned only on evidence: the task has succeeded with
// others while this record kept failing, or it has had nothing else to try for [Quiet].
//
// A bolt task feeds its outcomes to a [Watch], whose [Report] travels with each failure:
//
//	Working ──a new record fails──▶ Doubting ──enough different ones fail──▶ Out
//	   ▲                               │                                      │
//	   └────────── a success ──────────┴──────────────────────────────────────┘
//
// The task that owns the record, which may be in another worker, passes the report to its [Judge]. That
// rules on the record, and pauses input while a task is Out.
//
// Nothing here locks or reads a clock. Times are readings of one monotonic clock, and only their
// differences cross between workers.
package outage

import "time"

// Quiet is how long a task must have had no new record to try before a failure that nothing else explains
// is put down to the record.
const Quiet = 2 * time.Second
