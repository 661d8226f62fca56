package supervisor

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/singleflight"

	"rainband/daemon/internal/bundle"
	"rainband/daemon/internal/cluster"
)

// stallTimeout is how long a download may bring nothing.
const stallTimeout = 30 * time.Second

// bundles gets and unpacks bundles. It may be used from any goroutine.
type bundles struct {
	store    cluster.Store
	client   *http.Client
	folders  layout
	fetching singleflight.Group
}

// ensure returns once an assignment's bundle is unpacked. Slots that need the same one share a download.
func (b *bundles) ensure(ctx context.Context, assignment *cluster.Assignment) error {
	dir := b.folders.bundle(assignment)
	_, err, _ := b.fetching.Do(dir, func() (any, error) {
		if _, err := os.Stat(dir); err == nil {
			return dir, nil
		}
		return dir, b.download(ctx, assignment.Version.Bundle, dir)
	})
	return err
}

func (b *bundles) download(ctx context.Context, hash, dir string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(stallTimeout, cancel)
	defer stalled.Stop()
	return cluster.FetchBundle(ctx, b.store, b.client, hash, func(archive io.Reader) error {
		source := &download{body: archive, stalled: stalled}
		err := bundle.Install(source, hash, dir)
		if source.broken != nil {
			return brokenDownloadError{source.broken}
		}
		return err
	})
}

// download puts off a timer for as long as it is being read, and remembers if the connection failed.
type download struct {
	body    io.Reader
	stalled *time.Timer
	broken  error
}

func (d *download) Read(into []byte) (int, error) {
	d.stalled.Reset(stallTimeout)
	count, err := d.body.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		d.broken = err
	}
	return count, err
}

// brokenDownloadError is no fault of the bundle, which would otherwise be called corrupt.
type brokenDownloadError struct{ cause error }

func (e brokenDownloadError) Error() string      { return "the download broke off: " + e.cause.Error() }
func (brokenDownloadError) Is(target error) bool { return target == cluster.ErrUnavailable }
