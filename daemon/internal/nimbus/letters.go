package nimbus

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/store"
)

// lettersTimeout is how long a list waits for a place before it does without.
const lettersTimeout = 12 * time.Second

func (p place) Letters(ctx context.Context, topology string, query store.LetterQuery) (page store.LetterPage, err error) {
	ctx, cancel := context.WithTimeout(ctx, lettersTimeout)
	defer cancel()
	err = p.ask(ctx, cluster.LettersPath, cluster.StoreCall{Topology: topology, Letters: query}, &page)
	return page, err
}

func (p place) RemoveLetters(ctx context.Context, topology string, query store.LetterQuery) (count int, err error) {
	err = p.ask(ctx, cluster.RemoveLettersPath, cluster.StoreCall{Topology: topology, Letters: query}, &count)
	return count, err
}

// listLetters goes through the places in order, and asks each for at least one letter.
func listLetters(m *monitor, r *http.Request) (any, error) {
	home, err := m.homeOf(r)
	if err != nil {
		return nil, err
	}
	limit, err := limitOf(r)
	if err != nil {
		return nil, err
	}
	var after api.LetterID
	if text := r.FormValue("after"); text != "" {
		if err := after.UnmarshalText([]byte(text)); err != nil {
			return nil, refuse(http.StatusBadRequest, "%v", err)
		}
	}
	list := api.Letters{Letters: []api.Letter{}}
	for _, p := range m.placesOf(home, home.Files) {
		query := store.LetterQuery{Limit: limit, Uncounted: limit == 0}
		if p.machine == after.Machine {
			query.After = after.Number
		}
		counting := p.machine < after.Machine || len(list.Letters) > 0
		if counting {
			query.Limit = 1
		}
		page, err := p.Letters(r.Context(), r.PathValue("name"), query)
		if err != nil {
			list.Gaps = append(list.Gaps, err.Error())
		}
		if list.Total += page.Total; !counting {
			list.Add(p.machine, page)
		} else if p.machine > after.Machine && len(page.Letters) > 0 {
			list.More = true
		}
	}
	return list, nil
}

// choice is some letters of one place.
type choice struct {
	place
	query store.LetterQuery
}

func (m *monitor) chosenLetters(r *http.Request) (choices []choice, err error) {
	var chosen api.LetterChoice
	if err := decode(r, cluster.MaxRequestBytes, &chosen); err != nil {
		return nil, err
	}
	if chosen.All == (len(chosen.IDs) > 0) {
		return nil, refuse(http.StatusBadRequest, "the request must be JSON with either `all` or the `ids` of dead letters")
	}
	home, err := m.homeOf(r)
	if err != nil {
		return nil, err
	}
	for _, p := range m.placesOf(home, home.Files) {
		if query := chosen.On(p.machine); chosen.All || len(query.Numbers) > 0 {
			choices = append(choices, choice{p, query})
		}
	}
	return choices, nil
}

func purgeLetters(m *monitor, r *http.Request) (any, error) {
	choices, err := m.chosenLetters(r)
	var result api.LettersDone
	for _, c := range choices {
		count, err := c.RemoveLetters(r.Context(), r.PathValue("name"), c.query)
		if result.Done += count; err != nil {
			result.Gaps = append(result.Gaps, err.Error())
		}
	}
	return result, err
}

func (n *Nimbus) replayLetters(m *monitor, r *http.Request) (any, error) {
	name := r.PathValue("name")
	choices, err := m.chosenLetters(r)
	if err != nil {
		return nil, err
	}
	if m.view().states[name].Assignment.Phase != cluster.Running {
		return nil, refuse(http.StatusConflict, "%s is not running, so nothing can be replayed into it", name)
	}
	if _, busy := n.replaying.LoadOrStore(name, true); busy {
		return nil, refuse(http.StatusConflict, "another replay into %s is under way", name)
	}
	defer n.replaying.Delete(name)
	var result api.LettersDone
	// A letter may fail again on another machine, so every place's end is noted before any is sent.
	var ready []choice
	for _, c := range choices {
		if page, err := c.Letters(r.Context(), name, store.LetterQuery{Limit: 1}); err != nil {
			result.Gaps = append(result.Gaps, err.Error())
		} else if c.query.UpTo = page.Last; page.Total > 0 {
			ready = append(ready, c)
		}
	}
	for _, c := range ready {
		replayed, err := store.Replay(r.Context(), c.place, name, c.query, m.senderTo(name))
		if result.Add(c.machine, replayed); err != nil {
			result.Gaps = append(result.Gaps, err.Error())
		}
	}
	return result, nil
}

// senderTo hands each letter to the worker with the first task of the component that it came from.
func (m *monitor) senderTo(name string) store.Sender {
	return func(ctx context.Context, letters []deadletter.Letter) []string {
		problems, byComponent := make([]string, len(letters)), map[string][]int{}
		for i, letter := range letters {
			byComponent[letter.Component] = append(byComponent[letter.Component], i)
		}
		var sending sync.WaitGroup
		for _, indexes := range byComponent {
			sending.Go(func() {
				var some []deadletter.Letter
				for _, i := range indexes {
					some = append(some, letters[i])
				}
				answers, err := m.inject(ctx, name, some)
				for at, i := range indexes {
					if err != nil {
						problems[i] = err.Error()
					} else {
						problems[i] = answers[at]
					}
				}
			})
		}
		sending.Wait()
		return problems
	}
}

func (m *monitor) inject(ctx context.Context, name string, letters []deadletter.Letter) (problems []string, err error) {
	view, id := m.view(), letters[0].Component
	assignment := view.states[name].Assignment
	if assignment.Phase != cluster.Running {
		return nil, fmt.Errorf("%s is no longer running", name)
	}
	source := assignment.Version.Topology.Component(id)
	if source == nil {
		return nil, fmt.Errorf("the topology no longer has the component %s", id)
	}
	at := slices.IndexFunc(assignment.Workers, func(w cluster.Worker) bool {
		return slices.Contains(w.Tasks, source.FirstTask) && view.supervisors[w.Supervisor] != nil
	})
	if at < 0 {
		return nil, fmt.Errorf("%s is waiting for a machine", id)
	}
	w := assignment.Workers[at]
	response, err := cluster.Post(ctx, m.client, view.supervisors[w.Supervisor].Address, cluster.InjectPath+"?worker="+url.QueryEscape(w.ID), letters)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&problems); err != nil || len(problems) != len(letters) {
		return nil, fmt.Errorf("the worker on %s:%d was lost before it answered", w.Host, w.Port)
	}
	return problems, nil
}
