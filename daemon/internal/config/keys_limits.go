package config

// Keys that limit a component's children.
var (
	ChildMemory = declare("rainband.child.memory.max.bytes", 0, ComponentScope,
		"The most memory that the processes of one task may hold before they are restarted. Unset or 0, there is no limit.")
	ChildLogRate = declare("rainband.child.log.bytes.per.sec", 1<<20, ComponentScope,
		"How much the children of one task may log in a second, on average over ten. More is counted and left out. 0 is no limit.")
)
