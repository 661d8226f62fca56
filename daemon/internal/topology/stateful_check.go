package topology

import (
	"errors"
	"slices"
	"strings"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
)

// declareLateStreams gives each late stream the fields of its bolt's input, which may be a late stream too.
func (l *loader) declareLateStreams() {
	seen := map[*draft]bool{}
	var visit func(d *draft)
	visit = func(d *draft) {
		if d == nil || seen[d] || d.Window == nil || d.Window.Late == "" {
			return
		}
		seen[d] = true
		for _, edge := range d.Inputs {
			visit(l.drafts[edge.From])
		}
		l.declareLateStream(d)
	}
	for _, id := range l.ids {
		visit(l.drafts[id])
	}
}

func (l *loader) declareLateStream(d *draft) {
	name, at := d.Window.Late, d.node.Get("window").Get("late").Place
	var fields []string
	for i, edge := range d.Inputs {
		sent, known := l.fieldsOf(edge)
		if !known || i > 0 && !slices.Equal(sent, fields) {
			if d.outputsUnknown = true; known {
				l.Errorf(at, "%s: a late stream has the fields of the input, but %s and %s send different ones; "+
					"make them agree, or remove late to dead-letter late tuples", d, d.Inputs[0].From, edge.From)
			}
			return
		}
		fields = sent
	}
	if stated, ok := d.Outputs[name]; ok && !slices.Equal(stated, fields) {
		l.Errorf(at, "%s: the late stream %s carries the input's fields, [%s]; remove it from outputs, or choose another name",
			d, name, strings.Join(fields, ", "))
		return
	}
	if d.Outputs == nil {
		d.Outputs = map[string][]string{}
	}
	d.Outputs[name] = fields
}

// fieldsOf returns the fields that travel on an edge, unless a mistake leaves them unknown.
func (l *loader) fieldsOf(edge component.Edge) (fields []string, known bool) {
	if source := l.drafts[edge.From]; source != nil && !source.outputsUnknown {
		fields, known = source.Outputs[edge.Stream]
	}
	return fields, known
}

// checkKeys reports inputs that would not bring each key to one task.
func (l *loader) checkKeys(d *draft) {
	first := slices.IndexFunc(d.Inputs, func(edge component.Edge) bool { return edge.Grouping == component.Fields })
	if d.Global() || first < 0 && d.State == nil {
		return
	}
	for i, edge := range d.Inputs {
		switch {
		case edge.Grouping == component.Global && first < 0:
		case edge.Grouping != component.Fields && d.State == nil:
			l.Errorf(d.inputs[i], "%s keeps a window for each key, but its input from %s has no key; give every input fields: [KEY], or none",
				d, edge.From)
		case edge.Grouping != component.Fields:
			l.Errorf(d.inputs[i], "%s has state, but its input from %s has the %s grouping; give every input fields: [KEY], "+
				"or every input grouping: global", d, edge.From, edge.Grouping)
		case len(edge.Fields) != len(d.Inputs[first].Fields):
			l.Errorf(d.inputs[i], "%s is keyed by [%s] from %s but by [%s] from %s; give every input the same number of fields",
				d, strings.Join(d.Inputs[first].Fields, ", "), d.Inputs[first].From, strings.Join(edge.Fields, ", "), edge.From)
		}
	}
}

func (l *loader) checkTimeField(d *draft) {
	if d.Window == nil || d.Window.Time == "" {
		return
	}
	for i, edge := range d.Inputs {
		if fields, known := l.fieldsOf(edge); known && !slices.Contains(fields, d.Window.Time) {
			l.Errorf(d.inputs[i], "%s takes its time from the field %q, which stream %s of %s does not have; %s",
				d, d.Window.Time, edge.Stream, edge.From, yamlfile.Hint(d.Window.Time, fields))
		}
	}
}

// checkDrift looks for spout tasks whose tuples are mixed before an event-time window, which then cannot
// wait for the slowest. Tasks that read one file drift apart without bound, so no lag would be safe.
func (l *loader) checkDrift(d *draft) {
	if d.Window == nil || d.Window.Time == "" {
		return
	}
	for i, edge := range d.Inputs {
		from := l.drafts[edge.From]
		if from == nil || from.Window != nil {
			continue
		}
		tasks, sources := 0, l.upstream(from, func(step *draft) bool { return step.Window == nil })
		for _, id := range l.ids {
			spout := l.drafts[id]
			if spout.Role != Spout || !sources[spout] {
				continue
			}
			if tasks += spout.Tasks; spout.Tasks > 1 && spout.Use == "file" {
				l.Errorf(d.inputs[i], "%s goes by event time, but the tasks of %s read at different speeds and are mixed on the way, "+
					"which would make tuples late; give the spout one task, and keep the bolts parallel", d, spout)
			}
		}
		if tasks > 1 && d.Window.Lag == 0 {
			l.Notef(d.inputs[i], "%s mixes the tuples of %d spout tasks, so those of a slower one may be late at %s; set the window's lag", from, tasks, d)
		}
	}
}

// checkStateful reports the state and windows that cannot be kept, and the guarantee that cannot.
func (l *loader) checkStateful(top *Topology) {
	cyclic := top.Stateful() && len(top.BackLinks()) > 0
	for _, id := range l.ids {
		d := l.drafts[id]
		if !d.Stateful() {
			continue
		}
		l.checkKeys(d)
		l.checkTimeField(d)
		l.checkDrift(d)
		key := d.keepingKey()
		if at := d.node.Get(key).Place; top.Guarantee == AtMostOnce {
			l.Errorf(at, "%s cannot have %s under at-most-once; remove guarantee, and %s: 0 if it is set", d, key, config.Ackers.Name)
		} else if cyclic && l.upstream(d, func(*draft) bool { return true })[d] {
			l.Errorf(at, "%s cannot have %s inside a cycle; move it to a bolt that follows the cycle", d, key)
		}
	}
	if top.Guarantee == ExactlyOnce {
		l.checkExactlyOnce(top)
	}
}

// upstream returns the components whose tuples reach d, by way of those that it may look through.
func (l *loader) upstream(d *draft, through func(*draft) bool) map[*draft]bool {
	seen := map[*draft]bool{}
	for frontier := []*draft{d}; len(frontier) > 0; frontier = frontier[1:] {
		for _, edge := range frontier[0].Inputs {
			if source := l.drafts[edge.From]; source != nil && !seen[source] && through(source) {
				seen[source] = true
				frontier = append(frontier, source)
			}
		}
	}
	return seen
}

func (l *loader) checkExactlyOnce(top *Topology) {
	const wayOut = "set guarantee: at-least-once"
	back := top.BackLinks()
	for _, id := range l.ids {
		d := l.drafts[id]
		for i, edge := range d.Inputs {
			if back[Link{edge.From, edge.To}] {
				l.Errorf(d.inputs[i], "%s closes a cycle by reading from %s, and exactly-once allows none; remove the input, or %s",
					d, edge.From, wayOut)
			}
		}
		if err := l.whyNotResumable(d); err != nil {
			l.Errorf(d.at, "%s cannot resume, which exactly-once needs: %v; use another source, or %s", d, err, wayOut)
		}
	}
}

// whyNotResumable answers for built-in spouts. A child says in its handshake whether it can resume.
func (l *loader) whyNotResumable(d *draft) error {
	builtin, found := FindBuiltin(l.Builtins, d.Component)
	switch {
	case !found || d.Role != Spout || d.outputsUnknown:
		return nil
	case builtin.Resumable == nil:
		return errors.New("the built-in " + d.Use + " keeps no position")
	}
	return builtin.Resumable(d.With)
}
