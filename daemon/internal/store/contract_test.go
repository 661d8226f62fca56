package store_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/store"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
	"rainband/tests/testkit"
)

// fixture is an empty store with the topology t.
type fixture struct {
	testing.TB
	*store.DB
	location string
}

func TestContract(t *testing.T) {
	t.Parallel()
	server := testkit.StartPostgres(t)
	cases := map[string]func(fixture){
		"a commit comes back whole":                     commitComesBack,
		"a commit is applied once":                      commitIsAppliedOnce,
		"a commit that fails leaves nothing":            failedCommitLeavesNothing,
		"a new task count replaces the old rows":        taskCountReplacesRows,
		"a newer keeper fences the older":               newerKeeperFences,
		"a drop waits for the start and happens once":   dropHappensOnce,
		"a purge fences, and spares other topologies":   purgeFences,
		"state is read by key and by page":              stateIsRead,
		"letters are paged, and removed once they went": lettersAreReplayed,
		"many may open a new store at once":             manyOpenAtOnce,
		"a newer schema is refused":                     newerSchemaIsRefused,
	}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run("sqlite/"+name, func(t *testing.T) { cases[name](open(t, filepath.Join(t.TempDir(), "odd ?#% folder", store.FileName))) })
		t.Run("postgres/"+name, func(t *testing.T) { cases[name](open(t, server.NewDatabase())) })
	}
}

var patient = store.Patience(testkit.Patience)

func open(tb testing.TB, location string, options ...store.Option) fixture {
	tb.Helper()
	db, err := store.Open(tb.Context(), location, append([]store.Option{patient}, options...)...)
	f := fixture{tb, db, location}
	f.must(err)
	tb.Cleanup(func() { f.must(db.Close()) })
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) want(got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("got %.2000s, want %.2000s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func (f fixture) begin(s checkpoint.Store) *checkpoint.Saved {
	f.Helper()
	saved, err := s.Begin(f.Context())
	f.must(err)
	return saved
}

func (f fixture) begun(rank int64) checkpoint.Store {
	f.Helper()
	s := f.Topology("t", rank)
	f.begin(s)
	return s
}

func (f fixture) load(s checkpoint.Store, bolt string) (entries []checkpoint.Entry) {
	f.Helper()
	f.must(s.Load(f.Context(), bolt, func(entry checkpoint.Entry) { entries = append(entries, entry) }))
	slices.SortFunc(entries, func(a, b checkpoint.Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries
}

// setting is a commit that sets keys of the bolt b to the number of the commit.
func setting(sequence uint64, keys ...string) *checkpoint.Commit {
	entries := make([]checkpoint.Entry, len(keys))
	for i, key := range keys {
		entries[i] = checkpoint.Entry{Key: key, Value: fmt.Append(nil, sequence)}
	}
	return &checkpoint.Commit{Sequence: sequence, Entries: map[string][]checkpoint.Entry{"b": entries}}
}

func numbered(count int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprintf(`"key%07d"`, i)
	}
	return keys
}

func isFatal(err error) bool { return errors.As(err, new(component.FatalError)) }

func (f fixture) wantFenced(err error) {
	f.Helper()
	if !errors.Is(err, checkpoint.ErrFenced) || !isFatal(err) {
		f.Fatalf("got %v, want to be fenced", err)
	}
}

func commitComesBack(f fixture) {
	long := strings.Repeat("k", 100_000)
	entries := []checkpoint.Entry{
		{Space: checkpoint.WindowSpace, Key: "", Shared: true, Value: []byte{}},
		{Space: checkpoint.WindowSpace, Key: "\x00\xff", Hash: 1<<64 - 1, Value: []byte{0, 0xff}},
		{Key: long + "1", Value: []byte(strings.Repeat("v", 5<<20)), Written: time.Unix(5, 6)},
		{Key: long + "2", Value: []byte("2")},
	}
	tasks := []checkpoint.Task{{Component: "b", Count: 1, Volatile: true}, {Component: "s", Index: 1, Count: 2, Position: []byte(`{"at":"\u0000"}`)}}
	outputs := []checkpoint.Output{{Component: "out", Sequence: 1, Data: []byte{0}}, {Component: "out", Index: 1, Sequence: 1, Data: []byte{1}}}
	s := f.Topology("t", 0)
	first := f.begin(s)
	f.must(s.Commit(f.Context(), &checkpoint.Commit{
		Sequence: 1, Complete: true, Tasks: tasks, Outputs: outputs, Entries: map[string][]checkpoint.Entry{"b": entries},
	}))

	s = open(f.TB, f.location).Topology("t", 0)
	f.want(f.begin(s), &checkpoint.Saved{ID: first.ID, Epoch: 2, Sequence: 1, Complete: true, Tasks: tasks, Outputs: outputs})
	f.want(f.load(s, "b"), entries)
	f.want(len(f.load(s, "other")), 0)
	deletions := []checkpoint.Entry{{Key: long + "1"}, {Key: "\x00\xff"}, {Key: "absent"}} // The second is in another space.
	f.must(s.Commit(f.Context(), &checkpoint.Commit{Sequence: 2, Published: outputs[:1], Entries: map[string][]checkpoint.Entry{"b": deletions}}))
	f.want(f.begin(s), &checkpoint.Saved{ID: first.ID, Epoch: 3, Sequence: 2, Tasks: tasks, Outputs: outputs[1:]})
	f.want(f.load(s, "b"), slices.Delete(entries, 2, 3))
}

func commitIsAppliedOnce(f fixture) {
	s, commit := f.begun(0), setting(1, numbered(2500)...)
	commit.Letters = []deadletter.Letter{{Cause: "once"}}
	for range 2 {
		f.must(s.Commit(f.Context(), commit))
	}
	f.want(f.load(s, "b"), commit.Entries["b"])
	f.want(f.letters(store.LetterQuery{}).Total, 1)
}

func failedCommitLeavesNothing(f fixture) {
	s, commit := f.begun(0), setting(1, "a")
	output := checkpoint.Output{Component: "out", Sequence: 1, Data: []byte{0}}
	commit.Outputs = []checkpoint.Output{output, output}
	if s.Commit(f.Context(), commit) == nil {
		f.Fatal("one output was taken twice")
	}
	f.want(len(f.load(s, "b")), 0)
	f.want(f.begin(s).Sequence, uint64(0))
}

func taskCountReplacesRows(f fixture) {
	s := f.begun(0)
	row := func(id string, index, count int) checkpoint.Task {
		return checkpoint.Task{Component: id, Index: index, Count: count, Position: fmt.Append(nil, count)}
	}
	f.must(s.Commit(f.Context(), &checkpoint.Commit{Sequence: 1, Tasks: []checkpoint.Task{row("a", 0, 2), row("a", 1, 2), row("b", 1, 2)}}))
	f.must(s.Commit(f.Context(), &checkpoint.Commit{Sequence: 2, Tasks: []checkpoint.Task{row("a", 0, 1), row("b", 0, 2)}}))
	f.want(f.begin(s).Tasks, []checkpoint.Task{row("a", 0, 1), row("b", 0, 2), row("b", 1, 2)})
}

func newerKeeperFences(f fixture) {
	oldest, old, newest := f.begun(1), f.begun(2), f.begun(2)
	for _, stale := range []checkpoint.Store{oldest, old, f.Topology("t", 1)} {
		_, err := stale.Begin(f.Context())
		f.wantFenced(err)
		f.wantFenced(stale.Commit(f.Context(), setting(1, "stale")))
		f.wantFenced(stale.Load(f.Context(), "b", func(checkpoint.Entry) {}))
	}
	f.must(newest.Commit(f.Context(), setting(1, "new")))
	f.wantFenced(old.Commit(f.Context(), setting(1, "stale")))
	f.want(f.load(newest, "b"), setting(1, "new").Entries["b"])
}

func dropHappensOnce(f fixture) {
	first := setting(1, numbered(45_000)...)
	first.Tasks = []checkpoint.Task{{Component: "b", Count: 1, Volatile: true}}
	f.must(f.begun(1).Commit(f.Context(), first))
	started := make(chan struct{})
	history := store.History{Exists: true, Dropped: map[string]int64{"b": 7}, Started: started}

	unstarted := f.TopologyAfter("t", 2, history)
	f.want(len(f.begin(unstarted).Tasks), 0)
	f.want(len(f.load(unstarted, "b")), 0)
	f.want(f.state(store.StateQuery{Dropped: 7}), "")
	ctx, cancel := context.WithTimeout(f.Context(), 50*time.Millisecond)
	defer cancel()
	f.want(unstarted.Commit(ctx, setting(2, "early")), context.DeadlineExceeded)
	f.want(len(f.load(f.begun(3), "b")), 45_000)

	close(started)
	s := f.TopologyAfter("t", 4, history)
	f.begin(s)
	f.must(s.Commit(f.Context(), setting(2, "new")))
	s = f.TopologyAfter("t", 4, history)
	f.want(len(f.begin(s).Tasks), 0)
	f.want(f.load(s, "b"), setting(2, "new").Entries["b"])
}

func purgeFences(f fixture) {
	s, other := f.Topology("t", 1), f.Topology("other", 1)
	id := f.begin(s).ID
	f.begin(other)
	f.must(errors.Join(s.Commit(f.Context(), setting(1, "a")), other.Commit(f.Context(), setting(1, "a"))))
	f.must(f.AddLetters(f.Context(), "t", make([]deadletter.Letter, 1)))
	f.must(f.Purge(f.Context(), "t", 2))
	f.wantFenced(s.Commit(f.Context(), setting(2, "a")))
	if _, err := f.TopologyAfter("t", 3, store.History{Exists: true}).Begin(f.Context()); !isFatal(err) {
		f.Fatalf("a keeper that expects data began with %v", err)
	}
	s = f.Topology("t", 3)
	saved := f.begin(s)
	f.want([]any{saved.ID == id, saved.Sequence, len(f.load(s, "b")), f.letters(store.LetterQuery{}).Total}, []any{false, uint64(0), 0, 0})

	f.must(s.Commit(f.Context(), setting(1, "later")))
	f.must(f.Purge(f.Context(), "t", 2)) // comes late
	f.must(f.Forget(f.Context(), "t", 2))
	f.want(len(f.load(s, "b")), 1)
	s = f.TopologyAfter("t", 5, store.History{Purged: 4})
	f.begin(s)
	f.want([]int{len(f.load(s, "b")), len(f.load(other, "b"))}, []int{0, 1})
}

// state returns the keys that a query of b finds, with a space after each.
func (f fixture) state(query store.StateQuery) (keys string) {
	f.Helper()
	query.Bolt = "b"
	file, err := f.State(f.Context(), "t", query)
	f.must(err)
	defer file.Close()
	text, err := io.ReadAll(file)
	f.must(err)
	for _, entry := range testkit.Records[store.StateEntry](f, string(text)) {
		keys += string(entry.Key) + " "
	}
	return keys
}

func stateIsRead(f fixture) {
	commit := setting(1, `"1"`, `"2"`, `"<é>"`, `1`, `["a",1]`)
	commit.Entries["b"] = append(commit.Entries["b"], checkpoint.Entry{Space: checkpoint.WindowSpace, Value: []byte{0xff}})
	f.must(f.begun(0).Commit(f.Context(), commit))
	f.want(f.state(store.StateQuery{}), `"1" "2" "<é>" 1 ["a",1] `)
	f.want(f.state(store.StateQuery{After: `"2"`, Limit: 2}), `"<é>" 1 `)
	for key, want := range map[string]string{
		`1`: `1 `, `1.0`: `1 `, `"1"`: `"1" `, `2`: `"2" `, `<é>`: `"<é>" `, `[ "a", 1 ]`: `["a",1] `, ``: ``, `{`: ``,
	} {
		f.want(f.state(store.StateQuery{Key: &key}), want)
	}
}

func (f fixture) letters(query store.LetterQuery) store.LetterPage {
	f.Helper()
	page, err := f.Letters(f.Context(), "t", query)
	f.must(err)
	return page
}

func lettersAreReplayed(f fixture) {
	letters := make([]deadletter.Letter, 2100)
	for i := range letters {
		letters[i] = deadletter.Letter{Time: time.Unix(1, 0).UTC(), Tuple: json.RawMessage(`["<\u0000>"]`), Attempts: i + 1}
	}
	f.must(f.AddLetters(f.Context(), "t", letters))
	f.want(f.letters(store.LetterQuery{After: 5, Limit: 1}),
		store.LetterPage{Letters: []store.Letter{{Number: 6, Letter: letters[5]}}, More: true, Total: 2100, Last: 2100})

	// Each page leaves a new letter, which must not be replayed in its turn.
	send := store.SendEach(func(ctx context.Context, letter deadletter.Letter) error {
		if letter.Attempts == 7 {
			return errors.New("not this one")
		} else if letter.Attempts%1000 == 1 {
			return f.AddLetters(ctx, "t", []deadletter.Letter{letter})
		}
		return nil
	})
	replayed, err := store.Replay(f.Context(), f.DB, "t", store.LetterQuery{}, send)
	f.must(err)
	f.want(replayed, store.Replayed{Sent: 2099, Kept: 1, Refusals: map[int64]string{7: "not this one"}})
	f.want(f.letters(store.LetterQuery{}).Total, 4)
	uncounted := f.letters(store.LetterQuery{Uncounted: true})
	f.want([]int{uncounted.Total, len(uncounted.Letters)}, []int{0, 4})

	queued, err := f.QueueLetters(f.Context(), "t", store.LetterQuery{Numbers: []int64{6, 7}})
	f.must(err)
	f.want(queued, 1)
	f.want(f.letters(store.LetterQuery{Queued: true}).Letters, []store.Letter{{Number: 7, Queued: true, Letter: letters[6]}})
}

func manyOpenAtOnce(f fixture) {
	location := f.location
	if !store.IsURL(location) {
		location += ".new"
	}
	faults := make([]error, 8)
	var opening sync.WaitGroup
	for i := range faults {
		opening.Go(func() {
			db, err := store.Open(f.Context(), location, patient)
			if err == nil {
				err = errors.Join(db.AddLetters(f.Context(), "t", make([]deadletter.Letter, 1)), db.Close())
			}
			faults[i] = err
		})
	}
	opening.Wait()
	f.must(errors.Join(faults...))
	f.want(open(f.TB, location).letters(store.LetterQuery{}).Last, int64(len(faults)))
}

func newerSchemaIsRefused(f fixture) {
	f.begun(0)
	_, err := f.Pool().ExecContext(f.Context(), `UPDATE rainband_schema SET version = version + 1`)
	f.must(err)
	db, err := store.Open(f.Context(), f.location)
	if err == nil {
		defer db.Close()
		_, err = db.Topology("t", 0).Begin(f.Context())
	}
	if !isFatal(err) || !strings.Contains(err.Error(), "written by a newer Rainband") {
		f.Fatalf("got %v", err)
	}
}
