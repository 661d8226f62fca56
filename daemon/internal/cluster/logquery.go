package cluster

import (
	"errors"
	"net/url"
	"strconv"
	"time"
)

// LogQuery chooses lines of a topology's logs, as [LogsPath] describes.
type LogQuery struct {
	Tail      int
	Follow    bool
	Component string
	Since     time.Time
}

// Values spells the query for a URL.
func (q LogQuery) Values() url.Values {
	values := url.Values{"tail": {strconv.Itoa(q.Tail)}, "follow": {strconv.FormatBool(q.Follow)}}
	if q.Component != "" {
		values.Set("component", q.Component)
	}
	if !q.Since.IsZero() {
		values.Set("since", q.Since.UTC().Format(time.RFC3339Nano))
	}
	return values
}

// ParseLogQuery reads what [LogQuery.Values] wrote.
func ParseLogQuery(values url.Values) (LogQuery, error) {
	query := LogQuery{Follow: values.Get("follow") == "true", Component: values.Get("component")}
	var badTail, badSince error
	query.Tail, badTail = strconv.Atoi(values.Get("tail"))
	if values.Has("since") {
		query.Since, badSince = time.Parse(time.RFC3339Nano, values.Get("since"))
	}
	return query, errors.Join(badTail, badSince)
}
