package cluster

import (
	"context"
	"errors"
	"fmt"
)

// MaxCommitBytes limits the paths and data of one commit, and so one node. ZooKeeper drops the
// connection on a request of 1 MiB.
const MaxCommitBytes = 1_000_000

// The errors of a [Store], for use with errors.Is.
var (
	ErrNotFound = errors.New("no such node")
	ErrExists   = errors.New("node already exists")
	ErrConflict = errors.New("node has another version")
	ErrTooLarge = errors.New("too large for the cluster's store")
	ErrDenied   = errors.New("the store belongs to a cluster with another credential")
	// ErrUnavailable says that the store did not answer. A commit may or may not have been applied.
	ErrUnavailable = errors.New("the cluster's store is unreachable")
)

// Store is one client of the cluster's coordination store. Nodes lie in flat folders, and a path is
// "folder/name" in printable ASCII. Its methods may be called concurrently.
type Store interface {
	// Get reads a node, as of a moment after the call began.
	Get(ctx context.Context, path string) (Node, error)
	// Names lists a folder in order, as of a moment after the call began. An unknown folder is empty.
	Names(ctx context.Context, folder string) ([]string, error)
	// Commit applies all of the operations, or none. No two of them may name the same path.
	Commit(ctx context.Context, ops ...Op) error
	// Watch sends the folder's nodes by name: once they are first read, and after changes. A slow reader
	// skips to the newest view. Nothing is sent while the store is unreachable. Views must not be modified.
	// The channel is closed when ctx ends or the client is closed.
	Watch(ctx context.Context, folder string) <-chan map[string]Node
	// Connected waits for a connection, and returns a channel that is closed when that connection is lost.
	// From then on, this client's ephemeral nodes may be gone.
	Connected(ctx context.Context) (lost <-chan struct{}, err error)
	// Close ends the client and removes its ephemeral nodes.
	Close() error
}

// Node is a stored value.
type Node struct {
	Data []byte
	// Version is 0 when the node is created, and grows by one with each write.
	Version int32
	// Revision differs after each write, even if the node was deleted and made again.
	Revision int64
}

// AnyVersion matches every version of a node that exists.
const AnyVersion = -1

// OpKind is what an [Op] does.
type OpKind int

// The kinds of operation. All but the two that create need the node to exist, at Op.Version.
const (
	Create OpKind = iota
	// CreateEphemeral makes a node that lasts as long as this client's session.
	CreateEphemeral
	Set
	Delete
	Check
)

// Op is one step of a commit.
type Op struct {
	Kind    OpKind
	Path    string
	Data    []byte
	Version int32
}

// opOverhead is more than ZooKeeper's framing, root path and ACL add to one operation.
const opOverhead = 256

// CheckSize refuses a commit that is over [MaxCommitBytes].
func CheckSize(ops []Op) error {
	size := 0
	for _, op := range ops {
		size += opOverhead + len(op.Path) + len(op.Data)
	}
	if size > MaxCommitBytes {
		return fmt.Errorf("a write of %d bytes is %w, which takes %d", size, ErrTooLarge, MaxCommitBytes)
	}
	return nil
}
