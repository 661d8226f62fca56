package auth

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

// rationed, once it is busy, serves a connection for each token. Without one it is like a frozen process, for which the
// kernel still connects.
type rationed struct {
	net.Listener
	busy   *atomic.Bool
	tokens chan struct{}
}

func (r rationed) Accept() (net.Conn, error) {
	conn, err := r.Listener.Accept()
	if r.busy.Load() {
		<-r.tokens
	}
	return conn, err
}

func TestACallOutlastsASlowServerButNotAFrozenOne(t *testing.T) {
	credential := fresh(t)
	// call gets an answer that is held up, before or after its headers, until the server has been probed that often.
	call := func(probes int, headers bool, patience time.Duration) error {
		listener, err := tls.Listen("tcp", "127.0.0.1:0", credential.ServerTLS())
		must(t, err)
		busy, tokens := new(atomic.Bool), make(chan struct{})
		// A frozen server does not notice its client hang up, or it could still finish the answer.
		thaw := make(chan struct{})
		defer close(thaw)
		server := &http.Server{Handler: Versioned(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			busy.Store(true)
			if headers {
				_ = http.NewResponseController(w).Flush()
			}
			for range probes {
				tokens <- struct{}{}
			}
			if probes == 0 {
				<-thaw
			}
		}))}
		go func() { _ = server.Serve(rationed{listener, busy, tokens}) }()
		defer server.Close()
		defer close(tokens)
		client := &http.Client{Transport: watchfulTransport{credential.HTTPClient().Transport, credential, 200 * time.Millisecond, patience}}
		response, err := client.Get("https://" + listener.Addr().String())
		if err != nil {
			return err
		}
		_, err = io.ReadAll(response.Body)
		return errors.Join(err, response.Body.Close())
	}
	for _, headers := range []bool{false, true} {
		must(t, call(3*silentProbes, headers, time.Minute))
		if err := call(0, headers, 50*time.Millisecond); !errors.Is(err, ErrSilent) {
			t.Errorf("a frozen server, headers %v: got %v", headers, err)
		}
	}
}
