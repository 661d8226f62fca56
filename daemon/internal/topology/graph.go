package topology

import (
	"rainband/daemon/internal/config"
	"rainband/multilang/component"
)

// Component returns the component with this id, or nil.
func (t *Topology) Component(id string) *Component {
	for _, c := range t.Components {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// ConfigOf returns a component's whole configuration, defaults included, as its handshake carries it.
func (t *Topology) ConfigOf(c *Component) config.Values {
	return config.Merge(config.Defaults().ForTopology(), t.Config, c.Config)
}

// TaskIDs lists the component's tasks in ascending order.
func (c *Component) TaskIDs() []int {
	ids := make([]int, c.Tasks)
	for i := range ids {
		ids[i] = c.FirstTask + i
	}
	return ids
}

// Subscribers lists the edges that leave a component.
func (t *Topology) Subscribers(id string) []component.Edge {
	var edges []component.Edge
	for _, c := range t.Components {
		for _, edge := range c.Inputs {
			if edge.From == id {
				edges = append(edges, edge)
			}
		}
	}
	return edges
}

// Link is an ordered pair of components.
type Link struct{ From, To string }

// BackLinks returns the links that close cycles: without them the graph has none.
// Every worker of a topology gets the same answer.
func (t *Topology) BackLinks() map[Link]bool {
	back := map[Link]bool{}
	visited, onPath := map[string]bool{}, map[string]bool{}
	var visit func(id string)
	visit = func(id string) {
		visited[id], onPath[id] = true, true
		for _, edge := range t.Subscribers(id) {
			if onPath[edge.To] {
				back[Link{id, edge.To}] = true
			} else if !visited[edge.To] {
				visit(edge.To)
			}
		}
		onPath[id] = false
	}
	for _, role := range []Role{Spout, Bolt} {
		for _, c := range t.Components {
			if c.Role == role && !visited[c.ID] {
				visit(c.ID)
			}
		}
	}
	return back
}
