package topology

import "rainband/multilang/component"

func (l *loader) needsOrder(c *Component) bool {
	builtin, _ := FindBuiltin(l.Builtins, c)
	return builtin.Ordered != nil && builtin.Ordered(c.With) != ""
}

// checkBuiltinInputs lets each built-in bolt judge the streams that it reads.
func (l *loader) checkBuiltinInputs(top *Topology) {
	if l.Count() > 0 { // options or streams may be unknown
		return
	}
	for _, id := range l.ids {
		d := l.drafts[id]
		builtin, _ := FindBuiltin(l.Builtins, d.Component)
		if l.needsOrder(d.Component) {
			if why := l.whyUnordered(d, top); why != "" {
				l.Errorf(d.at, "%s could overwrite a newer value with an older one, since %s; %s", d, why, builtin.Ordered(d.With))
				continue
			}
		}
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

// whyUnordered says how an older tuple could reach a bolt after a newer one, or returns "". What a
// stateful bolt emits last is its newest, whatever the order of its own input.
func (l *loader) whyUnordered(d *draft, top *Topology) string {
	if top.Guarantee != ExactlyOnce {
		return "without exactly-once a replay comes late"
	}
	for _, edge := range d.Inputs {
		switch source := l.drafts[edge.From]; {
		case source.Role == Spout && source.Tasks > 1:
			return "the tasks of " + edge.From + " have no order among them"
		case source.Role != Spout && !source.Stateful():
			return "a tuple that " + edge.From + " has to retry comes late"
		}
	}
	return ""
}
