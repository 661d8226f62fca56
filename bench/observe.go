package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"time"

	"rainband/tests/testkit"
)

// watchPause is shorter than the page's own second, so that even a quick run is looked at several times.
const watchPause = 250 * time.Millisecond

func benchObserve(b *bench) {
	figures := b.contest(wordsPerSecond, b.longCount("Nobody watching", false), b.longCount("An open page, a tap and Prometheus", true))
	b.report.atLeast("Watched against unwatched", figures[1].over(figures[0]), 0.95)
}

// longCount is the word count on twice the standard input.
func (b *bench) longCount(name string, watched bool) contestant {
	return contestant{name, b.runs, func(t *trial) []float64 {
		in, run := b.corpus.input(t, 2*b.words), rainbandRun("topology.yaml")
		process, _ := b.warmStart(t, t.project("sdk"), func(t *trial, in *input) []string {
			if watched {
				return append(run(t, in), "--ui", "-c", "ui.port=0")
			}
			return run(t, in)
		}, in)
		if watched {
			defer watchRun(t, process)()
		}
		result := process.Wait().WantStatus(0)
		t.check(in.perWord.differs(printedCounts(t, result.Stdout)))
		return []float64{float64(in.words) / result.Elapsed.Seconds()}
	}}
}

// watchRun asks for what a page and Prometheus do. finish fails the trial unless each was answered.
func watchRun(t *trial, process *testkit.Process) (finish func()) {
	signIn := regexp.MustCompile(`Web UI: (http://[^/]+)/#key=([\w-]+)\s`)
	process.WaitFor("the web server", func() bool { return signIn.MatchString(process.Stderr()) })
	link := signIn.FindStringSubmatch(process.Stderr())
	const page = "/ui/topologies/wordcount"
	paths := []string{page, page + "/charts", page + "/tap?component=split", "/metrics"}
	failures := make([]error, len(paths))
	ctx, stop := context.WithCancel(t.Context())
	var asking sync.WaitGroup
	for i, path := range paths {
		asking.Go(func() {
			failures[i] = fetchAll(ctx, link[1]+path, link[2])
			for tick := time.Tick(watchPause); ctx.Err() == nil; {
				<-tick
				if fetchAll(ctx, link[1]+path, link[2]) == nil {
					failures[i] = nil
				}
			}
		})
	}
	return func() {
		stop()
		asking.Wait()
		t.check(errors.Join(failures...))
	}
}

func fetchAll(ctx context.Context, url, token string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	// A tap is cut off by the end of the run.
	if size, _ := io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK || size == 0 {
		return fmt.Errorf("%s: %s, with %d bytes", url, response.Status, size)
	}
	return nil
}
