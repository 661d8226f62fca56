package bundles

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"rainband/daemon/internal/cluster"
)

const (
	fetchRetry = 10 * time.Second
	// fetchTimeout frees the keeper from a peer that froze in the middle of a transfer.
	fetchTimeout = 10 * time.Minute
)

// Keeper makes a shelf hold the bundles that the cluster uses, and in time no others.
type Keeper struct {
	*Shelf
	Store  cluster.Store
	Client *http.Client
	// Self is the id of this Nimbus.
	Self string
	// Expiry is how long an unused bundle stays, and SweepInterval how often that is looked at.
	Expiry, SweepInterval time.Duration
	Log                   *slog.Logger
}

// Run fetches and sweeps until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	assignmentViews := cluster.Assignments.Watch(ctx, k.Store, k.Log)
	topologyViews := cluster.Topologies.Watch(ctx, k.Store, k.Log)
	nimbusViews := cluster.Nimbuses.Watch(ctx, k.Store, k.Log)
	sweeps := time.NewTicker(k.SweepInterval)
	defer sweeps.Stop()
	assignments, topologies := <-assignmentViews, <-topologyViews
	for ctx.Err() == nil {
		inUse := used(assignments, topologies)
		var retry <-chan time.Time
		if !k.fetchMissing(ctx, inUse) {
			retry = time.After(fetchRetry)
		}
		select {
		case assignments = <-assignmentViews:
		case topologies = <-topologyViews:
		case <-nimbusViews:
		case <-retry:
		case now := <-sweeps.C:
			if err := k.Sweep(inUse, now.Add(-k.Expiry)); err != nil {
				k.Log.Warn("cannot remove unused bundles", "error", err)
			}
		case <-ctx.Done():
		}
	}
}

func used(assignments map[string]*cluster.Assignment, topologies map[string]*cluster.Topology) map[string]bool {
	hashes := map[string]bool{}
	for _, assignment := range assignments {
		hashes[assignment.Version.Bundle] = true
	}
	for _, topology := range topologies {
		if topology.Change == nil {
			continue
		}
		for _, version := range []*cluster.Version{topology.Change.Next, topology.Change.Fallback} {
			if version != nil {
				hashes[version.Bundle] = true
			}
		}
	}
	return hashes
}

func (k *Keeper) fetchMissing(ctx context.Context, hashes map[string]bool) (complete bool) {
	complete = true
	for hash := range hashes {
		if k.Want(hash) {
			continue
		}
		fetching, cancel := context.WithTimeout(ctx, fetchTimeout)
		err := cluster.FetchBundle(fetching, k.Store, k.Client, hash, func(content io.Reader) error { return k.Put(hash, content) })
		cancel()
		if err != nil && ctx.Err() == nil {
			k.Log.Warn("this Nimbus lacks a bundle that is in use", "error", err)
			complete = false
		}
	}
	return complete
}

// Replicate sends a bundle to every other live Nimbus. It fails if fewer than least then hold it, this one included.
func (k *Keeper) Replicate(ctx context.Context, hash string, least int) error {
	peers, err := cluster.Nimbuses.All(ctx, k.Store)
	if err != nil {
		return err
	}
	delete(peers, k.Self)
	failures := make(chan error, len(peers))
	var pushes sync.WaitGroup
	for _, peer := range peers {
		pushes.Go(func() {
			if err := k.push(ctx, peer.Address, hash); err != nil {
				k.Log.Warn("cannot copy a bundle to another Nimbus", "error", err)
				failures <- err
			}
		})
	}
	pushes.Wait()
	close(failures)
	copies := 1 + len(peers) - len(failures)
	if copies >= least {
		return nil
	}
	err = fmt.Errorf("topology.min.replication.count is %d, but only %d of the %d live Nimbuses hold the bundle", least, copies, 1+len(peers))
	for failure := range failures {
		err = errors.Join(err, failure)
	}
	return err
}

func (k *Keeper) push(ctx context.Context, address, hash string) error {
	file, err := k.File(hash)
	if err != nil {
		return err
	}
	defer file.Close()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "https://"+address+cluster.BundlesPath+hash, file)
	if err != nil {
		return err
	}
	response, err := k.Client.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", address, cluster.Reason(response))
	}
	return response.Body.Close()
}
