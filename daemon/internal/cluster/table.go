package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"rainband/multilang/formats"
)

// retryPause separates attempts at a write that keeps failing.
const retryPause = 500 * time.Millisecond

// Table is a folder of the store whose nodes are records of type T. A key may be any text.
type Table[T any] string

// Path gives the node that holds a key's record.
func (t Table[T]) Path(key string) string {
	return string(t) + "/" + strings.ReplaceAll(url.PathEscape(key), ".", "%2E")
}

func keyOf(name string) string {
	if key, err := url.PathUnescape(name); err == nil {
		return key
	}
	return name
}

// Op returns an operation that writes a record, whatever the node's version.
func (t Table[T]) Op(kind OpKind, key string, record *T) (Op, error) {
	data, err := Encode(record)
	return Op{Kind: kind, Path: t.Path(key), Data: data, Version: AnyVersion}, err
}

// DeleteOp returns an operation that deletes a record.
func (t Table[T]) DeleteOp(key string) Op {
	return Op{Kind: Delete, Path: t.Path(key), Version: AnyVersion}
}

// Get reads one record.
func (t Table[T]) Get(ctx context.Context, store Store, key string) (*T, error) {
	node, err := store.Get(ctx, t.Path(key))
	if err != nil {
		return nil, err
	}
	return t.decode(key, node)
}

func (t Table[T]) decode(key string, node Node) (*T, error) {
	record := new(T)
	if err := Decode(node.Data, record); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", t.Path(key), err)
	}
	return record, nil
}

// Keys lists the table's keys.
func (t Table[T]) Keys(ctx context.Context, store Store) ([]string, error) {
	keys, err := store.Names(ctx, string(t))
	for i, name := range keys {
		keys[i] = keyOf(name)
	}
	return keys, err
}

// All reads every record, by key.
func (t Table[T]) All(ctx context.Context, store Store) (map[string]*T, error) {
	keys, err := t.Keys(ctx, store)
	if err != nil {
		return nil, err
	}
	records := make(map[string]*T, len(keys))
	for _, key := range keys {
		record, err := t.Get(ctx, store, key)
		if err == nil {
			records[key] = record
		} else if !errors.Is(err, ErrNotFound) {
			return nil, err
		}
	}
	return records, nil
}

// Put creates or replaces a record that has one writer. It is safe to repeat.
func (t Table[T]) Put(ctx context.Context, store Store, key string, record *T) error {
	op, err := t.Op(Set, key, record)
	if err != nil {
		return err
	}
	if err = store.Commit(ctx, op); errors.Is(err, ErrNotFound) {
		op.Kind = Create
		return store.Commit(ctx, op)
	}
	return err
}

// Watch is [Store.Watch] with the records decoded. A record that has not changed keeps its pointer,
// and none may be modified. A view with a record that cannot be read is logged and withheld, so that
// nobody takes that record for deleted.
func (t Table[T]) Watch(ctx context.Context, store Store, log *slog.Logger) <-chan map[string]*T {
	views := make(chan map[string]*T, 1)
	go func() {
		defer close(views)
		known := map[revisionKey]*T{}
		for nodes := range store.Watch(ctx, string(t)) {
			view, decoded, err := t.decodeView(nodes, known)
			if err != nil {
				log.Error("ignoring changes to the cluster's store", "error", err)
				continue
			}
			known = decoded
			Offer(views, view)
		}
	}()
	return views
}

type revisionKey struct {
	name     string
	revision int64
}

func (t Table[T]) decodeView(nodes map[string]Node, known map[revisionKey]*T) (map[string]*T, map[revisionKey]*T, error) {
	view, decoded := make(map[string]*T, len(nodes)), make(map[revisionKey]*T, len(nodes))
	for name, node := range nodes {
		key, revision := keyOf(name), revisionKey{name, node.Revision}
		record := known[revision]
		if record == nil {
			var err error
			if record, err = t.decode(key, node); err != nil {
				return nil, nil, err
			}
		}
		view[key], decoded[revision] = record, record
	}
	return view, decoded, nil
}

// Offer puts value in a channel of capacity one, in place of any that is unread. The caller must be
// the channel's only sender.
func Offer[T any](channel chan T, value T) {
	select {
	case <-channel:
	default:
	}
	channel <- value
}

// Keep holds an ephemeral record in the store until ctx ends, writing it again after each
// reconnection. It displaces a record left under the same key by an earlier life of the caller.
// It returns nil when ctx ends, and an error only if no retry can succeed.
func (t Table[T]) Keep(ctx context.Context, store Store, key string, record *T) error {
	op, err := t.Op(CreateEphemeral, key, record)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		lost, err := store.Connected(ctx)
		if err == nil {
			err = displace(ctx, store, op)
		}
		if errors.Is(err, ErrDenied) || errors.Is(err, ErrTooLarge) || formats.IsNewer(err) {
			return err
		}
		var retry <-chan time.Time
		if err != nil {
			retry = time.After(retryPause)
		}
		select {
		case <-lost:
		case <-retry:
		case <-ctx.Done():
		}
	}
	return nil
}

func displace(ctx context.Context, store Store, create Op) error {
	err := store.Commit(ctx, Op{Kind: Delete, Path: create.Path, Version: AnyVersion})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	return store.Commit(ctx, create)
}
