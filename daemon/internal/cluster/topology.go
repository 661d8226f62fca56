package cluster

// Topology is Nimbus's own record of a submitted topology.
type Topology struct {
	ID string `json:"id"`
}
