package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster"
	"rainband/multilang/formats"
)

const (
	retryPause = 100 * time.Millisecond
	// storePatience lets a Nimbus ride out a short loss of its store, and failoverPatience covers an election.
	storePatience    = 2 * time.Second
	failoverPatience = 45 * time.Second
)

// ErrUnreachable is wrapped by the error for a cluster in which no Nimbus answers.
var ErrUnreachable = errors.New("cannot reach Nimbus")

// RefusedError is the leader's refusal of a request. Nothing was changed.
type RefusedError struct {
	Status int
	Reason string
}

func (e RefusedError) Error() string { return e.Reason }

// Client talks to whichever Nimbus leads. It is for one goroutine.
type Client struct {
	http *http.Client
	// addresses has the last known leader first.
	addresses []string
	// reached says that a leader has answered, so that silence now means a failover and not a wrong address.
	reached bool
	// OnDelay, if set, is told once per call why it is taking long.
	OnDelay func(why string)
	// StartPatience is how long to allow for a Nimbus that is only just starting.
	StartPatience time.Duration
}

// NewClient returns a client that starts from the seeds, each a host and port.
func NewClient(credential *auth.Credential, seeds []string) *Client {
	return &Client{http: credential.WatchfulClient(), addresses: slices.Clone(seeds)}
}

// call is a request that can be sent any number of times.
type call struct {
	method, target string
	// value, if set, is sent as JSON. Otherwise body gives size bytes, or is nil if there are none.
	value any
	body  func() io.Reader
	size  int64
	// changes says that the request alters a topology.
	changes bool
	// slow says that the leader may work for long before it answers.
	slow bool
}

// round is what one attempt at every known address found.
type round struct {
	// patience is how long it is worth trying, given those failures.
	patience  time.Duration
	failures  []string
	uncertain bool
}

// do sends a call to the leader, and returns the body of its answer.
func (c *Client) do(ctx context.Context, request call) (io.ReadCloser, error) {
	if request.value != nil {
		text, err := json.Marshal(request.value)
		if err != nil {
			return nil, err
		}
		request.body, request.size = func() io.Reader { return bytes.NewReader(text) }, int64(len(text))
	}
	began, told, uncertain := time.Now(), false, false
	for {
		tried := round{patience: c.StartPatience}
		body, err := c.tryAll(ctx, request, &tried)
		if body != nil || err != nil {
			return body, err
		}
		uncertain = uncertain || tried.uncertain
		why := strings.Join(tried.failures, "; ")
		if uncertain || c.reached {
			tried.patience = failoverPatience
		}
		if waited := time.Since(began); waited >= tried.patience {
			if uncertain {
				why += "\nThe request may or may not have been carried out; `rainband list` will tell."
			}
			return nil, fmt.Errorf("%w: %s", ErrUnreachable, why)
		} else if waited > storePatience && !told && c.OnDelay != nil {
			told = true
			c.OnDelay(why)
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryAll returns nothing at all if no leader answered, and records why in tried.
func (c *Client) tryAll(ctx context.Context, request call, tried *round) (io.ReadCloser, error) {
	for i := 0; i < len(c.addresses); i++ { // an answer may add an address
		address := c.addresses[i]
		response, sent, err := c.send(ctx, address, request)
		if errors.Is(err, auth.ErrWrong) || formats.IsNewer(err) || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if err != nil {
			tried.uncertain = tried.uncertain || sent && request.changes
			tried.failures = append(tried.failures, fmt.Sprintf("%s: %v", address, err))
			continue
		}
		if c.defers(response, tried) {
			tried.failures = append(tried.failures, address+": "+cluster.Reason(response))
			continue
		}
		c.reached, c.addresses[0], c.addresses[i] = true, address, c.addresses[0]
		if response.StatusCode != http.StatusOK {
			return nil, RefusedError{response.StatusCode, cluster.Reason(response)}
		}
		return response.Body, nil
	}
	return nil, nil
}

// defers says whether an answer means "not here" or "not now", and notes what it tells.
func (c *Client) defers(response *http.Response, tried *round) bool {
	switch response.StatusCode {
	case StatusNotLeader:
		tried.patience = failoverPatience
		if leader := response.Header.Get(LeaderHeader); leader != "" && !slices.Contains(c.addresses, leader) {
			c.addresses = append(c.addresses, leader)
		}
	case StatusNoStore:
		tried.patience = max(tried.patience, storePatience)
	case StatusUncertain:
		tried.uncertain = true
	default:
		return false
	}
	return true
}

// answerTimeout is longer than the leader takes over any call that is not slow, so it finds a frozen one.
const answerTimeout = 15 * time.Second

// send makes one attempt. sent says whether the request may have arrived.
func (c *Client) send(ctx context.Context, address string, request call) (response *http.Response, sent bool, err error) {
	var connected atomic.Bool
	ctx, cancel := context.WithCancelCause(httptrace.WithClientTrace(ctx,
		&httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	if !request.slow {
		defer time.AfterFunc(answerTimeout, func() { cancel(fmt.Errorf("no answer within %s", answerTimeout)) }).Stop()
	}
	body := io.Reader(http.NoBody)
	if request.body != nil {
		body = request.body()
	}
	attempt, err := http.NewRequestWithContext(ctx, request.method, "https://"+address+request.target, body)
	if err == nil {
		attempt.ContentLength = request.size
		response, err = c.http.Do(attempt)
	}
	if err != nil {
		cancel(err)
		return nil, connected.Load(), cause(err)
	}
	response.Body = auth.CancelOnClose(response.Body, cancel)
	return response, true, nil
}

// cause strips the method, URL and addresses that the standard library wraps around a failure.
func cause(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if wrapped, ok := errors.AsType[*net.OpError](err); ok {
		err = wrapped.Err
	}
	return err
}
