package endpoints

import (
	"cmp"
	"net/http"

	"rainband/daemon/internal/observe"
)

// several stands for the streams or senders of a figure that is not kept apart for each.
const several = "*"

// streamMetrics gives each component's figures by stream.
func (s storm) streamMetrics(r *http.Request, top *observe.Topology) (any, error) {
	asked, err := s.view(r, top, cmp.Or(r.URL.Query().Get("window"), allTime))
	if err != nil {
		return nil, err
	}
	spouts, bolts := []object{}, []object{}
	for i := range asked.Components {
		c := &asked.Components[i]
		outputs, figures := asked.outputStats(c), stats(c.IsSpout(), &c.Total)
		row := object{"id": c.ID, "emitted": byStream(outputs, "emitted"), "transferred": byStream(outputs, "transferred")}
		if c.IsSpout() {
			one := func(name string) []object {
				return []object{{"stream_id": only(outputs, "stream"), "value": figures[name]}}
			}
			spouts = append(spouts, row.with(object{"acked": one("acked"), "failed": one("failed"), "complete_ms_avg": one("completeLatency")}))
			continue
		}
		inputs := asked.inputStats(c)
		one := func(name string) []object {
			return []object{{"component_id": only(inputs, "component"), "stream_id": only(inputs, "stream"), "value": figures[name]}}
		}
		bolts = append(bolts, row.with(object{
			"acked": one("acked"), "failed": one("failed"), "executed": one("executed"),
			"process_ms_avg": one("processLatency"), "executed_ms_avg": one("executeLatency"),
		}))
	}
	return object{"window": asked.window, "window-hint": asked.pretty, "spouts": spouts, "bolts": bolts}, nil
}

func byStream(outputs []object, name string) []object {
	rows := []object{}
	for _, output := range outputs {
		rows = append(rows, object{"stream_id": output["stream"], "value": output[name]})
	}
	return rows
}

// only returns the value that a field has in every row, or else [several].
func only(rows []object, field string) (value any) {
	for _, row := range rows {
		if value != nil && value != row[field] {
			return several
		}
		value = row[field]
	}
	return cmp.Or[any](value, several)
}
