package auth

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	// A call that has lasted probePause has its server probed, and again after each such pause.
	probePause = 3 * time.Second
	// silentProbes is how many probes in a row must time out.
	silentProbes = 2
)

// ErrSilent ends a call whose server is frozen or cut off.
var ErrSilent = errors.New("it has stopped answering")

// WatchfulClient is [Credential.HTTPClient], but a call ends with [ErrSilent] once its server no longer completes
// handshakes. A server that is merely slow over the call may take any time. TCP cannot tell the two apart, since the
// kernel answers for a frozen process.
func (c *Credential) WatchfulClient() *http.Client {
	return &http.Client{Transport: watchfulTransport{c.HTTPClient().Transport, c, probePause, dialTimeout}}
}

type watchfulTransport struct {
	next            http.RoundTripper
	credential      *Credential
	pause, patience time.Duration
}

func (t watchfulTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, end := context.WithCancelCause(request.Context())
	go func() {
		t.awaitSilence(ctx, request.URL.Host)
		end(ErrSilent)
	}()
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		end(err)
		return nil, err
	}
	response.Body = watchedBody{response.Body, end}
	return response, nil
}

// awaitSilence also returns when ctx ends. A refusal is no silence: a server that has gone has closed the call too.
func (t watchfulTransport) awaitSilence(ctx context.Context, address string) {
	for silent := 0; silent < silentProbes; {
		if silent == 0 {
			select {
			case <-ctx.Done():
				return
			case <-time.After(t.pause):
			}
		}
		if silent++; !t.timesOut(ctx, address) {
			silent = 0
		}
	}
}

func (t watchfulTransport) timesOut(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	conn, err := t.credential.Dial(ctx, address)
	if err == nil {
		_ = conn.Close()
	}
	failure, _ := errors.AsType[net.Error](err)
	return failure != nil && failure.Timeout()
}

// CancelOnClose returns a response's body that ends its request's context when it is closed.
func CancelOnClose(body io.ReadCloser, cancel context.CancelCauseFunc) io.ReadCloser {
	return watchedBody{body, cancel}
}

type watchedBody struct {
	io.ReadCloser
	end context.CancelCauseFunc
}

func (b watchedBody) Close() error {
	defer b.end(nil)
	return b.ReadCloser.Close()
}
