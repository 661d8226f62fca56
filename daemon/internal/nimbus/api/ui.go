package api

import "context"

// UIPath gets the link that signs in to a Nimbus's web UI.
const UIPath = "/v1/ui"

// UILink returns the link that signs in to the leader's web UI.
func (c *Client) UILink(ctx context.Context) (string, error) { return get[string](ctx, c, UIPath) }
