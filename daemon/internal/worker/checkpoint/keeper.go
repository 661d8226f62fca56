package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

const (
	firstRetryPause = 50 * time.Millisecond
	maxRetryPause   = 2 * time.Second
)

// Keeper is the one writer of a topology's store. It restores tasks and commits their parts. Under
// exactly-once it also starts the checkpoints, one at a time. It serves one epoch.
type Keeper struct {
	Topology *topology.Topology
	Store    Store
	Interval time.Duration
	// Notify sends a notice to a task, and Report hears of a store's passing errors. Neither may block.
	Notify func(task int, notice Notice)
	Report func(err error)

	mu       sync.Mutex
	requests []Request
	wake     chan struct{}

	// The rest belongs to Begin and Serve.
	saved *Saved
	specs map[int]*topology.Component
	// rows is each component's task rows as committed; rescaled gathers those of a new task count.
	rows, rescaled map[string]map[int]Task
	round          round
}

// Submit queues a request.
func (k *Keeper) Submit(request Request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.requests = append(k.requests, request)
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// Begin fences earlier keepers, and returns the new epoch.
func (k *Keeper) Begin(ctx context.Context) (epoch uint64, err error) {
	err = k.persist(ctx, func() (err error) {
		k.saved, err = k.Store.Begin(ctx)
		return err
	})
	if err != nil {
		return 0, err
	}
	k.specs, k.rows, k.rescaled = map[int]*topology.Component{}, map[string]map[int]Task{}, map[string]map[int]Task{}
	for _, spec := range k.Topology.Components {
		k.rows[spec.ID], k.rescaled[spec.ID] = map[int]Task{}, map[int]Task{}
		for _, id := range spec.TaskIDs() {
			k.specs[id] = spec
		}
	}
	for _, row := range k.saved.Tasks {
		if rows := k.rows[row.Component]; rows != nil {
			rows[row.Index] = row
		}
	}
	k.round = round{stopped: map[int]Marker{}, due: time.Now().Add(k.Interval)}
	return k.saved.Epoch, nil
}

// Serve handles requests until ctx ends, the store fails for good, or with [ErrOverdue].
func (k *Keeper) Serve(ctx context.Context) error {
	k.mu.Lock()
	k.wake = make(chan struct{}, 1)
	k.mu.Unlock()
	for {
		k.mu.Lock()
		requests := k.requests
		k.requests = nil
		k.mu.Unlock()
		if err := k.handle(ctx, requests); err != nil {
			return err
		}
		select {
		case <-k.wake:
		case <-k.startRound():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (k *Keeper) handle(ctx context.Context, requests []Request) error {
	solo, loads := map[int]*Part{}, map[string][]int{}
	for _, request := range requests {
		switch spec := k.specs[request.Task]; {
		case spec == nil:
		case request.Load:
			loads[spec.ID] = append(loads[spec.ID], request.Task)
		case request.Part != nil && request.Part.Solo != 0:
			solo[request.Task] = request.Part
		default:
			k.round.note(request)
		}
	}
	if len(solo) > 0 {
		if err := k.commit(ctx, solo, k.saved.Complete); err != nil {
			return err
		}
		for task, part := range solo {
			k.Notify(task, Notice{Saved: part.Solo})
		}
	}
	for id, tasks := range loads {
		if err := k.restore(ctx, k.Topology.Component(id), tasks); err != nil {
			return err
		}
	}
	return k.finishRound(ctx)
}

// persist repeats a call to the store until it succeeds. Meanwhile nothing is committed, so input pauses.
func (k *Keeper) persist(ctx context.Context, call func() error) error {
	for pause := firstRetryPause; ; pause = min(2*pause, maxRetryPause) {
		err := call()
		if _, fatal := errors.AsType[component.FatalError](err); err == nil || fatal || ctx.Err() != nil {
			return err
		}
		k.Report(fmt.Errorf("the topology is paused until its store works again: %w", err))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
