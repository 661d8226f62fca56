package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
)

// topologyPath escapes dots too, or the names . and .. would lead to other routes.
func topologyPath(name string) string {
	return TopologiesPath + "/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}

func get[T any](ctx context.Context, c *Client, target string) (T, error) {
	return fetch[T](ctx, c, call{method: http.MethodGet, target: target})
}

func fetch[T any](ctx context.Context, c *Client, request call) (answer T, err error) {
	body, err := c.do(ctx, request)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&answer)
	return answer, err
}

func (c *Client) command(ctx context.Context, request call) error {
	body, err := c.do(ctx, request)
	if err != nil {
		return err
	}
	return body.Close()
}

// Cluster lists the daemons.
func (c *Client) Cluster(ctx context.Context) (Cluster, error) {
	return get[Cluster](ctx, c, ClusterPath)
}

// List lists the topologies by name.
func (c *Client) List(ctx context.Context) ([]Summary, error) {
	return get[[]Summary](ctx, c, TopologiesPath)
}

// Status asks a topology's workers how they are.
func (c *Client) Status(ctx context.Context, name string) (Status, error) {
	return get[Status](ctx, c, topologyPath(name))
}

// Errors returns a topology's newest errors, oldest first.
func (c *Client) Errors(ctx context.Context, name string) ([]cluster.Error, error) {
	return get[[]cluster.Error](ctx, c, topologyPath(name)+"/errors")
}

// Config returns the configuration of a topology, or with no name that of the leader. Secrets are masked.
func (c *Client) Config(ctx context.Context, name string) (config.Values, error) {
	if name == "" {
		return get[config.Values](ctx, c, ConfigPath)
	}
	return get[config.Values](ctx, c, topologyPath(name)+"/config")
}

// SetActive lets a topology's spouts emit, or pauses them.
func (c *Client) SetActive(ctx context.Context, name string, active bool) error {
	return c.command(ctx, call{method: http.MethodPut, target: fmt.Sprint(topologyPath(name), "/active/", active), changes: true})
}

// Check says whether the name allows a submit or an update, so that no upload is wasted.
func (c *Client) Check(ctx context.Context, name string, kind cluster.ChangeKind) error {
	return c.command(ctx, call{method: http.MethodGet, target: topologyPath(name) + "/allows/" + string(kind)})
}

// Upload gives the leader a bundle, unless it has it. open returns the size bytes from their start.
func (c *Client) Upload(ctx context.Context, hash string, size int64, open func() io.Reader) error {
	target := ClusterPath + "/bundles/" + hash
	err := c.command(ctx, call{method: http.MethodGet, target: target, slow: true})
	if IsNotFound(err) {
		err = c.command(ctx, call{method: http.MethodPut, target: target, body: open, size: size, slow: true})
	}
	return err
}

// IsNotFound says whether the leader knows no such topology, or whatever else was asked for.
func IsNotFound(err error) bool {
	refusal, _ := errors.AsType[RefusedError](err)
	return refusal.Status == http.StatusNotFound
}

// Request begins a change, and returns once it is saved.
func (c *Client) Request(ctx context.Context, name string, request Request) error {
	return c.command(ctx, call{
		method: http.MethodPost, target: topologyPath(name) + "/changes", changes: true, slow: request.Version != nil, value: request,
	})
}

// Await follows a change to its end, through failovers, and shows each new stage to watch.
func (c *Client) Await(ctx context.Context, name string, request Request, watch func(Progress)) (Progress, error) {
	var last Progress
	for !last.Done {
		target := topologyPath(name) + "/changes/" + request.ID + "?" + url.Values{"after": {last.Stage}}.Encode()
		progress, err := get[Progress](ctx, c, target)
		if IsNotFound(err) && request.Kind == cluster.Kill {
			return Progress{Done: true, Note: last.Note}, nil
		}
		if err != nil {
			return last, err
		}
		if !progress.Done && progress.Stage != last.Stage {
			watch(progress)
		}
		last = progress
	}
	return last, nil
}

// Logs shows a topology's log events to show. If the leader is lost meanwhile, it carries on with the next.
func (c *Client) Logs(ctx context.Context, name string, query cluster.LogQuery, show func(LogEvent) error) error {
	for {
		body, err := c.do(ctx, call{method: http.MethodGet, target: topologyPath(name) + "/logs?" + query.Values().Encode()})
		if err != nil {
			return err
		}
		ended, err := readLogs(body, &query, show)
		if ended || err != nil {
			return err
		}
	}
}

// readLogs moves the query past each line that it shows.
func readLogs(body io.ReadCloser, query *cluster.LogQuery, show func(LogEvent) error) (ended bool, err error) {
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var event LogEvent
		if decoder.Decode(&event) != nil || event.End {
			return event.End, nil
		}
		if err := show(event); err != nil {
			return false, err
		}
		if event.Line != nil && event.Line.Time.After(query.Since) {
			query.Tail, query.Since = -1, event.Line.Time
		}
	}
}
