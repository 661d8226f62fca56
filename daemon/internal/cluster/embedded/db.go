// Package embedded is a [cluster.Store] in one file, for daemons that share a process.
package embedded

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"rainband/daemon/internal/cluster"
	"rainband/multilang/formats"
)

// On disk, a node is its version and then its data.
const versionBytes = 4

// The file has a bucket of nodes by path, and an empty one that is named by the format's mark.
var bucketName = []byte("nodes")

// DB holds the nodes. A commit is on disk before anybody can see it.
type DB struct {
	file *bbolt.DB

	mu       sync.Mutex // guards what follows, and orders commits
	folders  map[string]map[string]cluster.Node
	owners   map[string]*client // of ephemeral nodes, by path
	watchers map[chan struct{}]string
	revision int64
}

// Open reads the store in a file, which is made if need be.
func Open(file string) (*DB, error) {
	opened, err := bbolt.Open(file, 0o600, &bbolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", file, err)
	}
	db := &DB{
		file:     opened,
		folders:  map[string]map[string]cluster.Node{},
		owners:   map[string]*client{},
		watchers: map[chan struct{}]string{},
	}
	if err := opened.Update(db.load); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read %s: %w", file, err), opened.Close())
	}
	return db, nil
}

func (db *DB) load(tx *bbolt.Tx) error {
	err := tx.ForEach(func(name []byte, _ *bbolt.Bucket) error {
		_, newer := formats.EmbeddedStore.CheckMark("it", string(name))
		return newer
	})
	if err == nil {
		_, err = tx.CreateBucketIfNotExists([]byte(formats.EmbeddedStore.Mark()))
	}
	if err != nil {
		return err
	}
	bucket, err := tx.CreateBucketIfNotExists(bucketName)
	if err != nil {
		return err
	}
	return bucket.ForEach(func(key, value []byte) error {
		if len(value) < versionBytes {
			return fmt.Errorf("node %q is cut short", key)
		}
		db.put(string(key), value[versionBytes:], int32(binary.BigEndian.Uint32(value)))
		return nil
	})
}

// Close releases the file. Clients should be closed first.
func (db *DB) Close() error { return db.file.Close() }

func (db *DB) node(at string) (cluster.Node, bool) {
	node, ok := db.folders[path.Dir(at)][path.Base(at)]
	return node, ok
}

func (db *DB) put(at string, data []byte, version int32) {
	folder := path.Dir(at)
	if db.folders[folder] == nil {
		db.folders[folder] = map[string]cluster.Node{}
	}
	db.revision++
	db.folders[folder][path.Base(at)] = cluster.Node{Data: slices.Clone(data), Version: version, Revision: db.revision}
	db.notify(folder)
}

func (db *DB) remove(at string) {
	delete(db.folders[path.Dir(at)], path.Base(at))
	delete(db.owners, at)
	db.notify(path.Dir(at))
}

func (db *DB) notify(folder string) {
	for changed, watched := range db.watchers {
		if watched == folder {
			cluster.Offer(changed, struct{}{})
		}
	}
}

func (db *DB) commit(owner *client, ops []cluster.Op) error {
	for _, op := range ops {
		if err := db.check(op); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(ops, db.isDurable) {
		if err := db.file.Update(func(tx *bbolt.Tx) error { return db.save(tx.Bucket(bucketName), ops) }); err != nil {
			return fmt.Errorf("cannot write %s: %w", db.file.Path(), err)
		}
	}
	for _, op := range ops {
		switch op.Kind {
		case cluster.CreateEphemeral:
			db.owners[op.Path] = owner
			db.put(op.Path, op.Data, 0)
		case cluster.Create, cluster.Set:
			db.put(op.Path, op.Data, db.nextVersion(op.Path))
		case cluster.Delete:
			db.remove(op.Path)
		case cluster.Check:
		}
	}
	return nil
}

func (db *DB) check(op cluster.Op) error {
	node, exists := db.node(op.Path)
	creates := op.Kind == cluster.Create || op.Kind == cluster.CreateEphemeral
	switch {
	case creates && exists:
		return cluster.ErrExists
	case !creates && !exists:
		return cluster.ErrNotFound
	case !creates && op.Version != cluster.AnyVersion && op.Version != node.Version:
		return cluster.ErrConflict
	}
	return nil
}

func (db *DB) isDurable(op cluster.Op) bool {
	return op.Kind != cluster.Check && op.Kind != cluster.CreateEphemeral && db.owners[op.Path] == nil
}

func (db *DB) nextVersion(at string) int32 {
	if node, exists := db.node(at); exists {
		return node.Version + 1
	}
	return 0
}

func (db *DB) save(bucket *bbolt.Bucket, ops []cluster.Op) error {
	for _, op := range ops {
		if !db.isDurable(op) {
			continue
		}
		var err error
		if op.Kind == cluster.Delete {
			err = bucket.Delete([]byte(op.Path))
		} else {
			version := binary.BigEndian.AppendUint32(nil, uint32(db.nextVersion(op.Path)))
			err = bucket.Put([]byte(op.Path), append(version, op.Data...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
