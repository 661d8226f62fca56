package cli

import "sync"

// heapFloor is never written, so it takes no memory, but the collector counts it as live. A worker's own
// heap is small beside what flows through it, and would otherwise be collected a hundred times a second.
var heapFloor = sync.OnceValue(func() []byte { return make([]byte, 24<<20) })
