// Package cluster is what Nimbus and the supervisors agree on: one [Store], the records in it, and
// the HTTP calls that they make to each other.
//
// The store holds what is wanted, and changes only when that does. Everybody watches it, and nothing
// is written on a timer. Counters and logs are never stored: they are fetched from the supervisors
// when somebody asks. A worker talks only to its supervisor and to its peers.
//
//	table        key            written by       read by
//	topologies   topology name  leading Nimbus   Nimbus
//	killed       topology name  leading Nimbus   Nimbus
//	assignments  topology id    leading Nimbus   supervisors
//	supervisors  supervisor id  that supervisor  Nimbus (ephemeral)
//	workerbeats  worker id      its supervisor   Nimbus, which deletes it
//	errors       worker id      its supervisor   Nimbus, which deletes it
//	nimbuses     Nimbus id      that Nimbus      everybody (ephemeral)
//
// # A supervisor's duties
//
// A supervisor needs no history: it makes its machine match the newest view of [Assignments], in
// which it may have missed any number of steps. Without a view, as when it starts while ZooKeeper is
// away, it keeps to the last one that it saved, and restarts workers from that.
//
//  1. It keeps its [Supervisor] record alive with [Table.Keep], under an id that survives restarts.
//  2. It runs one process for each [Worker] that names it, unless the phase is [Stopping]. It adopts
//     one that is already running, and restarts one that dies: at once the first time, then with
//     backoff, under the same worker id and without asking Nimbus. A worker that ends with a fatal
//     fault is [WorkerFailed], and is not restarted.
//  3. It stops every other worker: Stop, then SIGKILL after a grace. A worker whose port is still held
//     by one that is stopping waits for it.
//  4. Before a worker starts, it gets the bundle with [FetchBundle], checks the hash, unpacks it and
//     installs its dependencies. It makes the topology's data folder, which is named after the
//     topology's name and never cleaned up, and sets [DataDirVariable] to it in the worker's own
//     environment. Spools and the SQLite store go there.
//  5. It pushes each change of the assignment to its workers at once.
//  6. It writes a [Beat] as soon as State or KeepsTotals changes, and at most once a second when only
//     Failures or Problem do. That goes for each worker that names it, so one that it never started is
//     [WorkerStopped] once the phase is Stopping. It writes [WorkerErrors] at most every two seconds
//     while they change. It repeats a write until it succeeds, and each beat after a lost connection.
//  7. It serves [ReportsPath], [LogsPath], [StatePath] and its kin over mutual TLS at Supervisor.Address.
//  8. It removes bundles that no assignment names, and logs once they are old. Logs outlive their topology.
//
// # A worker's duties
//
// On each assignment, a worker calls SetPeers with [Assignment.Peers], and then by phase:
//
//	Starting  opens its tasks, leaves its spouts inactive, and tells its supervisor once it is Ready
//	Running   SetActive(Assignment.Active), once it is Ready
//	Draining  Drain; a worker restarted in this phase drains as soon as it has started
//	Stopping  Stop, and exit
//
// It also tells its supervisor when a task restarts or reports an error, and answers a request for
// its Status with a snapshot taken after the request arrived. While its supervisor is away it carries on.
//
// # Nimbus's duties
//
// A generation is one set of workers running one [Version]. It goes through the phases in order, and
// the next generation starts only after it has stopped. Nimbus writes a topology and its assignment
// in one transaction, so a crash leaves a step either done or not done.
//
//	submit      stores the bundle, then writes the topology and its first generation, Starting
//	start       moves to Running once every task is placed and every beat is ready. It gives up on a
//	            failed beat, on repeated Failures, or after nimbus.task.launch.secs
//	activate,
//	deactivate  set Assignment.Active
//	drain       moves to Draining, and asks for reports until two rounds show that nothing moves or
//	            the wait is over; then to Stopping, until every beat is stopped or its machine is gone
//	kill        drains, then deletes the records, all but its [Home]
//	rebalance   drains, then starts a generation with the new counts
//	update      drains, then starts a generation of the new version; if that does not start, stops it
//	            and starts a generation of the old version
//
// When a supervisor has been gone for nimbus.supervisor.timeout.secs, Nimbus replaces its workers
// inside the running generation. Other workers stay, unless they must take over tasks. If a worker
// that would be replaced keeps totals, the topology fails instead, unless it is exactly-once, where
// the last checkpoint tells.
//
// # Fencing
//
// A worker id is never used for another set of tasks, version or place, and it is the worker's name
// as a peer. Workers exchange ids when they connect, refuse an id that is not in their newest
// assignment, and drop a connection when its id leaves it. So a replaced worker that still runs on a
// cut-off machine reaches nobody, and its supervisor stops it on coming back. If it is the [Keeper],
// the topology's store turns it away by its rank.
//
// Each election raises the version of one node, and each write of a leader checks that version in
// the same transaction. So a deposed Nimbus changes nothing.
package cluster
