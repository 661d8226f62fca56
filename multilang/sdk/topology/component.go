package topology

import "time"

// Option sets one key of a component.
type Option func(spec)

// Key sets any key that a component has in a topology file, such as "format" or "placement".
func Key(name string, value any) Option { return func(s spec) { s[name] = value } }

func inMap(name, key string, value any) Option { return func(s spec) { s.child(name)[key] = value } }

// Run makes the component a child process that speaks the protocol.
func Run(program string, args ...string) Option {
	return Key("run", append([]string{program}, args...))
}

// Pipe makes the component a shell command whose lines are tuples.
func Pipe(command string) Option { return Key("pipe", command) }

// Use makes the component a built-in.
func Use(builtin string) Option { return Key("use", builtin) }

// With sets one option of a built-in.
func With(option string, value any) Option { return inMap("with", option, value) }

// Outputs declares the fields of the default stream.
func Outputs(fields ...string) Option { return Stream("default", fields...) }

// Stream declares a named stream and its fields.
func Stream(name string, fields ...string) Option { return inMap("outputs", name, fields) }

// Parallelism sets the number of executors.
func Parallelism(executors int) Option { return Key("parallelism", executors) }

// Tasks sets the number of tasks, which is otherwise the parallelism.
func Tasks(tasks int) Option { return Key("tasks", tasks) }

// Concurrency sets how many calls each task may have in flight.
func Concurrency(calls int) Option { return Key("concurrency", calls) }

// Timeout sets how long one tuple may take.
func Timeout(timeout time.Duration) Option { return Key("timeout", timeout.String()) }

// State gives a bolt a mapping that the worker keeps.
func State() Option { return Key("state", true) }

// StateTTL is [State], with each key removed this long after its last write.
func StateTTL(ttl time.Duration) Option { return Key("state", spec{"ttl": ttl.String()}) }

// TimeWindow gives a bolt windows of a length, one every slide. They tumble if the two are equal.
func TimeWindow(length, slide time.Duration) Option {
	return func(s spec) {
		s.child("window")["length"], s.child("window")["slide"] = length.String(), slide.String()
	}
}

// CountWindow gives a bolt windows of count tuples, one every slide tuples.
func CountWindow(count, slide int) Option {
	return func(s spec) { s.child("window")["count"], s.child("window")["slide"] = count, slide }
}

// SessionWindow gives a bolt windows that each end after a gap with no tuple.
func SessionWindow(gap time.Duration) Option { return inMap("window", "gap", gap.String()) }

// EventTime makes a bolt's windows go by the timestamp in a field, and wait lag for tuples that are out of order.
func EventTime(field string, lag time.Duration) Option {
	return func(s spec) { s.child("window")["time"], s.child("window")["lag"] = field, lag.String() }
}

// TimeUnit states the unit of epoch timestamps: "s", "ms", "us" or "ns".
func TimeUnit(unit string) Option { return inMap("window", "unit", unit) }

// AssumeUTC reads dates and times that name no zone as UTC.
func AssumeUTC() Option { return inMap("window", "zone", "UTC") }

// Idle sets how long a silent sender may hold back event time.
func Idle(idle time.Duration) Option { return inMap("window", "idle", idle.String()) }

// LateStream names the stream that gets a bolt's late tuples.
func LateStream(stream string) Option { return inMap("window", "late", stream) }

// Env sets an environment variable of the component's children.
func Env(name, value string) Option { return inMap("env", name, value) }

// Config sets a configuration key for the component alone.
func Config(key string, value any) Option { return inMap("config", key, value) }

// Bolt is a bolt that has been added. Each method subscribes it to the default stream of a component,
// or to the one chosen by a following [Input.OnStream].
type Bolt struct{ spec spec }

// ShuffleGrouping spreads tuples evenly over the tasks.
func (b Bolt) ShuffleGrouping(from string) Input { return b.subscribe(from, "shuffle", nil) }

// FieldsGrouping sends tuples that agree in the fields to the same task.
func (b Bolt) FieldsGrouping(from string, fields ...string) Input {
	return b.subscribe(from, "fields", fields)
}

// PartialKeyGrouping shares each key between two tasks. Without fields, the key is the first value.
func (b Bolt) PartialKeyGrouping(from string, fields ...string) Input {
	return b.subscribe(from, "partial-key", fields)
}

// AllGrouping sends every tuple to every task.
func (b Bolt) AllGrouping(from string) Input { return b.subscribe(from, "all", nil) }

// GlobalGrouping sends every tuple to the first task.
func (b Bolt) GlobalGrouping(from string) Input { return b.subscribe(from, "global", nil) }

// NoneGrouping leaves the choice of task to the worker.
func (b Bolt) NoneGrouping(from string) Input { return b.subscribe(from, "none", nil) }

// DirectGrouping lets the sender name the task.
func (b Bolt) DirectGrouping(from string) Input { return b.subscribe(from, "direct", nil) }

// LocalOrShuffleGrouping shuffles among the tasks in the sender's worker, if it has any.
func (b Bolt) LocalOrShuffleGrouping(from string) Input {
	return b.subscribe(from, "local-or-shuffle", nil)
}

func (b Bolt) subscribe(from, grouping string, fields []string) Input {
	edge := spec{"from": from, "grouping": grouping}
	if len(fields) > 0 {
		edge["fields"] = fields
	}
	inputs, _ := b.spec["inputs"].([]spec)
	b.spec["inputs"] = append(inputs, edge)
	return Input{b, edge}
}

// Input is one subscription of a bolt. The bolt's methods add more.
type Input struct {
	Bolt
	edge spec
}

// OnStream makes the input read a named stream.
func (i Input) OnStream(stream string) Bolt {
	i.edge["stream"] = stream
	return i.Bolt
}
