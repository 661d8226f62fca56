package config

import "time"

// Keys that the worker reads.
var (
	MessageTimeout = declare("topology.message.timeout.secs", 30*time.Second, ComponentScope,
		"How long a bolt may work on or hold one tuple. Time in a queue does not count.").positive()
	MessageTimeouts = declare("topology.enable.message.timeouts", true, ComponentScope,
		"False lets a bolt hold a tuple for any length of time.")
	SubprocessTimeout = declare("topology.subprocess.timeout.secs", time.Duration(0), ComponentScope,
		"How long a call may make no progress before its child is replaced. Unset, it is the message timeout.")
	StartTimeout = declare("rainband.start.timeout.secs", 60*time.Second, ComponentScope,
		"How long a child may take to answer the handshake.").positive()
	StopGrace = declare("supervisor.worker.shutdown.sleep.secs", 3*time.Second, ComponentScope,
		"How long a child gets to exit after the end of its stdin, and again after SIGTERM.")
	MaxSpoutPending = declare("topology.max.spout.pending", 0, ComponentScope,
		"The most unsettled records of one spout task. Unset, only their size is limited.")
	MaxPendingBytes = declare("rainband.spout.pending.max.bytes", 32<<20, ComponentScope,
		"The most memory that the unsettled records of one task may take.").positive()
	TickFrequency = declare("topology.tick.tuple.freq.secs", time.Duration(0), ComponentScope,
		"How often a bolt gets a tick. Fractions are allowed.")
	Ackers = declare("topology.acker.executors", 1, TopologyScope,
		"0 turns tracking off, as `guarantee: at-most-once` does. Other values make no difference.")
	Debug = declare("topology.debug", false, ComponentScope,
		"Log every emitted tuple.")
	Environment = declare("topology.environment", map[string]string(nil), TopologyScope,
		"Environment variables for every child.")
	QueueBytes = declare("rainband.queue.max.bytes", 1<<20, TopologyScope,
		"How much may wait for one task, from each worker, before its senders are held back.").positive()
	MaxMessageBytes = declare("rainband.message.max.bytes", 64<<20, TopologyScope,
		"The longest protocol message or input line, and so the largest tuple.").positive()
	RetryAttempts = declare("rainband.retry.attempts", 3, ComponentScope,
		"How many failures of its own a record may have before it is dead-lettered.").positive()
	RetryBackoff = declare("rainband.retry.backoff.secs", 100*time.Millisecond, ComponentScope,
		"The pause before a record's first replay. It doubles with each failure.")
	RetryMaxBackoff = declare("rainband.retry.max.backoff.secs", 5*time.Second, ComponentScope,
		"The longest pause before a replay, or between the probes of an outage.")
	OutageRecords = declare("rainband.outage.records", 20, ComponentScope,
		"How many different records must fail in a row at one task to count as an outage.").positive()
	OutagePatience = declare("rainband.outage.give.up.secs", 15*time.Second, TopologyScope,
		"How long `run` probes an outage on a finite input before it gives up.")
	CheckpointInterval = declare("topology.state.checkpoint.interval.ms", time.Second, TopologyScope,
		"How often state and spout positions are saved.").positive()
	CheckpointTimeout = declare("rainband.checkpoint.timeout.secs", 60*time.Second, ComponentScope,
		"How long a bolt may block a checkpoint by holding tuples, if that is more than twice its timeout.").positive()
	MaxStateBytes = declare("rainband.state.max.bytes", 1<<30, ComponentScope,
		"The most state and open windows that one task may hold.").positive()
)
