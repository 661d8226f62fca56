package trial

import (
	"context"
	"sync"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/sdk/transcript"
)

// Position is the kind of the event that shows where a resumable spout has got to.
const Position transcript.Kind = "position"

// idlePause follows a request that yields nothing.
const idlePause = 10 * time.Millisecond

// Demand is what a spout is asked for.
type Demand struct {
	// Max is how many tuples to stop at.
	Max int
	// Fail fails each id the first time that it is emitted, in place of acking it.
	Fail bool
}

// Spout asks a spout for tuples and tells it their results, until it ends, has given enough, or has
// had nothing for the setup's Linger.
func Spout(ctx context.Context, setup Setup, spout component.Spout, demand Demand) (ended bool, err error) {
	trial := &spoutTrial{spout: spout, demand: demand, seen: map[string]bool{}}
	record := setup.Record
	setup.Record = func(event transcript.Event) { trial.note(event); record(event) }
	trial.life = newLife(ctx, setup)
	err = trial.end(trial.run(), spout.Close)
	return trial.ended, err
}

type spoutTrial struct {
	*life
	spout  component.Spout
	demand Demand
	ended  bool

	noting  sync.Mutex // guards the fields below
	emitted int
	seen    map[string]bool
	results component.Request
}

func (t *spoutTrial) note(event transcript.Event) {
	if event.Kind != transcript.Emit && event.Kind != transcript.Reject {
		return
	}
	t.noting.Lock()
	defer t.noting.Unlock()
	t.emitted++
	switch id := string(event.ID); {
	case id == "":
	case t.demand.Fail && !t.seen[id]:
		t.seen[id], t.results.Fails = true, append(t.results.Fails, event.ID)
	default:
		t.results.Acks = append(t.results.Acks, event.ID)
	}
}

// nextRequest takes the results that the spout wants, and says how many tuples it has given so far.
func (t *spoutTrial) nextRequest(traits component.SpoutTraits) (request component.Request, emitted int) {
	t.noting.Lock()
	defer t.noting.Unlock()
	if traits.Acks {
		request.Acks = t.results.Acks
	}
	if traits.Fails {
		request.Fails = t.results.Fails
	}
	if t.results = (component.Request{}); !t.ended {
		request.Max = max(t.demand.Max-t.emitted, 0)
	}
	return request, t.emitted
}

func (t *spoutTrial) run() error {
	var traits component.SpoutTraits
	err := t.start(func() (err error) {
		traits, err = t.spout.Open(t.ctx, t.Task, transcript.SpoutLedger{Ledger: t.ledger})
		return err
	})
	if err == nil {
		err = t.call(func() error { return t.spout.SetActive(true) })
	}
	if err == nil {
		err = t.pull(traits)
	}
	resumable, resumes := t.spout.(component.Resumable)
	if err != nil || !resumes || !traits.Resumable {
		return err
	}
	return t.call(func() error {
		position, err := resumable.Position()
		if err == nil {
			t.ledger.Note(transcript.Event{Kind: Position, Position: position})
		}
		return err
	})
}

func (t *spoutTrial) pull(traits component.SpoutTraits) (err error) {
	// A spout may emit from ack and fail without end, so results get only this many turns of their own.
	lastTurns := 2
	for before, lastEmit := -1, time.Now(); err == nil && lastTurns > 0; {
		request, emitted := t.nextRequest(traits)
		hasResults := len(request.Acks)+len(request.Fails) > 0
		switch {
		case request.Max == 0 && !hasResults:
			return nil
		case request.Max == 0:
			lastTurns--
		case emitted > before:
			before, lastEmit = emitted, time.Now()
		case time.Since(lastEmit) >= t.Linger:
			return nil
		default:
			time.Sleep(idlePause)
		}
		err = t.call(func() error {
			ended, err := t.spout.Next(request)
			t.ended = t.ended || ended
			return err
		})
	}
	return err
}
