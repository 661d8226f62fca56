package state_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/state"
)

var start = time.Unix(1000, 0)

func contents(m *state.Map) map[string]string {
	all := map[string]string{}
	for key, value := range m.All() {
		all[key] = string(value)
	}
	return all
}

func TestSavedChangesAddUpToTheMap(t *testing.T) {
	for _, ttl := range []time.Duration{0, time.Hour} {
		random := rand.New(rand.NewPCG(1, 0))
		m, model, stored := state.New(ttl, nil), map[string]string{}, map[string]checkpoint.Entry{}
		for range 300 {
			for range random.IntN(20) {
				key, value := strconv.Itoa(random.IntN(10)), strconv.Itoa(random.IntN(4)*55)
				if value == "0" {
					m.Set([]byte(key), nil, start)
					delete(model, key)
				} else {
					m.Set([]byte(key), []byte(value), start)
					model[key] = value
				}
				if got := string(m.Get([]byte(key))); got != model[key] {
					t.Fatalf("%s is %q, want %q", key, got, model[key])
				}
			}
			for _, entry := range m.Changes() {
				if stored[entry.Key] = entry; entry.Value == nil {
					delete(stored, entry.Key)
				}
			}
			restored := state.New(ttl, slices.Collect(maps.Values(stored)))
			if !maps.Equal(contents(m), model) || !maps.Equal(contents(restored), model) || restored.Size() != m.Size() {
				t.Fatalf("want %v, got %v in %d bytes, and restored %v in %d", model, contents(m), m.Size(), contents(restored), restored.Size())
			}
		}
	}
}

func TestOnlyWhatChangedIsSavedAndOnlyOnce(t *testing.T) {
	m := state.New(0, []checkpoint.Entry{{Key: "1", Value: []byte("1")}, {Key: "2", Value: []byte("2")}})
	m.Set([]byte("1"), []byte("1"), start)
	if m.Set([]byte("3"), nil, start); m.Changed() {
		t.Error("an equal value, or the deletion of an absent key, counted as a change")
	}
	m.Set([]byte("2"), []byte("3"), start)
	m.Set([]byte("2"), []byte("4"), start)
	if changes := m.Changes(); len(changes) != 1 || string(changes[0].Value) != "4" || m.Changed() {
		t.Errorf("the changes are %+v", changes)
	}
}

func TestALaterWriteLeavesACheckpointAlone(t *testing.T) {
	m, value := state.New(0, nil), []byte("11")
	m.Set([]byte("1"), value, start)
	copy(value, "22")
	saved := m.Changes()
	if m.Set([]byte("1"), value, start); string(saved[0].Value) != "11" {
		t.Errorf("the saved value became %s", saved[0].Value)
	}
}

func TestEvenAnEqualWritePutsOffExpiry(t *testing.T) {
	m := state.New(time.Minute, []checkpoint.Entry{{Key: "1", Value: []byte("1"), Written: start}, {Key: "2", Value: []byte("2"), Written: start.Add(time.Second)}})
	m.Set([]byte("1"), []byte("1"), start.Add(2*time.Second))
	for i, want := range []string{"2", "1"} {
		key, _, expires := m.Oldest()
		if key != want || !expires.Equal(start.Add(time.Duration(61+i)*time.Second)) {
			t.Errorf("%s expires at %s, want %s", key, expires, want)
		}
		m.Set([]byte(key), nil, start)
	}
	if _, _, expires := m.Oldest(); !expires.IsZero() || m.Size() != 0 {
		t.Errorf("an empty map takes %d bytes and expires at %s", m.Size(), expires)
	}
}
