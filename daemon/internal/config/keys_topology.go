package config

// MaxTasks is the most tasks that one topology may have.
const MaxTasks = 4096

// Keys that shape a topology as it is loaded.
var (
	Workers = declare("topology.workers", 1, TopologyScope,
		"How many worker processes a cluster gives the topology. `run` always uses one.").positive().atMost(MaxTasks)
	Tasks = declare("topology.tasks", 0, ComponentScope,
		"How many tasks a component has if it sets no `tasks`. Unset, one for each executor.").positive().atMost(MaxTasks)
	MaxTaskParallelism = declare("topology.max.task.parallelism", 0, ComponentScope,
		"A cap on the tasks of a component, and so on its executors.").positive()
)
