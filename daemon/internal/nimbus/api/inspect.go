package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/worker/meter"
)

// Clone returns a client for another goroutine. It shares this one's connections.
func (c *Client) Clone() *Client { return &Client{http: c.http, addresses: slices.Clone(c.addresses)} }

// Tap shows a sample of live tuples, through rebalances and failovers, until ctx ends or the topology is gone.
func (c *Client) Tap(ctx context.Context, name string, query meter.TapQuery, show func(meter.Tapped) error) error {
	for first := true; ; first = false {
		body, err := c.do(ctx, call{method: http.MethodGet, target: topologyPath(name) + "/tap?" + query.Values().Encode()})
		if !first && IsNotFound(err) {
			return nil
		}
		if err == nil {
			err = cluster.Each(body, show)
		}
		if err != nil {
			return err
		}
		time.Sleep(retryPause)
	}
}

// SetLogLevel changes what a topology's workers log.
func (c *Client) SetLogLevel(ctx context.Context, name string, level meter.LogLevel) error {
	return c.command(ctx, call{method: http.MethodPut, target: topologyPath(name) + "/log-level", changes: true, value: level})
}
