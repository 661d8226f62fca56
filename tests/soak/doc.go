// Package soak looks for leaks in a real cluster: under steady load, and as topologies come and go.
// Its tests read /proc, and so are built on Linux alone. The long soak needs the tag soak; `make soak` runs it.
package soak
