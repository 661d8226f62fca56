package topology

import "rainband/multilang/component"

func (l *loader) needsOrder(c *Component) bool {
	builtin, _ := FindBuiltin(l.Builtins, c)
	return builtin.Ordered != nil && builtin.Ordered(c.With)
}

// checkBuiltinInputs lets each built-in bolt judge the streams that it reads.
func (l *loader) checkBuiltinInputs(top *Topology) {
	if l.Count() > 0 { // options or streams may be unknown
		return
	}
	for _, id := range l.ids {
		d := l.drafts[id]
		builtin, _ := FindBuiltin(l.Builtins, d.Component)
		if builtin.CheckInputs == nil {
			continue
		}
		task := component.Task{
			Count: len(d.TaskIDs()), Inputs: d.Inputs, ExactlyOnce: top.Guarantee == ExactlyOnce,
			Sources: map[string]map[string][]string{},
		}
		for _, edge := range d.Inputs {
			task.Sources[edge.From] = l.drafts[edge.From].Outputs
		}
		if err := builtin.CheckInputs(d.With, &task); err != nil {
			l.Errorf(d.at, "%s: %v", d, err)
		}
	}
}
