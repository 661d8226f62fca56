// Package observe turns what workers count into what an operator asks: is it healthy, what is slow,
// and what failed. The web page, the terminal, Prometheus and Storm's REST API all read a [Source].
//
// Every string that a Source returns may come from users' code or data, and must be shown only as text.
package observe

import (
	"context"
	"errors"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
)

// The kinds of refusal. Any other error is a fault of the cluster.
var (
	// ErrNotFound matches the error for an unknown topology, component or stream.
	ErrNotFound = errors.New("not found")
	// ErrRefused matches the error for a request that cannot be carried out as it stands.
	ErrRefused = errors.New("refused")
)

// Source is a cluster, or the one topology of `rainband run`. It is safe for concurrent use.
type Source interface {
	Overview(ctx context.Context) (Overview, error)
	// Topology returns present figures and their diagnosis. Callers share the result, and must not change it.
	Topology(ctx context.Context, name string) (*Topology, error)
	// Window is Topology with totals that cover only the last span, as far as this process has seen.
	Window(ctx context.Context, name string, span time.Duration) (*Topology, error)
	// History returns at most a few hundred points from the last span, oldest first.
	History(ctx context.Context, name string, span time.Duration) ([]Point, error)

	Controls
}

// Controls is the part of a [Source] that needs no arithmetic.
type Controls interface {
	// Config returns the configuration of a topology, or with no name the cluster's. Secrets are masked.
	Config(ctx context.Context, name string) (config.Values, error)
	// Errors returns the newest errors, oldest first.
	Errors(ctx context.Context, name string) ([]cluster.Error, error)
	// Logs shows lines, oldest first. With query.Follow it goes on until ctx ends or show fails.
	Logs(ctx context.Context, name string, query cluster.LogQuery, show func(cluster.LogLine) error) error
	// Tap shows a sample of live tuples until ctx ends or show fails. A slow show slows nothing else.
	Tap(ctx context.Context, name string, query TapQuery, show func(Tapped) error) error

	// DeadLetters returns up to limit letters that follow the one whose id is after, or the first if that is empty.
	DeadLetters(ctx context.Context, name, after string, limit int) (Letters, error)
	// Replay sends letters again, and Purge deletes them. No ids means all. Both return how many they
	// handled, with an error too if that was not all.
	Replay(ctx context.Context, name string, ids []string) (int, error)
	Purge(ctx context.Context, name string, ids []string) (int, error)
	// State returns a bolt's saved entry for a key, spelt as for `rainband state`, or with no key its first entries.
	State(ctx context.Context, name, bolt, key string, limit int) ([]Entry, error)

	// LogLevels returns the levels that differ from info.
	LogLevels(ctx context.Context, name string) ([]LogLevel, error)
	SetLogLevel(ctx context.Context, name string, level LogLevel) error

	SetActive(ctx context.Context, name string, active bool) error
	// Rebalance and Kill return once the change has begun.
	Rebalance(ctx context.Context, name string, change Change) error
	Kill(ctx context.Context, name string, change Change) error
}

// Change is the details of a rebalance or a kill. What is unset stays as it is.
type Change struct {
	// Wait bounds the drain.
	Wait      *time.Duration
	Workers   int
	Executors map[string]int
	// SplitTotals lets a rebalance drain a bolt that holds totals for `finish`.
	SplitTotals bool
}

// Letters is a page of dead letters.
type Letters struct {
	// Total counts all that the topology has.
	Total   int      `json:"total"`
	Letters []Letter `json:"letters"`
	// More says that there may be others after the last. Gaps says whose letters are missing, and why.
	More bool     `json:"more"`
	Gaps []string `json:"gaps,omitempty"`
}

// Letter is a record that was given up on.
type Letter struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"time"`
	Component string    `json:"component"`
	Stream    string    `json:"stream"`
	FailedIn  string    `json:"failed_in"`
	// Text is the tuple as JSON, or the raw record if it never became a tuple and so cannot be replayed.
	Text       string `json:"text"`
	Replayable bool   `json:"replayable"`
	Attempts   int    `json:"attempts"`
	Cause      string `json:"cause"`
}

// Entry is one key of a bolt's state, with both parts as JSON text.
type Entry struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}
