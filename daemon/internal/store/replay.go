package store

import (
	"context"
	"sync"
	"time"

	"rainband/daemon/internal/deadletter"
)

const (
	// replayPatience is how long a page of replayed letters may take to settle.
	replayPatience = 2 * time.Minute
	// maxRefusals is how many letters that stay are explained.
	maxRefusals = 20
)

// LetterBox is a [DB], here or on another machine.
type LetterBox interface {
	Letters(ctx context.Context, topology string, query LetterQuery) (LetterPage, error)
	RemoveLetters(ctx context.Context, topology string, query LetterQuery) (int, error)
}

// Sender puts letters back into a topology. For each it returns "" once the letter is safe there, or why it is not.
type Sender func(ctx context.Context, letters []deadletter.Letter) (problems []string)

// SendEach makes a Sender of a function that waits for one letter.
func SendEach(inject func(context.Context, deadletter.Letter) error) Sender {
	return func(ctx context.Context, letters []deadletter.Letter) []string {
		problems := make([]string, len(letters))
		var sending sync.WaitGroup
		for i, letter := range letters {
			sending.Go(func() {
				if err := inject(ctx, letter); err != nil {
					problems[i] = err.Error()
				}
			})
		}
		sending.Wait()
		return problems
	}
}

// Replayed counts the letters that were sent and removed, and those that stay.
type Replayed struct {
	Sent, Kept int
	// Refusals says why the first few stay, by number.
	Refusals map[int64]string
}

// Replay sends letters and then removes them, so a crash in between leaves a letter that has been sent.
// Letters that come meanwhile, as when one fails again, are left. When ctx ends, the page in hand is finished.
func Replay(ctx context.Context, box LetterBox, topology string, query LetterQuery, send Sender) (Replayed, error) {
	result := Replayed{Refusals: map[int64]string{}}
	for query.Uncounted = true; ; {
		page, err := box.Letters(ctx, topology, query)
		if err != nil || len(page.Letters) == 0 {
			return result, err
		}
		unstoppable := context.WithoutCancel(ctx)
		if sent := result.send(unstoppable, page.Letters, send); len(sent) > 0 {
			if _, err := box.RemoveLetters(unstoppable, topology, LetterQuery{Numbers: sent}); err != nil {
				return result, err
			}
		}
		if !page.More {
			return result, nil
		}
		if query.After = page.Letters[len(page.Letters)-1].Number; query.UpTo == 0 {
			query.UpTo = page.Last
		}
	}
}

func (r *Replayed) send(ctx context.Context, page []Letter, send Sender) (sent []int64) {
	ctx, cancel := context.WithTimeout(ctx, replayPatience)
	defer cancel()
	letters := make([]deadletter.Letter, len(page))
	for i := range page {
		letters[i] = page[i].Letter
	}
	for i, problem := range send(ctx, letters) {
		if problem == "" {
			sent = append(sent, page[i].Number)
		} else if r.Kept++; r.Kept <= maxRefusals {
			r.Refusals[page[i].Number] = problem
		}
	}
	r.Sent += len(sent)
	return sent
}
