package endpoints

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/worker/meter"
)

const (
	allTime = ":all-time"
	// capacityWindow is what Storm takes capacity over, whatever window is asked for.
	capacityWindow = "600"
)

// view is a topology with its totals cut to one of Storm's windows.
type view struct {
	*observe.Topology
	window, pretty string
}

func (s storm) view(r *http.Request, top *observe.Topology, window string) (view, error) {
	if window == allTime {
		return view{top, window, "All time"}, nil
	}
	span, err := parseSeconds("window", window)
	if err != nil {
		return view{}, err
	}
	top, err = s.Window(r.Context(), top.Name, span)
	return view{top, window, pretty(int64(span.Seconds()))}, err
}

// views returns the window that the request asks for, and then the standard ones, from capacityWindow up.
func (s storm) views(r *http.Request, top *observe.Topology) (asked view, standard []view, err error) {
	for _, window := range []string{cmp.Or(r.URL.Query().Get("window"), allTime), capacityWindow, "10800", "86400", allTime} {
		v, err := s.view(r, top, window)
		if err != nil {
			return v, nil, err
		}
		standard = append(standard, v)
	}
	return standard[0], standard[1:], nil
}

// component is never nil, though an update may have come between two views.
func (v view) component(id string) *observe.Component {
	return cmp.Or(v.Component(id), &observe.Component{})
}

func decimal(value float64) string           { return strconv.FormatFloat(value, 'f', 3, 64) }
func milliseconds(h *meter.Histogram) string { return decimal(h.Mean() * 1000) }

func stats(spout bool, total *meter.Counts) object {
	fields := object{"emitted": total.Emitted, "transferred": total.Transferred, "acked": total.Acked, "failed": total.Failed}
	if spout {
		return fields.with(object{"completeLatency": milliseconds(&total.Complete)})
	}
	return fields.with(object{
		"executed": total.Acked + total.Failed, "executeLatency": milliseconds(&total.Execute), "processLatency": milliseconds(&total.Process),
	})
}

// capacity is that of the busiest task.
func capacity(tasks ...observe.Task) object {
	var most float64
	for i := range tasks {
		most = max(most, tasks[i].Total.Busy/cmp.Or(tasks[i].Total.Elapsed, 1))
	}
	return object{"capacity": decimal(most)}
}

func (v view) stats() object {
	var spouts, all meter.Counts
	for i := range v.Components {
		c := &v.Components[i]
		if all = all.Plus(&c.Total); c.IsSpout() {
			spouts = spouts.Plus(&c.Total)
		}
	}
	return stats(true, &spouts).with(object{"window": v.window, "windowPretty": v.pretty, "emitted": all.Emitted, "transferred": all.Transferred})
}

func lastError(c *observe.Component) object {
	for i := range c.Tasks {
		if task := &c.Tasks[i]; c.LastError != "" && task.LastErrorTime.Equal(c.LastErrorTime) {
			return object{
				"lastError": c.LastError, "errorTime": c.LastErrorTime.Unix(), "errorLapsedSecs": secondsSince(c.LastErrorTime),
				"errorHost": task.Host, "errorPort": task.Port,
			}
		}
	}
	return object{"lastError": "", "errorTime": nil, "errorLapsedSecs": nil, "errorHost": "", "errorPort": nil}
}

func (s storm) topology(r *http.Request, top *observe.Topology) (any, error) {
	asked, standard, err := s.views(r, top)
	if err != nil {
		return nil, err
	}
	conf, err := s.Config(r.Context(), top.Name)
	spouts, bolts, totals := []object{}, []object{}, []object{}
	for i := range asked.Components {
		c := &asked.Components[i]
		row := stats(c.IsSpout(), &c.Total).with(lastError(c)).with(object{"executors": c.Executors, "tasks": len(c.Tasks)})
		if c.IsSpout() {
			spouts = append(spouts, row.with(object{"spoutId": c.ID, "encodedSpoutId": url.QueryEscape(c.ID)}))
		} else {
			row.with(capacity(standard[0].component(c.ID).Tasks...))
			bolts = append(bolts, row.with(object{"boltId": c.ID, "encodedBoltId": url.QueryEscape(c.ID)}))
		}
	}
	for _, v := range standard {
		totals = append(totals, v.stats())
	}
	return summarise(top).with(object{
		"window": asked.window, "windowHint": asked.pretty, "msgTimeout": config.MessageTimeout.Get(conf).Seconds(), "configuration": conf,
		"workers": describeWorkers(top), "topologyStats": totals, "spouts": spouts, "bolts": bolts,
	}), err
}

func (s storm) component(r *http.Request, top *observe.Topology) (any, error) {
	asked, standard, err := s.views(r, top)
	if err != nil {
		return nil, err
	}
	c := asked.Component(r.PathValue("component"))
	if c == nil {
		return nil, observe.Refusal(observe.ErrNotFound, "%s has no component %.80q", top.Name, r.PathValue("component"))
	}
	var summary []object
	for _, v := range standard {
		summary = append(summary, stats(c.IsSpout(), &v.component(c.ID).Total).with(object{"window": v.window, "windowPretty": v.pretty}))
	}
	faults, err := s.componentErrors(r, top, c)
	described := object{
		"id": c.ID, "encodedId": url.QueryEscape(c.ID), "name": top.Name, "topologyId": top.ID, "topologyStatus": top.Status,
		"componentType": c.Role, "executors": c.Executors, "tasks": len(c.Tasks), "window": asked.window, "windowHint": asked.pretty,
		"outputStats": asked.outputStats(c), "executorStats": executorStats(c, standard[0].component(c.ID)), "componentErrors": faults,
	}
	if c.IsSpout() {
		return described.with(object{"spoutSummary": summary}), err
	}
	return described.with(object{"boltStats": summary, "inputStats": asked.inputStats(c)}), err
}

func (s storm) componentErrors(r *http.Request, top *observe.Topology, c *observe.Component) ([]object, error) {
	all, err := s.Errors(r.Context(), top.Name)
	faults := []object{}
	for _, e := range slices.Backward(all) {
		if e.Component == c.ID {
			faults = append(faults, object{
				"error": e.Message, "errorTime": e.Time.Unix(), "errorLapsedSecs": secondsSince(e.Time), "errorHost": e.Host, "errorPort": e.Port,
			})
		}
	}
	return faults, err
}

func (v view) outputStats(c *observe.Component) []object {
	rows := []object{}
	for _, stream := range slices.Sorted(maps.Keys(c.Outputs)) {
		var transferred uint64
		for _, edge := range v.Edges {
			if edge.From == c.ID && edge.Stream == stream {
				transferred += edge.Transferred
			}
		}
		rows = append(rows, object{"stream": stream, "emitted": c.Total.Streams[stream], "transferred": transferred})
	}
	return rows
}

// inputStats has a bolt's own figures only if it has one input, since they are not kept apart.
func (v view) inputStats(c *observe.Component) []object {
	rows := []object{}
	for _, edge := range v.Edges {
		if edge.To == c.ID {
			rows = append(rows, object{"component": edge.From, "stream": edge.Stream, "executed": edge.Transferred})
		}
	}
	if len(rows) == 1 {
		rows[0].with(stats(false, &c.Total))
	}
	return rows
}

// executorStats has a row for each task, which is what runs by itself here.
func executorStats(c, lately *observe.Component) (rows []object) {
	for i := range c.Tasks {
		task := &c.Tasks[i]
		row := stats(c.IsSpout(), &task.Total).with(uptime(secondsSince(task.Started)))
		if !c.IsSpout() && i < len(lately.Tasks) {
			row.with(capacity(lately.Tasks[i]))
		}
		rows = append(rows, row.with(object{"id": fmt.Sprintf("[%d-%d]", task.ID, task.ID), "host": task.Host, "port": task.Port}))
	}
	return rows
}

// lag has an entry for each spout that knows its lag.
func lag(_ *http.Request, top *observe.Topology) (any, error) {
	spouts := object{}
	for i := range top.Components {
		if c := &top.Components[i]; c.Lag != nil {
			spouts[c.ID] = object{"spoutId": c.ID, "spoutType": c.Command, "lag": *c.Lag, "unit": c.LagUnit}
		}
	}
	return spouts, nil
}
