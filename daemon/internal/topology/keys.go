package topology

// The keys and choices of a topology file, which validation and [Schema] share.
var (
	topologyKeys = []string{"name", "guarantee", "config", "shims", "spouts", "bolts"}
	inputKeys    = []string{"from", "stream", "grouping", "fields"}
	batchKeys    = []string{"max", "wait"}
	retryKeys    = []string{"attempts", "backoff", "max_backoff"}
	formatKeys   = []string{"in", "out"}
	stateKeys    = []string{"ttl"}

	guarantees      = []string{string(AtLeastOnce), string(ExactlyOnce), string(AtMostOnce)}
	implementations = []string{"run", "pipe", "use"}
	pipeScopes      = []string{"batch", "all"}
	windowKinds     = []string{"length", "count", "gap"}
	timeUnits       = []string{"s", "ms", "us", "ns"}

	// goesOnlyWith pairs a key with the implementation that it belongs to.
	goesOnlyWith = [][2]string{{"with", "use"}, {"format", "pipe"}, {"types", "pipe"}, {"scope", "pipe"}}
)
